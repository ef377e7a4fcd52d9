"""The ways in. Each works in the current folder, and gives the words of a refusal, or nothing."""

import io
import json
import os
from contextlib import closing, redirect_stderr, redirect_stdout
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from memwell import Memwell, cli
from memwell.clients.core.payload import read_payload
from memwell.errors import InvalidInput
from tests.http.serving import in_process
from tests.support.documents import docx


def call(tool, **arguments):
    with Memwell() as memory:
        try:
            result = memory.call(tool, **arguments)
        except InvalidInput as error:
            return str(error)
    return str(result.get("error") or result.get("errors") or "")


def command(*arguments):
    with redirect_stdout(io.StringIO()) as said, redirect_stderr(said):
        code = cli.run(list(map(str, arguments)))
    return said.getvalue() if code else ""


def write(name, data, size=0, filler=b" "):
    """Filled up to `size` bytes. A filler of NUL takes no room on disk."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    data = data.encode() if isinstance(data, str) else data
    path.write_bytes(data if filler == b"\0" else data.ljust(size, filler))
    os.truncate(path, max(size, len(data)))
    return path


def ingest(name, *arguments):
    return command("ingest", write(name, *arguments))


def load(name, *arguments):
    path = write(name, *arguments)
    return command("import", path.parts[0])


def sync(text, size=0):
    write("vault/note.md", text, size)
    return call("vault_sync", vault_path="vault")


def sync_header(header):
    """A file of ours is skipped if its header cannot be read."""
    write(f"vault/{'a' * 32}.md", f"---\n{header}\n---\nText")
    return call("vault_sync", vault_path="vault")


def sync_graph(size):
    write("vault/.memory/graph.json", "{}", size, b"\0" if size > 10**9 else b" ")
    return command("rebuild", "--vault", "vault")


def ingest_folder(rules_size):
    write("notes/.gitignore", "#", rules_size)
    return command("ingest", write("notes/a.txt", "Text").parent)


def padded_docx(part, megabytes):
    file = io.BytesIO(docx("<w:p><w:r><w:t>Text</w:t></w:r></w:p>"))
    with ZipFile(file, "a", ZIP_DEFLATED, compresslevel=1) as archive, archive.open(part, "w") as padding:
        for _ in range(megabytes):
            padding.write(b" " * 1_000_000)
    return file.getvalue()


def post(size):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "ping"}).ljust(size)
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    with in_process(os.environ["MCP_MEMORY_DB_PATH"], lambda: 0, None) as client:
        response = client.post("/mcp", content=body, headers=headers)
    return "" if response.is_success else response.text


def burst(path, count):
    slow = dict.fromkeys(("MCP_RATELIMIT_REFILL_PER_SEC", "MCP_PUBLISH_RATELIMIT_REFILL_PER_SEC"), "0.001")
    with in_process(os.environ["MCP_MEMORY_DB_PATH"], lambda: 0, None, **slow) as client:
        responses = [client.get(path) for _ in range(count)]
    return next((response.text for response in responses if response.status_code == 429), "")


def hook_input(size):
    with closing(write("payload", " " * size + "{}").open("rb")) as file:
        try:
            read_payload(file.fileno())
        except InvalidInput as error:
            return str(error)
    return ""

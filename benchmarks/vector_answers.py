"""Play the script to a server, and find the fields in which two servers' answers differ."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.stdio import Client
from benchmarks.vector_script import EARLIER, SCRIPT, Call, call

Fields = dict[str, Any]
"""Values by path, such as `results.0.id`."""

ABSENT = "<absent>"
# Memwell's model and vectors are quantised.
_COSINE_TOLERANCE = 0.03
_LABEL = re.compile(r"Memory already exists|Memory limit reached")
_WORDING = re.compile(r"message|critical|warning|quick_start|(docs|cases)\.(content|error)|.*\.(usage|description)")
# By a field's name: the form of a value that differs from store to store.
_FORMS = {
    "created_at|updated_at": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{6})?\+00:00",
    "snapshot_id|preview_id|expected|provided": r"[0-9a-f]{16}",
    "database_size_mb": r"\d+\.\d\d?",
    "embedding_model": r".*all-MiniLM-L6-v2",
}


@dataclass(frozen=True)
class Difference:
    call: str
    field: str
    ours: Any
    theirs: Any
    quirk: str | None


def play(client: Client) -> list[Fields]:
    """The tools' parameters, then an answer for each call."""
    tools = client.request("tools/list", {})["tools"]
    answers = [dict(_flatten({tool["name"]: _parameters(tool["inputSchema"]) for tool in tools}))]
    latest: dict[str, Any] = {}
    for step in SCRIPT:
        arguments = {name: latest.get(name) if value == EARLIER else value for name, value in step.arguments.items()}
        answer = _answer(client.request("tools/call", {"name": step.tool, "arguments": arguments}))
        latest |= answer
        answers.append(dict(_flatten(answer)))
    return answers


def differences(ours: Sequence[Fields], theirs: Sequence[Fields]) -> list[Difference]:
    steps = zip((call("tools/list"), *SCRIPT), ours, theirs, strict=True)
    return [difference for step in steps for difference in compare(*step)]


def compare(step: Call, ours: Fields, theirs: Fields) -> Iterator[Difference]:
    for path in ours | theirs:
        mine, other = (_comparable(path, fields[path]) if path in fields else ABSENT for fields in (ours, theirs))
        if not _agree(path, mine, other):
            quirk = step.quirk.reason if step.quirk and re.match(step.quirk.fields, path) else None
            yield Difference(
                f"{step.tool} {json.dumps(step.arguments, ensure_ascii=False):.100}", path, mine, other, quirk
            )


def _parameters(schema: dict[str, Any]) -> dict[str, Any]:
    required = schema.get("required", ())
    return {
        name: "<required>" if name in required else own.get("default") for name, own in schema["properties"].items()
    }


def _answer(result: dict[str, Any]) -> dict[str, Any]:
    if result.get("isError"):
        return {"isError": True}
    answer: dict[str, Any] = json.loads(result["content"][0]["text"])
    return answer | {"structuredContent": result.get("structuredContent") == answer}


def _flatten(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        value = dict(enumerate(value))
    if isinstance(value, dict) and value:
        for key, inner in value.items():
            yield from _flatten(inner, f"{path}.{key}" if path else key)
    else:
        yield path, value


def _comparable(path: str, value: Any) -> Any:
    """Each server has its own wording, clock and ids, so of those only the form counts."""
    if isinstance(value, str) and _WORDING.fullmatch(path):
        return label[0] if (label := _LABEL.match(value)) else "<text>"
    name = path.rpartition(".")[2]
    is_well_formed = any(re.fullmatch(names, name) and re.fullmatch(form, str(value)) for names, form in _FORMS.items())
    return f"<{name}>" if is_well_formed else value


def _agree(path: str, mine: Any, other: Any) -> bool:
    if isinstance(mine, float) and isinstance(other, float):
        return abs(mine - other) <= (_COSINE_TOLERANCE if path.endswith((".distance", ".similarity")) else 1e-9)
    return type(mine) is type(other) and bool(mine == other)

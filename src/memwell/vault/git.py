"""Setting a repository up for sharing. Existing content in its files is kept."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from memwell.errors import InvalidInput
from memwell.vault.folder import Folder
from memwell.vault.graph_file import IN_VAULT

_IGNORED = ("memory.db", "memory.db-wal", "memory.db-shm", ".memory/manifest.json", ".memory/last-rebuild.log")
_START, _END = "# memwell: start", "# memwell: end"
# Git runs drivers and hooks with sh on every system, and perhaps without the user's PATH.
_PROGRAM = shlex.join([Path(sys.executable).as_posix(), "-P", "-m", "memwell"])


def git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise InvalidInput("This needs git, which was not found. Install it and try again.") from None
    if done.returncode:
        raise InvalidInput(f"`git {arguments[0]}` failed in {folder}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="surrogateescape").strip()


def add_merge_driver(folder: Folder, graph: str) -> None:
    git(folder.root, "config", "--local", "merge.memory-union.name", "Union of memory graphs")
    git(
        folder.root,
        "config",
        "--local",
        "merge.memory-union.driver",
        f"{_PROGRAM.replace('%', '%%')} merge-graphs %A %B %A --base %O",
    )
    _add_lines(folder, ".gitattributes", [f"{graph} merge=memory-union"])


def _add_note_driver(folder: Folder) -> None:
    """Any two edits of a note both change its `updated_at`, which git alone would report as a conflict."""
    program = _PROGRAM.replace("%", "%%")
    driver = f"{program} merge-notes %O %A %B || git merge-file -L ours -L base -L theirs %A %O %B"
    git(folder.root, "config", "--local", "merge.memory-note.name", "Memwell's notes, field by field")
    git(folder.root, "config", "--local", "merge.memory-note.driver", driver)
    _add_lines(folder, ".gitattributes", ["*.md merge=memory-note"])


def set_up_vault(folder: Folder, database: Path | None) -> list[str]:
    """Returns what is left for the user to do."""
    if not folder.is_in_git:
        git(folder.root, "init", "--quiet")
    _add_lines(folder, ".gitignore", _IGNORED)
    add_merge_driver(folder, IN_VAULT)
    _add_note_driver(folder)
    # A rebase does not run the post-merge hook.
    git(folder.root, "config", "--local", "pull.rebase", "false")
    hooks = folder.root / git(folder.root, "rev-parse", "--git-path", "hooks")
    ours = (folder.root / git(folder.root, "rev-parse", option) for option in ("--git-common-dir", "--show-toplevel"))
    if not any(hooks.resolve().is_relative_to(place.resolve()) for place in ours):
        return [f"Other repositories may use {hooks} too, so it was left alone. Run `memwell rebuild` after a pull."]
    script = _script(folder.root, database)
    left = [hooks / name for name in ("post-merge", "post-checkout") if not _add_to_hook(hooks / name, script)]
    return [f"{hook} is no shell script, so it was left alone. Have it run `memwell rebuild`." for hook in left]


def _add_lines(folder: Folder, name: str, lines: Sequence[str]) -> None:
    data = (folder.read(name) or (b"", ""))[0]
    there = {line.strip() for line in data.decode("utf-8-sig", "replace").splitlines()}
    if missing := [line for line in lines if line not in there]:
        ending = "\r\n" if b"\r\n" in data else "\n"
        start = ending if data and not data.endswith(b"\n") else ""
        folder.write(name, data + (start + "".join(line + ending for line in missing)).encode())


def _script(vault: Path, database: Path | None) -> str:
    sidecars = shlex.quote((vault / ".memory").as_posix())
    # A hook does not see the variables that a server was given.
    options = shlex.join(["--vault", vault.as_posix(), *(["--db", database.as_posix()] if database else [])])
    return (
        f"{_START}\n"
        f"mkdir -p {sidecars} && rm -f {sidecars}/manifest.json &&\n"
        f"  {_PROGRAM} rebuild {options} </dev/null >{sidecars}/last-rebuild.log 2>&1 ||\n"
        '  echo "memwell: the rebuild failed; see .memory/last-rebuild.log" >&2\n'
        f"{_END}\n"
    )


def _add_to_hook(hook: Path, script: str) -> bool:
    text = hook.read_bytes().decode(errors="surrogateescape") if hook.exists() else "#!/bin/sh\n"
    first, _, rest = re.sub(
        f"(?s){_START}\n.*?{_END}\n", "", text if text.startswith("#!") else f"#!/bin/sh\n{text}"
    ).partition("\n")
    if not re.search(r"\b(?:ba|da|z|k)?sh\b", first) or "\0" in text:
        return False
    hook.parent.mkdir(parents=True, exist_ok=True)
    # Our lines go before the existing script, which may end in `exit` or `exec`.
    hook.write_bytes(f"{first}\n{script}{rest}".encode(errors="surrogateescape"))
    hook.chmod(hook.stat().st_mode | 0o111)
    return True

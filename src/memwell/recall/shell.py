"""Before a shell command: the notes that it triggers, and those tied to the files that it reads or changes."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from memwell.recall.context import RecallContext
from memwell.retrieval.ties import tied_to
from memwell.storage import code_ties
from memwell.text.shell import Step, steps_in
from memwell.text.shell_files import Use, files_in, only_looks
from memwell.workspace import Workspace, code

_MOST_FILES = 500


def for_command(context: RecallContext, triggers: list[tuple[str, int]]) -> tuple[dict[int, str], set[int]]:
    """The reason for each note, and the notes that may hold the command back."""
    root = context.workspace.root
    steps = list(steps_in(context.request.text, Path(context.request.cwd or root or "").as_posix()))
    reasons: dict[int, str] = {}
    may_hold: set[int] = set()
    if triggers:
        from memwell.text.commands import is_triggered, spellings_of, with_package_scripts

        # A step that runs in another worktree names its scripts from the root of that one.
        roots = dict.fromkeys([root, *(context.workspace.at(step.folder).root for step in steps)])
        spelled = [
            spellings_of(with_package_scripts(steps, _scripts_in), one.as_posix() if one else "") for one in roots
        ]
        for pattern, key in triggers:
            if any(is_triggered(pattern, commands) for commands in spelled):
                reasons[key] = f"triggered by {pattern}"
                # `*publish*` also matches `cat scripts/publish`, which publishes nothing.
                if not (pattern.startswith("*") and all(map(only_looks, steps))):
                    may_hold.add(key)
    if root and code_ties.has_files(context.tx, context.namespaces):
        of_files, of_edited = _for_files(context, steps)
        reasons = of_files | reasons
        may_hold.update(of_edited)
    return reasons, may_hold


def _for_files(context: RecallContext, steps: list[Step]) -> tuple[dict[int, str], set[int]]:
    """It leaves `context` in the worktree whose files have notes, so that these are compared with that code."""
    touched = list(islice(_touched(context.workspace, steps), _MOST_FILES))
    reasons: dict[int, str] = {}
    may_hold: set[int] = set()
    noted = context.workspace
    for is_edit in (False, True):
        for workspace in {place.root: place for place, _, _ in touched}.values():
            paths = [
                path for place, path, use in touched if place.root == workspace.root and (use != "read") == is_edit
            ]
            context.enter(workspace)
            if paths and (ties := tied_to(context.tx, context.namespaces, paths, context.checkout)):
                reasons |= {key: tie.reason for key, tie in ties.items()}
                may_hold.update(ties if is_edit else ())
                noted = workspace
    context.enter(noted)
    return reasons, may_hold


def _touched(start: Workspace, steps: list[Step]) -> Iterator[tuple[Workspace, str, Use]]:
    """The project's files, each from the root in its worktree. Only one that is written need not exist."""
    for step in steps:
        for given, use in files_in(step):
            whole = os.path.expanduser(given)  # noqa: PTH111 - it takes an unknown user
            workspace = start.at(whole)
            root = workspace.root
            path = code.within(root, whole)
            if root is None or path is None:
                continue
            if code.is_glob(path):
                # The shell's `*.py` stays within its folder, where a tie's does not.
                found = (file.relative_to(root).as_posix() for file in _expanded(root, path))
            else:
                may_be_new = use == "edit" and "$" not in path
                found = (file for file in [path] if may_be_new or os.path.exists(root / file))  # noqa: PTH110
            for file in found:
                yield workspace, file, use
                if use == "remove":
                    yield from ((workspace, inner, use) for inner in code.files_matching(root, [file]) if inner != file)


def _expanded(root: Path, pattern: str) -> Iterator[Path]:
    with suppress(OSError, ValueError):
        yield from root.glob(pattern.replace("**", "*"))


def _scripts_in(folder: str) -> tuple[Mapping[str, object], str]:
    for place in (Path(folder), *Path(folder).parents):
        with suppress(OSError, ValueError):
            package = json.loads((place / "package.json").read_bytes())
            scripts = package.get("scripts") if isinstance(package, dict) else None
            return scripts if isinstance(scripts, dict) else {}, place.as_posix()
    return {}, folder

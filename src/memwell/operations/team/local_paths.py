"""Taking this machine's paths out of a call. They mean nothing to the team's server, or they name its own files."""

import hashlib
import os
import platform
from pathlib import Path
from typing import Any

from memwell.errors import InvalidInput
from memwell.importers.documents import formats
from memwell.operations.core.parameters import MAX_CONTENT
from memwell.operations.core.registry import AnyOperation, Effect
from memwell.operations.tools.ingest import located_file
from memwell.settings.team import Team
from memwell.text.chunks import content_type_of
from memwell.workspace import Workspace, code


def without_local_paths(
    team: Team, workspace: Workspace, operation: AnyOperation, arguments: dict[str, Any], warnings: list[str]
) -> dict[str, Any]:
    if arguments.get("vault_path"):
        raise InvalidInput(
            f"`vault_path` is a folder of this machine, which the team's server {team.url} cannot reach. "
            "Run this on that server, or start Memwell with `--db` and the path of your personal database."
        )
    if "files" in operation.parameters and isinstance(files := arguments.get("files"), list):
        paths = {file: code.within(workspace.at(file).root, file) for file in files}
        outside = [file for file, path in paths.items() if path is None]
        if outside and operation.effect is not Effect.READ:
            raise InvalidInput(f"`files`: {outside[0]} is not within the project. Give paths from its root.")
        arguments["files"] = list(filter(None, paths.values()))
    if operation.name == "memory_search" and workspace.root and isinstance(query := arguments.get("query"), str):
        arguments["query"] = query.replace(f"{workspace.root}{os.sep}", "") or query
    if operation.name == "memory_ingest" and arguments.get("path"):
        return _with_text_of_file(workspace, arguments, warnings)
    return arguments


def _with_text_of_file(workspace: Workspace, arguments: dict[str, Any], warnings: list[str]) -> dict[str, Any]:
    if arguments.get("content") is not None:
        raise InvalidInput("Give either `content` or `path`.")
    file, kind = located_file(str(arguments.pop("path"))), arguments.get("content_type")
    if formats.is_extracted(file, kind):
        text, gaps = formats.extract(file, MAX_CONTENT)
        warnings.extend(f"{file} {gap}" for gap in gaps)
        kind = kind or "markdown"
    else:
        text, kind = formats.read_text_file(file, MAX_CONTENT), kind or content_type_of(file.suffix)
    # A file of the project has one source in every clone. Two other files of one name must not replace each other.
    source = code.within(workspace.at(str(file)).root, str(file)) or f"{file.name} ({_mark(file)})"
    named = {"title": arguments.get("title") or file.name, "source": arguments.get("source") or source}
    return arguments | named | {"content": text, "content_type": kind}


def _mark(file: Path) -> str:
    return hashlib.sha256(os.fsencode(f"{platform.node()} {file}")).hexdigest()[:8]

"""Vaults, and sharing them through git."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, OnlyScope, Session
from memwell.errors import InvalidInput
from memwell.workspace.projects import CONFIG_FILE

Vault = Annotated[
    str | None,
    Parameter(help="The vault's folder. Default: `MCP_VAULT_PATH`, vault.path, or the clone that you are in."),
]


def _namespaces_line(namespaces: list[str]) -> str:
    return f"Namespaces in the vault: {', '.join(name or '(no namespace)' for name in namespaces) or 'none'}."


def sync(
    *,
    vault: Vault = None,
    force: Annotated[
        bool, Parameter(help="Overwrite notes that were edited by hand, saving each as a version.")
    ] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Write the memories into the vault as notes, with the graph file and the manifest."""
    from memwell.operations.admin import vault_sharing

    with Session(db) as session:
        result = session.run(vault_sharing.sync, vault=vault, force=force)
        for error in result["errors"]:
            session.warn(error)
        for path in result["kept"]:
            session.warn(
                f"{path} was edited by hand and is kept. To read it, delete .memory/manifest.json and run "
                "`memwell rebuild`; --force overwrites it."
            )
    summary = f"{output.counted(len(result['files']), 'note is', 'notes are')} in step in {result['vault_path']}."
    output.report(result, f"{summary}\n{_namespaces_line(result['namespaces'])}", json=json)
    return 1 if result["errors"] else 0


def rebuild(
    *,
    vault: Vault = None,
    force: Annotated[bool, Parameter(help="Go on even if most of the known notes are gone.")] = False,
    db: Db = None,
    json: Json = False,
) -> int:
    """Read the vault's notes that have an id into the database, all or none. Nothing is erased."""
    from memwell.operations.admin import vault_sharing

    with Session(db) as session:
        result = session.run(vault_sharing.rebuild, vault=vault, force=force)
        for error in result["errors"]:
            session.warn(error)
        parts = [
            f"{result['files_added']} added",
            f"{result['files_updated']} updated",
            f"{result['files_deleted']} retired",
            f"{result['files_unchanged']} unchanged",
        ]
        if result["cases_opened"]:
            parts.append(f"{output.counted(result['cases_opened'], 'case', 'cases')} opened for `memwell review`")
        output.report(result, ", ".join(parts), json=json)
    return 1 if result["errors"] else 0


def vault_init(
    *,
    vault: Vault = None,
    namespaces: Annotated[
        str | None, Parameter(help="Those to share, comma-separated. Default: this project's and those it holds.")
    ] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """Make the vault a git repository that rebuilds after every pull. Run it once in each clone."""
    from memwell.operations.admin import vault_sharing

    shared = None
    if namespaces is not None:
        shared = list(dict.fromkeys(name.strip() for name in namespaces.split(",") if name.strip()))
    with Session(db) as session:
        source = session.runtime.settings
        named = source.environ.get("MCP_MEMORY_CONFIG_PATH")
        config = source.current().config_path or Path(named or source.home / CONFIG_FILE).expanduser()
        result = session.run(vault_sharing.init_vault, vault=vault, namespaces=shared, config=config)
    result.pop("warnings", None)
    lines = [
        f"{result['vault_path']} is ready to be shared.",
        f"{_namespaces_line(result['namespaces'])} That is vault.namespaces in {config}.",
    ]
    lines.append(f"Next: `memwell sync{' --vault DIR' if vault else ''}`, then commit and push.")
    output.report(result, "\n".join(lines), json=json)


def export_graph(
    *,
    out: Annotated[Path, Parameter(alias="-o", help="The file to write.")] = Path("memory-graph.json"),
    scope: Annotated[OnlyScope, Parameter(help="Only this scope. Default: all but user.")] = None,
    namespace: Annotated[str | None, Parameter(help="Default: this project's.")] = None,
    everything: Annotated[bool, Parameter(name="--all", help="Every namespace.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Write memories, links and entities as one JSON file that can be committed."""
    from memwell.operations.admin import vault_sharing

    with Session(db) as session:
        written = session.run(
            vault_sharing.export_graph, out=out, scope=scope, namespace=namespace, everything=everything
        )
    counts = {"memories": written["memories"], "links": written["links"], "entities": written["entities"]}
    summary = ", ".join(f"{part} {count:,}" for part, count in counts.items())
    output.report({"path": str(out)} | counts, f"Wrote {out}: {summary}.", json=json)


def git_setup() -> None:
    """Have git merge this repository's memory-graph.json by union."""
    from memwell.vault import git
    from memwell.vault.folder import Folder

    root = Folder(git.git(Path.cwd(), "rev-parse", "--show-toplevel"))
    git.add_merge_driver(root, "memory-graph.json")
    output.say(f"git now merges memory-graph.json by union in {root.key}.")


def merge_graphs(
    ours: Path,
    theirs: Path,
    out: Path,
    /,
    *,
    base: Annotated[Path | None, Parameter(help="Their common ancestor, to merge field by field.")] = None,
) -> None:
    """Merge two graph files into a third. Git calls this as its merge driver."""
    from memwell.vault import graph_file

    for path in filter(None, (ours, theirs, base)):
        if path.stat().st_size > graph_file.LARGEST_MERGED:
            raise InvalidInput(
                f"{path} is larger than {graph_file.LARGEST_MERGED // 1_000_000} MB, so it was not merged. "
                "Keep either side, and write the file again with `memwell sync` or `memwell export-graph`."
            )
    one, other = (graph_file.decode(path.read_bytes(), path) for path in (ours, theirs))
    ancestor = None
    # A damaged file in the history must not stop every later merge.
    with suppress(InvalidInput):
        ancestor = graph_file.decode(base.read_bytes(), base) if base else None
    merged = graph_file.merge(one, other, ancestor)
    out.write_bytes(graph_file.encode(merged))
    if count := sum(graph_file.OTHER_SIDES in memory for memory in merged["memories"]):
        output.note(f'Both sides changed {output.counted(count)}. The graph file keeps both; see "other_sides" in it.')


def merge_notes(base: Path, ours: Path, theirs: Path, /) -> int:
    """Merge two edits of a note into OURS, field by field. Git calls this as its merge driver.

    If both changed the same field or line, or the note has no id, it changes nothing and exits with 1.
    """
    from memwell.vault import patching

    with suppress(UnicodeDecodeError):
        if merged := patching.merged(*(path.read_bytes().decode("utf-8-sig") for path in (base, ours, theirs))):
            ours.write_bytes(patching.encoded_like(ours.read_bytes(), merged))
            return 0
    return 1


def watch(*, vault: Vault = None, db: Db = None) -> None:
    """Follow the vault and the files of projects[].watch as they change, until interrupted."""
    from memwell.operations.admin.watching import Watcher, summary
    from memwell.operations.team.forwarding import without_database
    from memwell.vault.folder import located

    def tell(where: str, outcome: Any) -> None:
        output.note(f"{where}: {summary(outcome)}")

    with Session(db) as session, suppress(KeyboardInterrupt):
        if session.team:
            raise without_database(session.team, "`memwell watch`")
        watcher = Watcher(session.runtime, tell, located(vault) if vault else None)
        output.note(f"Watching {', '.join(map(str, watcher.roots))}. Ctrl+C stops it.")
        watcher.run(threading.Event())

"""The commands that show a project's names and themes, and correct the names."""

from typing import Annotated, Literal

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, OnlyNamespace, Session
from memwell.errors import InvalidInput

Shown = Annotated[int, Parameter(alias="-n", help="The most to show, up to 200.")]


def entities(
    action: Annotated[
        Literal["list", "show", "merge", "rename", "dismiss", "restore"], Parameter(help="What to do.")
    ] = "list",
    name: Annotated[str | None, Parameter(help="The entity.")] = None,
    to: Annotated[str | None, Parameter(help="The entity to merge it into, or its new name.")] = None,
    /,
    *,
    limit: Shown = 20,
    db: Db = None,
    json: Json = False,
) -> None:
    """List the parts, people and teams that the memories name, show how one relates to others, or correct them."""
    from memwell.operations.tools.graph import edit_entity, graph

    if (action == "list") == bool(name):
        raise InvalidInput('Every action but `list` needs a name, as in `memwell entities show "ledger service"`.')
    with Session(db) as session:
        if action not in ("list", "show"):
            edited = session.run(edit_entity, action=action, entity=name, to=to)
            output.report(edited, edited["message"], json=json)
            return
        result = session.run(graph, entity=name, limit=limit, include_memories=bool(name))
    if json:
        output.say(output.as_json(result))
    elif not result["entities"]:
        output.note("No entity was found.")
    elif action == "list":
        rows = [(str(one["mention_count"]), one["type"], one["name"]) for one in result["entities"]]
        output.table(("Mentions", "Type", "Name"), rows)
    else:
        first = result["entities"][0]
        for tie in (tie for tie in first["relationships"] if "direction" in tie):
            source, target = (first["name"], tie["target_entity"])[:: 1 if tie["direction"] == "out" else -1]
            output.say(f"{source} {tie['type'].replace('_', ' ')} {target} ({tie['memory_ids'][0][:8]})")
        notes = result["memories"][: min(limit, first["mention_count"])]
        output.table(("Id", "Memory"), [(one["id"][:8], one["title"] or one["label"]) for one in notes])


def themes(*, namespace: OnlyNamespace = None, limit: Shown = 20, db: Db = None, json: Json = False) -> None:
    """Group the memories by subject, and show the most typical ones of each group."""
    from memwell.operations.tools.graph import communities

    with Session(db) as session:
        result = session.run(communities, namespace=namespace, limit=limit, min_size=2)
    if json:
        output.say(output.as_json(result))
        return
    for theme in result["communities"]:
        output.say(f"{theme['name']} ({output.counted(theme['size'])})")
        for one in theme["typical"]:
            output.say(f"  {one['id'][:8]}  {one['label']}")
    if not result["communities"]:
        output.note(result["instruction"])

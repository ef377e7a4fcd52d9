"""Tags, and merging those that mean the same."""

from typing import Annotated, Literal

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Db, Json, OnlyNamespace, Session
from memwell.errors import InvalidInput


def tags(
    action: Annotated[Literal["list", "preview", "apply", "rename", "undo"], Parameter(help="What to do.")] = "list",
    old: Annotated[str | None, Parameter(help="The tag to rename.")] = None,
    new: Annotated[str | None, Parameter(help="Its new name. If that is in use, the two are joined.")] = None,
    /,
    *,
    namespace: OnlyNamespace = None,
    threshold: Annotated[float | None, Parameter(help="Merge only from this similarity on, such as 0.95.")] = None,
    db: Db = None,
    json: Json = False,
) -> None:
    """List tags, rename one, or preview, apply and undo the merging of those that mean the same."""
    from memwell.operations.core.registry import AnyOperation
    from memwell.operations.upkeep import tag_merging

    if action == "undo" and namespace:
        raise InvalidInput("`undo` takes back the whole of the latest merge, so it has no --namespace.")
    operations: dict[str, AnyOperation] = {
        "list": tag_merging.list_tags,
        "preview": tag_merging.preview_merge,
        "apply": tag_merging.apply_merge,
        "rename": tag_merging.rename_tag,
        "undo": tag_merging.undo_merge,
    }
    if threshold is not None and action not in ("preview", "apply"):
        raise InvalidInput("--threshold goes with `preview` and `apply`.")
    if (action == "rename") != (old is not None) or (old is None) != (new is None):
        raise InvalidInput("To rename a tag, run `memwell tags rename OLD NEW`. The other actions take no tag.")
    with Session(db) as session:
        given = {"namespace": namespace, "threshold": threshold, "old": old, "new": new}
        result = session.runtime.run(
            operations[action], {name: value for name, value in given.items() if value is not None}
        )
        for warning in result.get("warnings", ()):
            session.warn(warning)
    updated = output.counted(result.get("memories_updated", 0))
    if json:
        output.say(output.as_json(result))
    elif action == "list":
        rows = [(str(one["memories"]), f"{one['weight']:.2f}", one["tag"]) for one in result["tags"]]
        output.table(("Memories", "Weight", "Tag"), rows)
        if not rows:
            output.note("No memory has a tag.")
    elif action == "undo":
        kept = f" Changed since, and left alone: {result['changed_since']}." if result["changed_since"] else ""
        output.say(f"Gave {updated} the tags from before the merge.{kept}")
    elif result["changes"]:
        merged = [(str(one["affected_memories"]), f"{one['from']} → {one['to']}") for one in result["changes"]]
        output.table(("Memories", "Merge"), merged)
        is_done = action != "preview"
        output.note(f"Retagged {updated}; `memwell tags undo` undoes it." if is_done else "`apply` carries this out.")
    else:
        output.note("No tags mean the same.")

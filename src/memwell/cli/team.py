"""Commands for the members of a team."""

from typing import Annotated

from cyclopts import Parameter

from memwell.cli import output
from memwell.cli.session import Id, Json, Session
from memwell.errors import InvalidInput


def share(
    id: Id,
    /,
    *,
    namespace: Annotated[str | None, Parameter(help="The team's namespace for it. Default: this project's.")] = None,
    json: Json = False,
) -> None:
    """Share a personal note with the team, with its files, trigger, hold and cues.

    Your own copy is retired, so that the note is recalled once. It is safe to repeat.
    """
    from memwell.operations.team import sharing

    with Session(None) as session:
        if not (team := session.team):
            raise InvalidInput("There is no team's server to share with here. `memwell init --remote URL` sets one up.")
        result = sharing.share(session.runtime.sides(), id, namespace)
        session.pass_on_warnings(result)
    memory = result["memory"]
    lines = [f"{'Shared' if result['shared'] else 'Already shared'} as {output.short_id(memory['id'])} on {team.url}."]
    whose = f"to the namespace {memory['namespace']}" if memory["namespace"] else "to all namespaces"
    lines.append(f"Everyone with access {whose}, at the level {memory['access_level']} or above, can see it.")
    if retired := result.get("retired"):
        lines.append(f"Your own copy, {output.short_id(retired)}, is retired, so that the note is recalled once.")
    output.report(result, "\n".join(lines), json=json)

"""Sharing a store: the server, its keys, and moving between engines."""

import threading
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter
from cyclopts.validators import Number

from memwell.cli import output
from memwell.cli.session import Db, Json, Session, read_settings
from memwell.errors import InvalidInput
from memwell.records import AccessLevel
from memwell.settings import SettingsSource
from memwell.text.times import to_millis

if TYPE_CHECKING:
    from memwell.operations.admin.api_keys import KeyRecord


def serve(
    *,
    host: Annotated[str | None, Parameter(help="The address to listen on. Default: `MCP_BIND`, or 127.0.0.1.")] = None,
    port: Annotated[int | None, Parameter(help="Default: `MCP_PORT`, or 3100. With 0, any free one.")] = None,
    tools: Annotated[str | None, Parameter(help="The tool sets to offer, of full, core and vector.")] = None,
    watch: Annotated[bool, Parameter(help="Also follow the vault and watched files, as `memwell watch` does.")] = False,
    workers: Annotated[
        int, Parameter(help="How many processes answer. One for each core is best.", validator=Number(gte=1, lte=64))
    ] = 1,
    db: Db = None,
) -> None:
    """Serve MCP, the REST API, the dashboard and the public wiki over HTTP.

    Beyond loopback it needs `MCP_AUTH_TOKEN` or an API key.
    """
    if not 0 <= (port or 0) <= 65_535:
        raise InvalidInput("--port must be from 0 to 65535.")
    from memwell.agents.archiving import keep_current
    from memwell.agents.nightly import catch_up_soon
    from memwell.http import server, supervisor, tuning

    source = SettingsSource(db_path=db, flags={"MCP_BIND": host, "MCP_PORT": port, "MCP_MEMORY_TOOLS": tools})
    tuning.share_one_heap()
    catch_up_soon(source)
    keep_current(source)
    if workers == 1:
        server.serve(source, watch=watch)
    else:
        supervisor.serve(source, db, workers, watch=watch)


def ui(
    *,
    port: Annotated[int, Parameter(help="Default: any free one.", validator=Number(gte=0, lte=65_535))] = 0,
    browser: Annotated[bool, Parameter(negative="--no-browser", help="Open it in the browser.")] = True,
    db: Db = None,
) -> None:
    """Open the dashboard. It is served to this machine alone, until Ctrl+C.

    In a team it shows the notes on the team's server, whose token never reaches the browser.
    """
    import secrets
    import webbrowser

    from memwell.http import oauth, server

    with Session(db) as session:
        team, token, http = session.team, secrets.token_urlsafe(), session.runtime.settings.http()
        # In a team, whoever reaches this process acts with the user's own token for the team's server.
        is_closed = bool(team) or (not http.token and oauth.is_configured(http))

    def announce(url: str) -> None:
        address = f"{url}/#token={token}"
        output.note(f"The dashboard is at {address}\nCtrl+C stops it.")
        if team:
            output.note(f"It shows the team's notes on {team.url}.")
        output.note("The token in that address signs you in, and ends with this run.")
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

    flags = {
        "MCP_BIND": "127.0.0.1",
        "MCP_PORT": port,
        "MCP_LOG_LEVEL": "warn",
        "MCP_AUTH_TOKEN": token if is_closed else None,
    }
    server.serve(SettingsSource(db_path=db, flags=flags), own_token=token, on_listening=announce)


def create_key(
    *,
    principal: Annotated[str, Parameter(help="The person or agent who will hold it.")],
    namespaces: Annotated[str, Parameter(help="Comma-separated; the first is its default.")],
    max_access_level: Annotated[AccessLevel, Parameter(help="The highest level that it may see.")] = "internal",
    expires: Annotated[str | None, Parameter(help="An ISO date or instant.")] = None,
    read_only: Annotated[bool, Parameter(help="It may read, and change nothing.")] = False,
    db: Db = None,
    json: Json = False,
) -> None:
    """Create an API key, and print its token this once."""
    from memwell.operations.admin import api_keys

    try:
        expires_at = to_millis(expires, end_of_day=True) if expires else None
    except ValueError as error:
        raise InvalidInput(f"--expires: {error}") from None
    with Session(db) as session:
        new = session.run(
            api_keys.create,
            principal=principal,
            namespaces=namespaces.split(","),
            ceiling=max_access_level,
            expires_at=expires_at,
            read_only=read_only,
        )
    if json:
        output.say(output.as_json({**new["key"], "token": new["token"]}))
    else:
        output.fields(_cells(new["key"]) | {"token": new["token"]})
        output.note("Keep the token now: it cannot be shown again.")


def list_keys(*, db: Db = None, json: Json = False) -> None:
    """List the API keys, without their tokens."""
    from memwell.operations.admin import api_keys

    with Session(db) as session:
        keys = session.run(api_keys.list_all)["keys"]
    if json:
        output.say(output.as_json({"keys": keys}))
    elif keys:
        rows = [list((_cells(key) | {"id": output.short_id(key["id"])}).values()) for key in keys]
        output.table(list(keys[0]), rows)
    else:
        output.note("There are no keys. `memwell keys create` makes one.")


def revoke_key(
    id: Annotated[str, Parameter(help="The key's id, or its first 8 characters.")],
    /,
    *,
    db: Db = None,
    json: Json = False,
) -> None:
    """Revoke an API key. Every server refuses it from its next request on."""
    from memwell.operations.admin import api_keys

    with Session(db) as session:
        revoked = session.run(api_keys.revoke, id=id)
        if revoked["was_last"]:
            session.warn("No key is left. Without MCP_AUTH_TOKEN, a loopback server is now open and any other refuses.")
    key = revoked["key"]
    output.report({"revoked": key["id"]}, f"Revoked the key of {key['principal']}.", json=json)


def _cells(key: "KeyRecord") -> dict[str, str]:
    cells = {name: str(value or "") for name, value in key.items()}
    return cells | {"namespaces": ",".join(key["namespaces"]), "read_only": "yes" if key["read_only"] else "no"}


def copy(
    *,
    to: Annotated[str, Parameter(help="A new file, or the URL of an empty PostgreSQL database.")],
    db: Db = None,
    json: Json = False,
) -> None:
    """Copy the whole store, with its history and keys, to another file or to PostgreSQL, and verify it.

    The source is not changed. What is written to it meanwhile is not copied, so stop its servers first.
    """
    from memwell.operations.admin import maintenance

    target = read_settings(to).current().database
    with Session(db) as session, output.progress("Copying") as progress:
        copied = session.run(maintenance.copy, to=target, progress=progress)
    name, rows = copied["to"], copied["rows"]
    summary = f"Copied {output.counted(rows['memories'])} to {name}, and verified all {sum(rows.values()):,} rows."
    output.report({"to": name, "verified": True, "rows": rows}, summary, json=json)

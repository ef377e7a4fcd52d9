"""The list of commands, and parsing.

A command is a typed function, whose docstring is its help. It returns nothing, or an exit code.
Its module must stay quick to import, since `--help` loads them all.
"""

import os
import re
from collections.abc import Callable, Sequence
from typing import Annotated, Literal

from cyclopts import App, CycloptsError, Group, Parameter, UnknownOptionError, UnusedCliTokensError

from memwell import __version__
from memwell.cli import (
    archive,
    archive_notes,
    archive_privacy,
    demo,
    editing,
    graph,
    importing,
    maintenance,
    reading,
    recalls,
    review,
    setup,
    sharing,
    tags,
    team,
    tidying,
    transfer,
    vault,
)
from memwell.cli.output import PlainConsole
from memwell.errors import InvalidInput
from memwell.text.unicode import replace_lone_surrogates


def completion(shell: Annotated[Literal["bash", "zsh", "fish"], Parameter(help="Your shell.")], /) -> None:
    """Print a script with which your shell completes commands and options.

    For bash, put `eval "$(memwell completion bash)"` into `~/.bashrc`. For zsh, save the output as `_memwell` in a
    folder of your `fpath`. For fish, save it as `~/.config/fish/completions/memwell.fish`.
    """
    print(_create_app().generate_completion(shell=shell))


COMMANDS: dict[str, dict[str, Callable[..., int | None]]] = {
    "Memories": {
        "add": editing.add,
        "search": reading.search,
        "list": reading.browse,
        "show": reading.show,
        "edit": editing.edit,
        "forget": editing.forget,
        "delete": editing.delete,
        "review": review.review,
        "move": tidying.move,
        "pin": tidying.pin,
        "unpin": tidying.unpin,
        "undo": tidying.undo,
        "tags": tags.tags,
        "entities": graph.entities,
        "themes": graph.themes,
        "recalls": recalls.recalls,
        "ui": sharing.ui,
    },
    "Archive": {
        "archive": archive.archive,
        "archive status": archive.status,
        "archive exclude": archive_privacy.exclude,
        "archive forget": archive_privacy.forget,
        "archive keep": archive_notes.keep,
        "archive corrections": archive_notes.corrections,
    },
    "Files": {
        "ingest": transfer.ingest,
        "import": importing.load,
        "export": transfer.export,
    },
    "Database": {
        "stats": reading.stats,
        "consolidate": maintenance.consolidate,
        "backup": maintenance.backup,
        "restore": maintenance.restore,
        "migrate": maintenance.migrate,
        "reindex": maintenance.reindex,
        "reembed": maintenance.reembed,
    },
    "Vaults": {
        "sync": vault.sync,
        "rebuild": vault.rebuild,
        "watch": vault.watch,
        "vault-init": vault.vault_init,
        "export-graph": vault.export_graph,
        "git-setup": vault.git_setup,
        "merge-graphs": vault.merge_graphs,
        "merge-notes": vault.merge_notes,
    },
    "Sharing": {
        "share": team.share,
        "serve": sharing.serve,
        "keys create": sharing.create_key,
        "keys list": sharing.list_keys,
        "keys revoke": sharing.revoke_key,
        "copy": sharing.copy,
    },
    "Getting started": {
        "init": setup.init,
        "uninstall": setup.uninstall,
        "doctor": setup.doctor,
        "demo": demo.demo,
        "download": maintenance.download,
        "completion": completion,
    },
}

_ALIASES = {"serve": "http"}
# Commands that only hold others.
_FAMILIES = {"keys": "Create, list and revoke API keys."}

_NO_COMMAND = (
    "Options go after their command, as in `memwell search WORDS --db PATH`. "
    "Without one, the server takes `--db PATH` or `--remote URL`, and `--tools SETS`. See `memwell --help`."
)
_HINTS: dict[type[CycloptsError], str] = {
    UnknownOptionError: " Text that starts with a hyphen goes after `--`.",
    UnusedCliTokensError: " Text with spaces goes in quotes.",
}


def run_command(arguments: Sequence[str]) -> int:
    # Python keeps bytes that are not UTF-8 as surrogates. A file of such a name can be read, but no such text stored.
    if arguments[0] not in ("ingest", "import"):
        arguments = list(map(_as_text, arguments))
    app = _create_app()
    try:
        command, bound, _ = app.parse_args(_with_help_flag(arguments), print_error=False, exit_on_error=False)
    except CycloptsError as error:
        if arguments[0].startswith("-"):
            raise InvalidInput(_NO_COMMAND) from None
        name = " ".join(["memwell", *app.parse_commands(arguments)[0]])
        raise InvalidInput(f"{error}{_HINTS.get(type(error), '')} See `{name} --help`.") from None
    return command(*bound.args, **bound.kwargs) or 0


def _as_text(argument: str) -> str:
    try:
        if re.search("[\udc80-\udcff]", argument):
            argument = os.fsencode(argument).decode(errors="surrogatepass")
    except UnicodeError:
        message = "An argument is not UTF-8 text. Check the terminal's encoding, or choose another name."
        raise InvalidInput(message) from None
    return replace_lone_surrogates(argument)


def _create_app() -> App:
    app = App(
        name="memwell",
        help="Lasting memory for AI coding agents.\n\n"
        "Without a command it is an MCP server on stdio, which takes `--db PATH` or `--remote URL`, "
        "and `--tools full|core|vector`. "
        "With `--working-dir DIR [--memory-limit N]` it stands in for vector-memory-mcp.",
        version=__version__,
        console=PlainConsole(),
        # A tag such as "[draft]" is text, not a JSON list.
        default_parameter=Parameter(negative=(), json_list=False),
    )
    for title, commands in COMMANDS.items():
        group = Group.create_ordered(title)
        for position, (name, function) in enumerate(commands.items()):
            family, _, member = name.partition(" ")
            if not member:
                app.command(function, name=name, alias=_ALIASES.get(name), group=group, sort_key=position)
                continue
            if family not in app:
                app.command(App(name=family, help=_FAMILIES[family], group=group, sort_key=position))
            app[family].command(function, name=member, sort_key=position)
    return app


def _with_help_flag(arguments: Sequence[str]) -> Sequence[str]:
    """`help add` and `add help` both mean `add --help`."""
    match arguments:
        case ["help", *command]:
            return [*command, "--help"]
        case [command_name, "help"]:
            return [command_name, "--help"]
        case [family, member, "help"] if any(f"{family} {member}" in group for group in COMMANDS.values()):
            return [family, member, "--help"]
    return arguments

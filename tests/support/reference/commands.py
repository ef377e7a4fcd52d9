"""The commands, as their parser sees them."""

import inspect
import re

from memwell.cli.app import COMMANDS, _create_app
from tests.support.reference.markdown import DOCS, anchor, table

# The page's opening explains these once.
_SHARED = ("--db", "--json")

_GUIDES = {
    "changing-facts.md": ("edit", "forget", "delete"),
    "tidying.md": ("consolidate", "review"),
    "from-vector-memory.md#tags": ("tags",),
    "hooks.md#receipts": ("recalls",),
    "graph.md": ("entities", "themes"),
    "dashboard.md": ("ui",),
    "documents.md": ("ingest",),
    "importing.md": ("import",),
    "backup.md": ("export", "backup", "restore"),
    "upgrading.md": ("migrate",),
    "troubleshooting.md": ("reindex",),
    "models.md": ("reembed", "download"),
    "vaults.md": ("sync", "rebuild", "watch", "vault-init", "export-graph", "git-setup"),
    "http.md": ("serve",),
    "tenancy.md": ("keys create",),
    "team.md": ("share",),
    "self-hosting.md": ("copy",),
    "clients.md": ("init", "uninstall", "doctor"),
}


def blocks():
    app = _create_app()
    index = [[group, ", ".join(f"[{name}](#{anchor(name)})" for name in names)] for group, names in COMMANDS.items()]
    yield "## All commands"
    yield table(["Subject", "Commands"], index)
    for group, commands in COMMANDS.items():
        yield f"## {group}"
        for name, function in commands.items():
            yield from _entry(app, name, function)


def _entry(app, name, function):
    command = app
    for word in name.split():
        command = command[word]
    collection = command.assemble_argument_collection(default_parameter=app.default_parameter, parse_docstring=True)
    arguments = [argument for argument in collection if argument.show]
    guides = [f" See [{_title(page)}]({page})." for page, names in _GUIDES.items() if name in names]
    yield f"### {name}"
    yield f"`{' '.join(['memwell', name, *_usage(arguments)])}`"
    yield " ".join(inspect.getdoc(function).split()) + "".join(guides)
    if rows := [_row(argument) for argument in arguments if argument.parameter.help and not _is_shared(argument)]:
        yield table(["Argument", "Default", "Meaning"], rows)


def _is_shared(argument):
    """One that has a help text of its own keeps its row."""
    return argument.name in _SHARED and argument.parameter.help.startswith(("The database file", "Print the result"))


def _title(page):
    name, _, section = page.partition("#")
    headings = re.findall(r"^#+ (.+)", (DOCS / name).read_text(encoding="utf-8"), re.MULTILINE)
    return next(heading for heading in headings if section in ("", anchor(heading)))


def _usage(arguments):
    options = [argument for argument in arguments if argument.name.startswith("-")]
    for argument in arguments:
        if argument not in options:
            many = "..." if argument.field_info.kind is inspect.Parameter.VAR_POSITIONAL else ""
            yield argument.name + many if argument.required else f"[{argument.name}]"
    yield from (_spelling(argument, argument.name) for argument in options if argument.required)
    if any(not argument.required and argument.name not in _SHARED for argument in options):
        yield "[OPTIONS]"
    yield from (f"[{_spelling(argument, argument.name)}]" for argument in options if argument.name in _SHARED)


def _is_switch(argument):
    return argument.hint in (bool, bool | None)


def _spelling(argument, name):
    if not name.startswith("-") or _is_switch(argument):
        return name
    return f"{name} {'PATH' if name == '--db' else 'VALUE'}"


def _row(argument):
    default = argument.field_info.default
    if argument.required:
        shown = "required"
    elif _is_switch(argument):
        shown = "on" if default else ""
    else:
        shown = "" if default is None else f"`{default}`"
    choices = ", ".join(f"`{choice}`" for choice in argument.get_choices() or ())
    names = ", ".join(f"`{_spelling(argument, name)}`" for name in argument.names)
    return [names, shown, argument.parameter.help + (f" One of {choices}." if choices else "")]

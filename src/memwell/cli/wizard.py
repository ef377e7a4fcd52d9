"""The questions of `memwell init`. Scripts pipe their answers in, so a new question goes after all the others."""

import sys
from typing import TYPE_CHECKING

from memwell.agents.setup.choices import InitChoices
from memwell.cli import first_archive, output
from memwell.errors import InvalidInput

if TYPE_CHECKING:
    from memwell.agents.setup.config import Config
    from memwell.agents.setup.machine import Machine


def ask_settings(config: "Config") -> None:
    from memwell.agents.setup.config import interview

    interview(config, _ask, output.note if _is_terminal() else None)


class History:
    """What Claude Code has saved, and how much of it the user wants to import."""

    def __init__(self, machine: "Machine") -> None:
        from memwell.importers.claude_code import find_projects

        held = find_projects(machine.source)
        self.notes, self.transcripts = sum(len(one.notes) for one in held), sum(len(one.transcripts) for one in held)
        self.is_wanted = self.learns = False

    def ask(self) -> None:
        if self.notes:
            files = output.counted(self.notes, "file", "files")
            self.is_wanted = _agrees(f"Import Claude Code's auto memory ({files})", default=True)
        if self.transcripts and (self.is_wanted or not self.notes):
            sessions = output.counted(self.transcripts, "session", "sessions")
            self.learns = _agrees(f"Learn from {sessions} of the past, by rule and without secrets", default=False)
            self.is_wanted |= self.learns


def ask_clients(machine: "Machine", choices: InitChoices) -> InitChoices:
    """A script's spare blank lines connect nothing, since its author has not seen the question."""
    from memwell.agents.setup import selection

    offered = selection.to_offer(machine, choices)
    agreed = [one.name for one in offered if _agrees(f"Connect {one.title} too", default=_is_terminal())]
    return choices._replace(clients=(*choices.clients, *agreed))


def clients_left(machine: "Machine", choices: InitChoices) -> list[str]:
    from memwell.agents.setup import selection

    if not (left := selection.to_offer(machine, choices)):
        return []
    words = ["memwell init", *(["--project"] if choices.in_project else []), *(f"--client {one.name}" for one in left)]
    return [f"Also on this machine: {', '.join(one.title for one in left)}. To connect, run `{' '.join(words)}`."]


def ask_tools(machine: "Machine", choices: InitChoices) -> InitChoices:
    from memwell.agents.setup import selection, servers, tool_sets

    if choices.tools or not choices.registers or (choices.team and choices.team.is_direct):
        return choices
    lists = servers.lists_of(selection.to_set_up(machine, choices), machine, choices.in_project)
    costs = (
        f"{name} ({len(tool_sets.names_in(name))} tools, about {tool_sets.tokens_of(name):,} tokens of context)"
        for name in tool_sets.NAMES
    )
    question = f"Tools: {' or '.join(costs)} [{tool_sets.chosen_before(lists) or 'full'}]: "
    while answer := _ask(question).strip().lower():
        for name in tool_sets.NAMES:
            if answer == name:
                return choices._replace(tools=name)
        output.note('The answer to "Tools" must be core or full.' + ("" if _is_terminal() else " They are unchanged."))
        if not _is_terminal():
            break
    return choices


def ask_archive(machine: "Machine") -> bool:
    """As with clients, a script's spare blank lines are no consent."""
    if _is_terminal():
        output.note("The archive makes your past work searchable. It stays on this machine, with secrets redacted.")
        output.note("It reads:")
        for line in first_archive.what_it_reads(machine.source):
            output.note(f"  {line}")
    return _agrees("Archive them", default=_is_terminal())


def agrees_at_terminal(question: str) -> bool:
    return _is_terminal() and _agrees(question, default=False)


def _is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def _ask(question: str) -> str:
    if sys.stdin is None:
        return ""
    if _is_terminal():
        print(question, end="", file=sys.stderr, flush=True)
    try:
        return sys.stdin.readline()
    except UnicodeDecodeError:
        raise InvalidInput("The answers are not UTF-8 text. Convert them, or give --yes.") from None


def _agrees(question: str, *, default: bool) -> bool:
    answer = _ask(f"{question} [{'yes' if default else 'no'}]: ")
    # Input that has ended is not a blank answer: nobody was asked.
    return answer.strip().lower() in ("y", "yes", "true") or (default and answer.isspace())

"""Results go to stdout; warnings, hints and progress to stderr."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Column, Table

from memwell.text.sanitize import sanitize

_SHORT_ID = 8
_EXCERPT = 200


class PlainConsole(Console):
    """Shows text as it is: `[red]` and `:tada:` in a note are neither markup nor emoji."""

    def __init__(self, *, stderr: bool = False) -> None:
        super().__init__(stderr=stderr, markup=False, emoji=False, highlight=False)

    def on_broken_pipe(self) -> None:
        # Rich would exit on its own, without a word.
        raise BrokenPipeError


def say(text: str = "") -> None:
    print(_for_terminal(text))


def note(text: str) -> None:
    # Where both streams go to one pipe, a note follows what it is about.
    sys.stdout.flush()
    print(_for_terminal(text), file=sys.stderr)


def _for_terminal(text: str) -> str:
    # After a carriage return, a terminal would write the rest of the line over its start.
    return sanitize(text).replace("\r\n", "\n").replace("\r", "\n")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def report(result: object, summary: str, *, json: bool) -> None:
    say(as_json(result) if json else summary)


def table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """A table whose last column wraps; in a pipe, a line of tab-separated cells for each row."""
    console = PlainConsole()
    cells = [[one_line(cell) for cell in row] for row in rows]
    if not console.is_terminal:
        for row in cells:
            say("\t".join(row))
    elif cells:
        leading = [Column(heading, no_wrap=True, max_width=20) for heading in headings[:-1]]
        drawn = Table(*leading, Column(headings[-1], overflow="fold"), box=box.SIMPLE_HEAD, show_edge=False)
        for row in cells:
            drawn.add_row(*row)
        console.print(drawn)


def fields(values: Mapping[str, object]) -> None:
    """Aligned names and values, leaving out those that are empty."""
    shown = {name: value for name, value in values.items() if value not in (None, "")}
    width = max(map(len, shown))
    for name, value in shown.items():
        say(f"{name:<{width}}  {one_line(str(value))}")


@contextmanager
def progress(description: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal, moved by calling the function with the number done and the number in all."""
    console = PlainConsole(stderr=True)
    columns = (description, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(description, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def one_line(text: str) -> str:
    return sanitize(" ".join(text.split()))


def short_id(id: str) -> str:
    # Imported ids such as "note-2024-001" often share their start, so only random ones are cut.
    is_uuid = len(id) == 36 and id.count("-") == 4
    return id[:_SHORT_ID] if is_uuid else id


def headline(record: Mapping[str, Any]) -> str:
    """A memory or a hit in a line: its title, and the start of its text."""
    text = one_line(record.get("snippet") or record.get("content") or "")
    if "snippet" not in record and len(text) > _EXCERPT:
        text = text[:_EXCERPT] + "…"
    return f"{one_line(record['title'])}: {text}" if record.get("title") else text


def counted(number: int, one: str = "memory", many: str = "memories") -> str:
    return f"{number:,} {one if number == 1 else many}"

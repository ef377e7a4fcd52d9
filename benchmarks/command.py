"""What the runners' command lines and reports have in common."""

import argparse
import json
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.errors import BenchmarkError
from memwell import MemwellError


def base_parser(
    module: str, description: str | None, *, searches: bool = True, keeps_stores: bool = True
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{module}", description=description)
    if searches:
        parser.add_argument(
            "--set",
            dest="search_arguments",
            metavar="NAME=VALUE",
            type=assignment,
            action="append",
            default=[],
            help="pass an argument to Memwell's search, such as search_mode=keyword; may be repeated",
        )
    if keeps_stores:
        parser.add_argument(
            "--stores",
            metavar="DIR",
            type=Path,
            help="keep filled stores here and work on copies; empty it after changing how text is indexed",
        )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    return parser


def assignment(text: str) -> tuple[str, Any]:
    """Read `name=value`, with the value as JSON where it is JSON and as a string otherwise."""
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, got {text!r}")
    try:
        return name, json.loads(value)
    except json.JSONDecodeError:
        return name, value


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, got {text!r}")
    return int(text)


def executable(text: str) -> Path:
    if found := shutil.which(text):
        return Path(found).absolute()
    raise argparse.ArgumentTypeError(f"{text} is not an executable")


def plan(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The named options and any search arguments, for a report to state."""
    return {name: getattr(options, name) for name in names} | dict(getattr(options, "search_arguments", ()))


def run(main: Callable[[], None]) -> None:
    try:
        main()
    except (BenchmarkError, MemwellError) as error:
        sys.exit(f"Error: {error}")


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def describe_settings(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items()) or "default settings"


def table(rows: Iterable[Sequence[str]]) -> str:
    """Align the first column to the left and the figures to the right."""
    rows = list(rows)
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], others)]) for row in rows)

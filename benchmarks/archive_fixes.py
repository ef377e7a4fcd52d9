"""Count how often the archive shows the right fix for an error that comes again, on invented sessions."""

import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import command
from memwell.archive.fixes import find_fix, record_fixes
from memwell.storage.archive import items, sources
from memwell.storage.archive.database import Archive
from memwell.storage.archive.records import Item, Step
from memwell.storage.engine import Transaction

DATA = Path(__file__).parent / "data" / "fixes"
_KINDS: dict[str, Any] = {"!": "failed", "$": "ran", ">": "agent"}


class Question(NamedTuple):
    session: str
    output: str
    is_same_project: bool
    # The commands and files of the right fix. It is empty if nothing should be shown.
    expected: set[str]


def load(path: Path) -> tuple[dict[str, list[Step]], list[Question]]:
    sessions: dict[str, list[Step]] = {}
    questions, name = [], ""
    for mark, text, indented in re.findall(r"(?m)^(\S+) ?(.*)\n((?:  .*\n)*)", path.read_text(encoding="utf-8")):
        output = re.sub(r"(?m)^  ", "", indented)
        if mark == "#":
            name = text
        elif mark.startswith("?"):
            questions.append(Question(name, output, mark == "?", set(filter(None, text.split(" | ")))))
        else:
            step = Step("edited", "", 0, paths=(text,)) if mark == "~" else Step(_KINDS[mark], text, 0, output)
            sessions.setdefault(name, []).append(step)
    return sessions, questions


def measure(path: Path) -> dict[str, Any]:
    """All sessions share one project. A fix is right if it has every expected command and file, and no other."""
    sessions, questions = load(path)
    shown, right, mistakes = 0, 0, []
    with tempfile.TemporaryDirectory() as home, Archive(Path(home)) as archive, archive.write() as tx:
        project = sources.add_project(tx, None)
        for name, steps in sessions.items():
            _index(tx, project, name, steps)
        for question in questions:
            fix = find_fix(tx, question.output, (project,) if question.is_same_project else (), "")
            found = {*fix.commands, *fix.files} if fix else set()
            shown += bool(found)
            right += bool(found) and found == question.expected
            if found != question.expected:
                mistakes.append(f"{question.session}: expected {sorted(question.expected)}, got {sorted(found)}")
    known = sum(bool(question.expected) for question in questions)
    counts = {"sessions": len(sessions), "errors": len(questions), "known": known, "shown": shown, "right": right}
    return counts | {"mistakes": mistakes}


def _index(tx: Transaction, project: int, name: str, steps: list[Step]) -> None:
    """Each step comes in a run of its own, as in a session that is still growing."""
    source = sources.add(tx, "session", "claude", name, project)
    for position, step in enumerate(steps):
        item = Item(f"session:{position:012x}", "session", 0, (step,), step.paths, position)
        record_fixes(tx, source, items.append(tx, source, [item]))


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("archive_fixes", __doc__, searches=False, keeps_stores=False)
    parser.add_argument("--half", choices=["held-out", "tuning"], default="held-out", help="which sessions to use")
    options = parser.parse_args(argv)
    figures = measure(DATA / f"{options.half}.txt")
    rows = [
        ("shown fixes that are right", f"{figures['right']} of {figures['shown']}"),
        ("known fixes that are shown", f"{figures['right']} of {figures['known']}"),
    ]
    print(json.dumps(figures) if options.json else "\n".join([command.table(rows), *figures["mistakes"]]))


if __name__ == "__main__":
    command.run(main)

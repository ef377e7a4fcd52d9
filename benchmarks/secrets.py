"""Count the secrets that redaction catches, and the harmless texts that it spoils."""

import json
from collections.abc import Sequence
from pathlib import Path

from benchmarks import command
from benchmarks.errors import BenchmarkError
from memwell.trust.redaction import scrub

DATA = Path(__file__).parent / "data" / "secrets"
# The lists have this mark inside their made-up secrets, so that code scanners do not report them.
MARK = "⁂"


def load(path: Path) -> list[dict[str, str]]:
    lines = path.read_text(encoding="utf-8-sig").split("\n") if path.is_file() else []
    rows = [json.loads(line) for line in lines if line.strip()]
    if not rows:
        raise BenchmarkError(f"{path} is missing or empty; --data names the folder that holds the lists")
    return [{name: row[name].replace(MARK, "") for name in ("text", "secret") if name in row} for row in rows]


def measure(folder: Path) -> dict[str, dict[str, int]]:
    forms = load(folder / "forms.jsonl")
    look_alikes = load(folder / "look_alikes.jsonl")
    caught = sum(form["secret"] not in scrub(form["text"])[0] for form in forms)
    spoiled = sum(scrub(row["text"])[0] != row["text"] for row in look_alikes)
    return {
        "secrets caught": {"count": caught, "of": len(forms)},
        "look-alikes spoiled": {"count": spoiled, "of": len(look_alikes)},
    }


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("secrets", __doc__, searches=False, keeps_stores=False)
    parser.add_argument("--data", type=Path, default=DATA, help="a folder with forms.jsonl and look_alikes.jsonl")
    options = parser.parse_args(argv)
    figures = measure(options.data)
    rows = [(name, f"{n['count']} of {n['of']}", f"{n['count'] / n['of']:.1%}") for name, n in figures.items()]
    print(json.dumps(figures) if options.json else command.table(rows))


if __name__ == "__main__":
    command.run(main)

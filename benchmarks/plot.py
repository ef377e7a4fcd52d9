"""Draw the JSON reports of benchmarks.quality and benchmarks.speed as one SVG."""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

from benchmarks import command
from benchmarks.errors import BenchmarkError
from benchmarks.metrics import METRICS

# Each has a contrast of about 4:1 or more with both white and near-black, so the picture needs no background.
INK = "#737b85"
COLOURS = {"memwell": "#1f7fe0", "reference": "#b8691c"}
NAMES = {"memwell": "Memwell", "reference": "Reference design"}

WIDTH = 640
LABEL_WIDTH = 190
LONGEST_BAR = 390
BAR = 14
LINE = 28


@dataclass
class Panel:
    title: str
    # What the longest bar stands for; without it, the largest value.
    full: float | None = None
    # By label, then by system.
    rows: dict[str, dict[str, float]] = field(default_factory=dict)


def panels(files: Sequence[Path], metric: str) -> list[Panel]:
    quality = Panel(f"Retrieval quality, {metric} in percent (more is better)", full=100)
    speeds = []
    for file in files:
        try:
            report = json.loads(file.read_bytes())
            if "milliseconds" in report:
                speeds.append(_speed(report))
                continue
            for each in report["sets"]:
                name = each["name"].partition(".json")[0]
                quality.rows.setdefault(name, {})[report["system"]] = 100 * each["overall"]["metrics"][metric]
        except OSError as error:
            raise BenchmarkError(f"Cannot read {file}: {error.strerror}.") from error
        except (ValueError, KeyError, TypeError) as error:
            raise BenchmarkError(f"{file} is not the --json report of benchmarks.quality or .speed.") from error
    return [panel for panel in (quality, *speeds) if panel.rows]


def _speed(report: Mapping[str, Any]) -> Panel:
    size = max(report["plan"]["sizes"])
    panel = Panel(f"Median time at {size:,} memories, in milliseconds (less is better)")
    for system in COLOURS:
        for operation, timing in report["milliseconds"][f"{system} at {size:,}"].items():
            panel.rows.setdefault(operation, {})[system] = timing["median"]
    return panel


def svg(drawn: Sequence[Panel]) -> str:
    systems = [name for name in COLOURS if any(name in row for panel in drawn for row in panel.rows.values())]
    parts = []
    for place, system in enumerate(systems):
        left = LABEL_WIDTH + 110 * place
        parts += [_bar(left, 6, BAR, system), _text(left + BAR + 6, 6, NAMES[system])]
    top = 6 + LINE
    for panel in drawn:
        parts.append(_text(4, top, panel.title, ' font-weight="bold"'))
        top += LINE
        full = panel.full or max(value for row in panel.rows.values() for value in row.values())
        for label, row in panel.rows.items():
            parts.append(_text(LABEL_WIDTH - 8, top + (len(row) - 1) * BAR / 2, label, ' text-anchor="end"'))
            for system in filter(row.__contains__, systems):
                length = max(1, LONGEST_BAR * row[system] / full)
                parts += [
                    _bar(LABEL_WIDTH, top, length, system),
                    _text(LABEL_WIDTH + length + 6, top, f"{row[system]:,.1f}"),
                ]
                top += BAR + 1
            top += 8
        top += 10
    frame = f'width="{WIDTH}" height="{top}" viewBox="0 0 {WIDTH} {top}"'
    style = f'font-family="system-ui, sans-serif" font-size="13" fill="{INK}"'
    title = f"<title>{escape('; '.join(panel.title for panel in drawn))}</title>"
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" role="img" {frame} {style}>', title, *parts, "</svg>\n"]
    )


def _bar(left: float, top: float, length: float, system: str) -> str:
    return f'<rect x="{left}" y="{top}" width="{length:.1f}" height="{BAR - 1}" fill="{COLOURS[system]}"/>'


def _text(x: float, top: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{top + BAR - 3:.1f}"{attributes}>{escape(text)}</text>'


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.plot", description=__doc__)
    parser.add_argument("reports", metavar="REPORT", nargs="+", type=Path, help="a runner's --json output")
    parser.add_argument("--metric", choices=METRICS, metavar="NAME", default="nDCG@10", help="(default: nDCG@10)")
    parser.add_argument("--output", metavar="FILE", type=Path, help="(default: standard output)")
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(argv)
    picture = svg(panels(options.reports, options.metric))
    if not options.output:
        print(picture, end="")
        return
    try:
        options.output.write_bytes(picture.encode())
    except OSError as error:
        raise BenchmarkError(f"Cannot write {options.output}: {error.strerror}.") from error


if __name__ == "__main__":
    command.run(main)

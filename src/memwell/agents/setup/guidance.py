"""Telling an agent when to use its memory: a section in a rules file, and a skill."""

import re
from collections.abc import Collection
from pathlib import Path

from memwell.agents.setup.plan import Part, whole_file
from memwell.clients.core.installation import GUIDANCE_SECTION, Guidance

LINE = (
    "Call `memory_search` before you answer about earlier work, start a task or debug an error, "
    "and save decisions, fixes and corrections with `memory_store`."
)
SKILL = Path(__file__).parent / "skill" / "SKILL.md"

# The section ends at a marker, so that text which the user adds below it is never mistaken for part of it.
_SECTION = f"<!-- memwell:start -->\n## Memwell\n\n{LINE}\n<!-- memwell:end -->"
_PREDECESSOR_SECTION = re.compile(
    r"^## MCP Memory (?:Graph|Server)[ \t\r]*$.*?(?=^##? |^<!-- memwell:start|\Z)", re.M | re.S
)
_TOOL = re.compile(r"`(\w*memory_\w+)`")
_FENCED = re.compile(r"^```.*?^```", re.M | re.S)


def part(place: Guidance) -> Part:
    return rule(place.path, place.front_matter) if place.front_matter else section(place.path)


def section(path: Path) -> Part:
    return Part(path, _add, lambda text: re.sub(rf"(?:^\n)?{GUIDANCE_SECTION}\n?", "", text, flags=re.M | re.S))


def has_section(text: str) -> bool:
    return bool(re.search(GUIDANCE_SECTION, text, flags=re.S))


def _add(text: str) -> str:
    replaced, count = re.subn(GUIDANCE_SECTION, _SECTION, text, flags=re.S)
    if count:
        return replaced
    before = text.removesuffix("\n") + "\n\n" if text else ""
    return before + _SECTION + "\n"


def rule(path: Path, front_matter: str) -> Part:
    """For clients that keep each rule in a file of its own."""
    return whole_file(path, f"---\n{front_matter}\n---\n\nMemwell is your lasting memory. {LINE}\n")


def skill(claude_folder: Path, offered: Collection[str] | None = None) -> Part:
    """With `offered`, the lines that name any other tool are left out."""
    lines = SKILL.read_text(encoding="utf-8").splitlines(keepends=True)
    if offered is not None:
        lines = [line for line in lines if all(tool in offered for tool in _TOOL.findall(line))]
    return whole_file(claude_folder / "skills" / "memwell" / SKILL.name, "".join(lines))


def without_predecessor(text: str) -> str:
    # A comment in a block of shell code looks like a heading, so such blocks are blanked out for the search.
    blanked = _FENCED.sub(lambda block: "x" * len(block[0]), text)
    for found in reversed(list(_PREDECESSOR_SECTION.finditer(blanked))):
        text = text[: found.start()] + text[found.end() :]
    return text

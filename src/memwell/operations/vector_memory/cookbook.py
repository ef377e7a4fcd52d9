"""Guidance for the agent, from the Markdown in `guidance`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Line, doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Result
from memwell.operations.vector_memory import cookbook_chapters
from memwell.operations.vector_memory.cookbook_chapters import Chapter, Marks
from memwell.operations.vector_memory.shared import Refusal, tool

MODES = ("init", "docs", "cases", "categories", "all")
MARKS = {
    "priority": ("critical", "high"),
    "cognitive": ("minimal", "standard", "deep", "exhaustive"),
    "strict": ("relaxed", "standard", "strict", "paranoid"),
}
MAX_LIMIT = 50
NO_MATCH = "Nothing in the cookbook matches. Try other words or fewer filters."


@dataclass(frozen=True)
class _Selection:
    query: str
    marks: Marks
    limit: int
    offset: int

    def content(self, chosen: Iterable[Chapter]) -> str:
        text = "\n\n".join(filter(None, (chapter.text(self.marks) for chapter in chosen)))
        if not self.query:
            return text or NO_MATCH
        if not (matches := cookbook_chapters.excerpts(text, set(self.query.split()))):
            return NO_MATCH
        page = matches[self.offset : self.offset + self.limit]
        return "\n\n---\n\n".join([*page, f"{len(page)} of {len(matches)} matches, from offset {self.offset}."])


@tool("cookbook", Effect.READ, failure="Failed to retrieve cookbook")
def cookbook(
    context: Context,
    level: Annotated[int, doc("Of the docs: 0 quick start, 1 daily use, 2 patterns, 3 internals")] = 0,
    include: Annotated[Line, doc("init, docs, cases, categories or all")] = "init",
    case_category: Annotated[Line | None, doc("Keys or parts of titles, comma-separated")] = None,
    query: Annotated[Line | None, doc("Keeps the lines with any of these words")] = None,
    priority: Annotated[Line | None, doc("Any of critical,high")] = None,
    cognitive: Annotated[Line | None, doc("For cases, any of minimal,standard,deep,exhaustive")] = None,
    strict: Annotated[Line | None, doc("For cases, any of relaxed,standard,strict,paranoid")] = None,
    limit: Annotated[int, doc("Matches or categories in a page, 1..50")] = 10,
    offset: int = 0,
) -> Result:
    """Read short guidance on using these tools well, with example calls. Without arguments, it gives a quick start."""
    if include not in MODES:
        raise Refusal("Invalid include", f"`include` must be one of {', '.join(MODES)}.")
    levels = cookbook_chapters.read("levels")
    if not 0 <= level < len(levels):
        raise Refusal("Invalid level", f"`level` must be from 0 to {len(levels) - 1}.")
    filters = {"query": query, "priority": priority, "cognitive": cognitive, "strict": strict}
    marks = {name: values for name in MARKS if (values := _allowed(name, filters[name]))}
    for_cases = _Selection((query or "").strip().lower(), marks, min(max(limit, 1), MAX_LIMIT), max(offset, 0))
    for_docs = replace(for_cases, marks={name: values for name, values in marks.items() if name == "priority"})
    answer: Result = {"level": level, "include": include, **filters, "limit": for_docs.limit, "offset": for_docs.offset}
    if include == "init":
        return answer | {
            "critical": "Search before you start a task, and store what a later session will need.",
            "warning": "Never store a secret. Deleting a memory cannot be undone.",
            "quick_start": for_docs.content(levels[:1]),
            "available_resources": _resources(levels),
        }
    if include in ("docs", "all"):
        chapter = levels[level]
        answer["docs"] = {"level": level, "level_name": chapter.name, "content": for_docs.content([chapter])}
    if include in ("categories", "all"):
        answer["categories"] = _categories(for_cases)
    if include in ("cases", "all"):
        answer["cases"] = _cases(for_cases, _items(case_category), filters)
    return answer | {"message": f"Read the cookbook: {include}."}


def _items(text: str | None) -> set[str]:
    return {item.strip().lower() for item in (text or "").split(",")} - {""}


def _allowed(name: str, text: str | None) -> set[str]:
    if (values := _items(text)).difference(MARKS[name]):
        raise Refusal(f"Invalid {name}", f"`{name}` takes any of {', '.join(MARKS[name])}, separated by commas.")
    return values


def _title(case: Chapter) -> str:
    return f"{case.name} Scenarios"


def _entries() -> list[dict[str, str]]:
    return [
        {"key": case.key, "title": _title(case), "description": case.summary}
        for case in cookbook_chapters.read("cases")
    ]


def _categories(selection: _Selection) -> Result:
    found = [
        entry for entry in _entries() if any(selection.query in entry[key].lower() for key in ("title", "description"))
    ]
    page = found[selection.offset : selection.offset + selection.limit]
    return {
        "categories": page,
        "keys": [entry["key"] for entry in page],
        "total": len(found),
        "count": len(page),
        "offset": selection.offset,
        "usage": 'Read one with include="cases" and its key as case_category.',
    }


def _cases(selection: _Selection, names: set[str], filters: dict[str, str | None]) -> Result:
    cases = cookbook_chapters.read("cases")
    if names:
        chosen = [case for case in cases if any(name == case.key or name in _title(case).lower() for name in names)]
        if not chosen:
            return {
                "error": "No category has that key or title.",
                "available_keys": [case.key for case in cases],
                "available_titles": list(map(_title, cases)),
            }
        return {"categories": list(map(_title, chosen)), "count": len(chosen), "content": selection.content(chosen)}
    if selection.query or selection.marks:
        return {**filters, "content": selection.content(cases), "usage": "Add case_category to keep to one subject."}
    return {"categories": _entries(), "content": selection.content(cases)}


def _resources(levels: Sequence[Chapter]) -> Result:
    entries = _entries()
    return {
        "cookbook_docs": {
            "levels": list(range(len(levels))),
            "level_names": [chapter.name for chapter in levels],
            "usage": 'include="docs", level=1',
        },
        "cookbook_cases": {
            "categories": entries,
            "count": len(entries),
            "usage": 'include="cases", case_category="store,search"',
        },
        "cookbook_priority": {"usage": 'include="cases", priority="critical"'},
        "cookbook_cognitive": {"values": list(MARKS["cognitive"]), "usage": 'include="cases", cognitive="deep"'},
        "cookbook_strict": {"values": list(MARKS["strict"]), "usage": 'include="cases", strict="paranoid"'},
        "cookbook_search": {"usage": 'include="cases", query="duplicate"'},
        "cookbook_categories": {"usage": 'include="categories", limit=18'},
    }

"""Guidance for the agent, from the Markdown in `guidance`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, NotRequired

from typing_extensions import TypedDict

from memwell.operations.core.context import Context
from memwell.operations.core.parameters import Line, doc
from memwell.operations.core.registry import Effect
from memwell.operations.core.results import Reply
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


class Filters(TypedDict, total=False):
    query: str | None
    priority: str | None
    cognitive: str | None
    strict: str | None


class Category(TypedDict):
    key: str
    title: str
    description: str


class CategoryPage(TypedDict):
    categories: list[Category]
    keys: list[str]
    total: int
    count: int
    offset: int
    usage: str


class Docs(TypedDict):
    level: int
    level_name: str
    content: str


class Cases(Filters, total=False):
    categories: list[str] | list[Category]
    count: int
    content: str
    usage: str
    error: str
    available_keys: list[str]
    available_titles: list[str]


class Resource(TypedDict, total=False):
    levels: list[int]
    level_names: list[str]
    categories: list[Category]
    count: int
    values: list[str]
    usage: str


class Guidance(Reply, Filters):
    level: int
    include: str
    limit: int
    offset: int
    critical: NotRequired[str]
    warning: NotRequired[str]
    quick_start: NotRequired[str]
    available_resources: NotRequired[dict[str, Resource]]
    docs: NotRequired[Docs]
    categories: NotRequired[CategoryPage]
    cases: NotRequired[Cases]
    message: NotRequired[str]


@dataclass(frozen=True)
class _Selection:
    query: str
    marks: Marks
    limit: int
    offset: int

    def content(self, chosen: Sequence[Chapter]) -> str:
        text = "\n\n".join(filter(None, (chapter.text(self.marks) for chapter in chosen)))
        if not self.query:
            return text or NO_MATCH
        if not (matches := cookbook_chapters.passages_with(chosen, self.marks, set(self.query.split()))):
            return NO_MATCH
        page = matches[self.offset : self.offset + self.limit]
        return "\n\n---\n\n".join([*page, f"{len(page)} of {len(matches)} matches, from offset {self.offset}."])


@tool("cookbook", Effect.READ, failure="Failed to retrieve cookbook")
def cookbook(
    context: Context,
    level: Annotated[int, doc("Of the docs: 0 quick start, 1 daily use, 2 patterns, 3 internals")] = 0,
    include: Annotated[Line, doc("init, docs, cases, categories or all")] = "init",
    case_category: Annotated[Line | None, doc("Keys or parts of titles, comma-separated")] = None,
    query: Annotated[Line | None, doc("Keeps the passages with any of these words")] = None,
    priority: Annotated[Line | None, doc("Any of critical,high")] = None,
    cognitive: Annotated[Line | None, doc("For cases, any of minimal,standard,deep,exhaustive")] = None,
    strict: Annotated[Line | None, doc("For cases, any of relaxed,standard,strict,paranoid")] = None,
    limit: Annotated[int, doc("Matches or categories in a page, 1..50")] = 10,
    offset: int = 0,
) -> Guidance:
    """Read short guidance on using these tools well, with example calls. Without arguments, it gives a quick start."""
    if include not in MODES:
        raise Refusal("Invalid include", f"`include` must be one of {', '.join(MODES)}.")
    levels = cookbook_chapters.read("levels")
    if not 0 <= level < len(levels):
        raise Refusal("Invalid level", f"`level` must be from 0 to {len(levels) - 1}.")
    filters: Filters = {"query": query, "priority": priority, "cognitive": cognitive, "strict": strict}
    given_marks = {"priority": priority, "cognitive": cognitive, "strict": strict}
    marks = {name: values for name, text in given_marks.items() if (values := _allowed(name, text))}
    for_cases = _Selection((query or "").strip().lower(), marks, min(max(limit, 1), MAX_LIMIT), max(offset, 0))
    for_docs = replace(for_cases, marks={name: values for name, values in marks.items() if name == "priority"})
    answer: Guidance = {
        "level": level,
        "include": include,
        "query": query,
        "priority": priority,
        "cognitive": cognitive,
        "strict": strict,
        "limit": for_docs.limit,
        "offset": for_docs.offset,
    }
    if include == "init":
        return {
            **answer,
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
    return {**answer, "message": f"Read the cookbook: {include}."}


def _items(text: str | None) -> set[str]:
    return {item.strip().lower() for item in (text or "").split(",")} - {""}


def _allowed(name: str, text: str | None) -> set[str]:
    if (values := _items(text)).difference(MARKS[name]):
        raise Refusal(f"Invalid {name}", f"`{name}` takes any of {', '.join(MARKS[name])}, separated by commas.")
    return values


def _title(case: Chapter) -> str:
    return f"{case.name} Scenarios"


def _entries() -> list[Category]:
    return [
        {"key": case.key, "title": _title(case), "description": case.summary}
        for case in cookbook_chapters.read("cases")
    ]


def _categories(selection: _Selection) -> CategoryPage:
    found = [
        entry
        for entry in _entries()
        if selection.query in entry["title"].lower() or selection.query in entry["description"].lower()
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


def _named(name: str, cases: Sequence[Chapter]) -> list[Chapter]:
    """By its key, or else by a part of its title, or else by the heading of one of its passages."""
    return (
        [case for case in cases if name.replace(" ", "-") == case.key]
        or [case for case in cases if name in _title(case).lower()]
        or [
            case
            for case in cases
            if any(text.lower().startswith(f"## {name.replace('-', ' ')}") for text in case.passages)
        ]
    )


def _cases(selection: _Selection, names: set[str], filters: Filters) -> Cases:
    cases = cookbook_chapters.read("cases")
    if names:
        chosen = [case for case in cases if any(case in _named(name, cases) for name in names)]
        if not chosen:
            return {
                "error": "No category has that key or title.",
                "available_keys": [case.key for case in cases],
                "available_titles": list(map(_title, cases)),
            }
        return {"categories": list(map(_title, chosen)), "count": len(chosen), "content": selection.content(chosen)}
    if selection.query or selection.marks:
        return {
            "query": filters["query"],
            "priority": filters["priority"],
            "cognitive": filters["cognitive"],
            "strict": filters["strict"],
            "content": selection.content(cases),
            "usage": "Add case_category to keep to one subject.",
        }
    return {"categories": _entries(), "content": selection.content(cases)}


def _resources(levels: Sequence[Chapter]) -> dict[str, Resource]:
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

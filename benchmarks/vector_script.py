"""The calls that are put to both vector-memory servers, and the fields in which Memwell means to differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

EARLIER = "<earlier>"
"""As an argument: the field of that name in the same server's latest answer that had it."""


@dataclass(frozen=True)
class Quirk:
    reason: str
    fields: str
    """A pattern for the start of the paths that it excuses."""


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Mapping[str, Any]
    quirk: Quirk | None


def call(tool: str, quirk: Quirk | None = None, /, **arguments: Any) -> Call:
    return Call(tool, arguments, quirk)


_FOUND = "results|count|total|query"
NULL = Quirk("The original rejects null for an optional argument", "")
RANKING = Quirk("The original ranks by distance alone, with no relevance floor", "results|no_good_match")
CATEGORY_FILTER = Quirk("The original ignores a category filter that it does not know", f"{_FOUND}|warnings")
TAG_FILTER = Quirk("The original compares tag filters as typed", _FOUND)
LEARN = Quirk("The original files `learn` under `other`", "category")
TAG_CHARACTERS = Quirk("The original drops tags that have other characters", "tags")
DROPPED = Quirk("The original cuts and drops without saying so", "warnings")
LENGTH = Quirk("The original cuts content at 10,000 characters", r"memory\.content")
FREQUENCY = Quirk("The original's frequencies never fall", "frequencies|count")

_JWT = "Refresh the JWT before it expires, or the gateway answers 401."
_LONG = "The nightly backup is copied to a second region and restored every week as a drill. " * 3
_NOTES = (
    (_JWT, "security", ["JWT", "api v2.0"]),
    ("An index on orders.customer_id made the report ten times faster.", "perf", ["postgres", "API version 2"]),
    ("Laravel queues need a restart after each deploy.", "bugfix", ["laravel", "php8", "Type : Bug"]),
    ("Blade templates are cached in storage/views.", "design", ["laravel framework", "PHP 8", "php7", "api v1"]),
    ("  Outgoing mail is caught by Mailpit on port 8025.\x00 ", "decision", '["unit-tests", "unit_tests"]'),
    (_LONG, "", []),
)
_LISTINGS = ("get_unique_tags", "get_canonical_tags", "get_tag_frequencies", "get_tag_weights", "get_memory_stats")

# The calls that leave the two stores different come last.
SCRIPT = (
    *map(call, _LISTINGS),
    call("list_recent_memories"),
    call("search_memories", query="anything"),
    *(call("store_memory", content=content, category=category, tags=tags) for content, category, tags in _NOTES),
    call("store_memory", content=f" {_JWT}\n", category="learning", tags=["repeat"]),
    call("store_memory", content=" "),
    call("store_memory"),
    call("store_memory", content="Tags come as a list.", tags="a,b"),
    call("search_memories", query="why does the gateway reject my JWT", limit=1),
    call("search_memories", query="slow report on orders", limit="1", category=" Performance "),
    call("search_memories", query="restart the queues", limit=1, tags=["laravel", "jwt"]),
    call("search_memories", query="where does outgoing mail go", limit=1, tags=[]),
    call("search_memories", query="mail", category="debugging"),
    call("search_memories", query="mail", offset=100),
    call("search_memories", query="mail", offset=10_001),
    call("search_memories", query="mail", tags=[" "]),
    call("search_memories", query=" "),
    *(call("list_recent_memories", limit=limit) for limit in (0, 3)),
    call("list_recent_memories", DROPPED, limit=99),
    *(call("get_by_memory_id", memory_id=number) for number in (1, "6", 0, 99, "one")),
    *map(call, _LISTINGS),
    call("snapshot_create", description="before"),
    call("tag_normalize_preview"),
    call("tag_normalize_apply", preview_id=EARLIER, snapshot_id=EARLIER),
    call("tag_normalize_apply", preview_id="0" * 16, snapshot_id=EARLIER),
    call("tag_normalize_apply", preview_id=EARLIER, snapshot_id="0" * 16),
    call("snapshot_restore", snapshot_id=EARLIER),
    call("snapshot_restore", snapshot_id="0" * 16),
    call("clear_old_memories"),
    call("clear_old_memories", days_old=0),
    call("clear_old_memories", max_to_keep=99),
    *(call("delete_by_memory_id", memory_id=number) for number in (6, 6, 0)),
    call("store_memory", content="The id of a deleted memory is not used again."),
    call("no_such_tool"),
    *(call("cookbook", include=mode) for mode in ("init", "categories", "cases", "all", "index")),
    *(call("cookbook", include="docs", level=level, limit=99, offset=-1) for level in range(5)),
    *(call("cookbook", include="cases", case_category=name) for name in ("integration", "store,search", "nothing")),
    call("cookbook", include="categories", limit=4, offset=16),
    call("cookbook", include="cases", query="tag", priority="High", cognitive="deep", strict="strict,paranoid"),
    *(call("cookbook", **{name: "none"}) for name in ("priority", "cognitive", "strict")),
    call("search_memories", TAG_FILTER, query="expired token", tags=["JWT"]),
    call("search_memories", RANKING, query="deploying Laravel"),
    call("search_memories", RANKING, query="a recipe for lentil soup"),
    call("search_memories", CATEGORY_FILTER, query="slow report on orders", category="perf"),
    call("delete_by_memory_id", memory_id=2),
    call("get_tag_frequencies", FREQUENCY),
    call("store_memory", LEARN, content="Generators are lazy.", category="learn"),
    call("store_memory", DROPPED, content="A prefix must be a known one.", tags=["random:stuff"]),
    call("store_memory", content="A very long note. " * 600),
    call("get_by_memory_id", LENGTH, memory_id=EARLIER),
    call("store_memory", TAG_CHARACTERS, content="Templates slow the build.", tags=["C++", "缓存"]),
    call("store_memory", NULL, content="Null means not given.", tags=None),
)

"""Showing what was found in the archive."""

from typing import TYPE_CHECKING

from memwell.cli import output

if TYPE_CHECKING:
    from memwell.operations.archive_search.opening import Opened
    from memwell.operations.archive_search.shapes import ArchiveHit

_SHORT_HASH = 12
_FILES_IN_A_LINE = 3


def short_id(id: str) -> str:
    return id[: len("commit:") + _SHORT_HASH] if id.startswith("commit:") else id


def row(hit: "ArchiveHit") -> tuple[str, str, str]:
    about = [hit["created_at"][:10], hit.get("agent"), f"project {hit['namespace']}" if "namespace" in hit else None]
    title, snippet = output.one_line(hit["title"]), output.one_line(hit["snippet"])
    text = snippet if snippet.startswith(title.removesuffix("…")) else f"{title}: {snippet}"
    files = _listed(hit["files"][:_FILES_IN_A_LINE], hit["file_count"])
    line = f"[{', '.join(filter(None, about))}] {text}" + (f" ({files})" if files else "")
    return short_id(hit["id"]), hit["confidence_level"], line


def show(opened: "Opened") -> None:
    output.fields(
        {
            "Commit": opened.get("commit"),
            "Session": opened.get("session_id"),
            "Agent": opened.get("agent"),
            "Author": opened.get("author"),
            "Project": opened.get("namespace"),
            "Date": opened["created_at"],
            "Files": _listed(opened["files"], opened["file_count"]),
        }
    )
    if "message" in opened:
        output.say(f"\n{opened['message']}")
    for turn in opened.get("turns", ()):
        heading = f"{turn['kind']}{', continued' if turn.get('is_continued') else ''}, {turn['at'][11:16]} UTC"
        output.say(f"\n{'>' if turn.get('is_hit') else '-'} {heading}")
        output.say("\n".join(f"  {line}" for line in turn["text"].splitlines()))
    output.note(f"\n{opened['notice']}")
    if "earlier_page" in opened:
        output.note(f"For what came before, give --page={opened['earlier_page']}.")
    if "later_page" in opened:
        output.note(f"For what came after, give --page={opened['later_page']}.")


def _listed(files: list[str], count: int) -> str:
    more = count - len(files)
    return ", ".join(files) + (f" and {more} more" if more else "")

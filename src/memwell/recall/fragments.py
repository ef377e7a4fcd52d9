"""Making a piece of a document fit to read on one line: without its markup, and with the place it is from."""

import html
import os
import re
from pathlib import PurePosixPath

from memwell.records import Memory
from memwell.text.chunks import content_type_of
from memwell.trust.redaction import scrub

_MOST_READ = 20_000
# A chunk begins with about this much of the chunk before it.
_OVERLAP = 60

# Only the names of HTML count, so that `List<String>` and `<your name>` stay even outside backticks.
_BLOCKS = (
    "article|aside|blockquote|br|caption|center|dd|details|div|dl|dt|figcaption|figure|footer|h[1-6]|header|hr|iframe"
    "|img|li|nav|ol|p|picture|pre|section|summary|table|tbody|td|tfoot|th|thead|tr|ul|video"
)
_INLINE = "a|abbr|b|big|code|del|em|font|i|ins|kbd|mark|samp|small|span|strong|sub|sup|tt|u"
_ATTRIBUTE = r"""[\w:-]++=(?:"[^"]*+"|'[^']*+'|[^\s<>"']++)"""
# Without an attribute's `=`, it could be a comparison, as in "a<b and c>d".
_TAG_END = r"(?:\s[\w\s:-]*+=[^<>]*+|\s++(?:open)?)?(?:/?>|\Z)"
_ADDRESS = r"(?:\((?:[^()\n]|\([^()\n]*+\))*+(?:\)|\Z)|\[[^\]\n]*+\])"
_PIECES = "|".join(
    [
        r"(?P<code>^[ \t]*+(?P<fence>```|~~~).*?(?:^[ \t]*+(?P=fence)|\Z)|``[^\n]+?``|`[^`\n]++`)",
        # A chunk may end within any of these.
        r"<!--.*?(?:-->|\Z)|\{/\*.*?\*/\}|<(?P<hidden>script|style|svg)[\s>].*?(?:</(?P=hidden)>|\Z)",
        rf"\[!\[[^\]]*+\]{_ADDRESS}(?:\]{_ADDRESS}?)?|!\[[^\]]*+(?:\]{_ADDRESS}|\Z)",
        r"^ {0,3}\[[^\]\n^]++\]:[ \t]*+\S++(?:[ \t]++\"[^\n]*+)?$",
        rf"(?P<inline></?(?:{_INLINE}){_TAG_END})",
        rf"</?(?:{_BLOCKS}|(?i:{_BLOCKS})(?=\s++{_ATTRIBUTE})){_TAG_END}",
        rf"<[A-Za-z][\w-]*+(?:\s++{_ATTRIBUTE})++\s*+/?>|</[A-Za-z][\w-]*+>|</?(?:BR|P|DIV|HR|CENTER|H[1-6])\s*+/?>",
        r"(?<![\w\]])\[(?P<label>[^\[\]]*+)\]\((?:[^()\n]|\([^()\n]*+\))*+(?:\)|\Z)",
        # The ends of a link and of a tag that began in the chunk before.
        r"(?P<end>\]\((?:https?://|#|\.{1,2}/)[^\s()]*+\))",
        rf"(?<!\S)(?=(?:src|srcset|href|alt)=[\"'])(?:{_ATTRIBUTE}\s*+)++(?:/?>)?",
        r"(?P<entity>&#?\w{2,8};)",
        r"^[ \t]*+[-=*_|:][-=*_|: \t]{2,}+$",
    ]
)
_YAML_LINE = r"(?:[\w-]++[ \t]*+[:=].*+|[ \t]++.*+|- .*+|#.*+|)\n"
_FRONT_MATTER = rf"\A(---|\+\+\+)[ \t]*+\n(?=[\w-]++[ \t]*+[:=])(?:{_YAML_LINE})*+(?:\1[ \t]*+\n|\Z)"
# What is left of something that began in the chunk before.
_LEFT_OVER = (
    r"(?s:(?:(?!<!--)[^`])*?(?<!\s\w\s)-->[ \t]*+\n)",
    rf"(?:[^\s<>`]*+\s++)?(?:{_ATTRIBUTE}\s*+)++/?>",
    r"(?:.*+\n)?(?:[\w-]++:.*+\n|[ \t]++.*+\n)++---[ \t]*+\n",
    rf"[^\s\[]*?\)\]{_ADDRESS}",
)
_HEADING = r"(?m)^ {0,3}(?:#{1,6}[ \t]++|(?=\w.*+\n(?:={3,}+|-{3,}+)$))(.*+)$"


def readable(memory: Memory, passage: str) -> str:
    """`passage` is the memory's text, or the end of it. Empty if it holds nothing but markup."""
    is_code = content_type_of(PurePosixPath(memory.source or "").suffix) in ("code", "structured")
    location = (memory.metadata or {}).get("_location")
    headings = _without_markup(location).strip() if isinstance(location, str) else ""
    text = passage if is_code else _prose(memory, passage, headings)
    if not any(character.isalnum() for character in text):
        return ""
    return f"From {' > '.join(filter(None, [_document(memory), headings]))}: {text}"


def _document(memory: Memory) -> str:
    parts = (memory.source or "").replace("\\", "/").split("/")
    file = "/".join(["…", *parts[-2:]] if len(parts) > 3 else parts)
    if memory.title and memory.title != parts[-1]:
        return f"{memory.title} ({file})" if file else memory.title
    return file or "a document"


def _prose(memory: Memory, passage: str, headings: str) -> str:
    whole = _cleaned(memory.content, headings, is_first=not memory.chunk_index)
    if passage == memory.content:
        return whole
    # The passage may begin within a tag or a comment, which only the whole text shows.
    end = _cleaned(passage, headings, is_first=False)
    shared = len(os.path.commonprefix([whole[::-1], end[::-1]]))  # noqa: RUF071 - these are no paths
    return whole if shared in (0, len(whole)) else f"…{whole[-shared:].lstrip()}"


def _cleaned(text: str, headings: str, *, is_first: bool) -> str:
    # Some secrets are known by the tags around them, so they are masked while those are there.
    text = scrub(text[:_MOST_READ])[0].removeprefix("\ufeff").replace("\r\n", "\n") + "\n"
    if is_first:
        text = re.sub(_FRONT_MATTER, "", text)
    else:
        heading = re.search(_HEADING, text)
        if heading and heading.start() <= _OVERLAP and _is_among(heading[1], headings):
            text = text[heading.start() :]
    text = re.sub(_HEADING, lambda heading: "" if _is_among(heading[1], headings) else heading[0], text)
    for pattern in () if is_first else _LEFT_OVER:
        if left_over := re.match(pattern, text := text.lstrip()):
            text = text[left_over.end() :]
    return " ".join(_without_markup(text.rstrip()).split())


def _is_among(heading: str, headings: str) -> bool:
    """Whether it is the heading that the chunk stands right under, or one above that."""
    name = _without_markup(heading).strip(" #")
    return name in re.split(" > |; ", headings) or headings.endswith(f"> {name}") or name == headings


def _without_markup(text: str) -> str:
    return re.sub(_PIECES, _replacement, text, flags=re.MULTILINE | re.DOTALL)


def _replacement(piece: re.Match[str]) -> str:
    if piece["code"]:
        return piece["code"]
    if piece["entity"]:
        return html.unescape(piece["entity"])
    if piece["label"]:
        return _without_markup(piece["label"])
    return "" if piece["inline"] or piece["end"] else " "

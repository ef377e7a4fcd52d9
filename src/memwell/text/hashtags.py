"""The tags of a note, as Obsidian reads them."""

import re

# A tag ends at a space or a punctuation mark other than `_`, `-` and `/`.
_TAG = (
    r"[^\s!-,.:-@\[-^`{-~\u2000-\u200b\u200e-\u206f\u2e00-\u2e7f\u3001-\u3003\u3008-\u3011\uff01-\uff0f\uff1a-\uff1f]"
)
# These are matched too, so that a `#` inside them is passed over.
_PASSED_OVER = (
    r"^[ \t>]*(```|~~~).*?(?:^[ \t>]*\1|\Z)",
    r"`[^`\n]{1,500}+`",
    r"\$\$[^$]{1,5000}+\$\$",
    r"\[\[[^\[\]\n]{1,500}+\]\]",
    r"<(style|script)\b.*?(?:</\2>|\Z)",
    r"<!--.*?(?:-->|\Z)",
    r"</?[A-Za-z][^<>]{0,2000}+>",
)
_INLINE = "(?ms)" + "|".join([*_PASSED_OVER, rf"(?<![^\s>])#({_TAG}{{1,200}}+)"])


def inline_tags(text: str) -> list[str]:
    """`#1984` is no tag, while `#2fa` is."""
    return [tag for *_, tag in re.findall(_INLINE, text) if tag and not tag.isdecimal()] if "#" in text else []


def listed_tags(value: object) -> list[str]:
    """The tags in a header's list, or in a text that has commas between them or a `#` before each."""
    if isinstance(value, str):
        value = [part.strip(" \t\"'") for part in re.split(r",|\s+(?=#\S)", re.sub(r"^\[([^\[\]]*)\]$", r"\1", value))]
    items = value if isinstance(value, list | tuple) else [value]
    texts = (str(item).lower() if isinstance(item, bool) else str(item) for item in items if _is_plain(item))
    return [tag for text in texts if (tag := re.sub(r"^[#\s]+", "", text).strip())]


def _is_plain(item: object) -> bool:
    return item is not None and not isinstance(item, dict | list)

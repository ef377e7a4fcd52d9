"""Links in double brackets, as Obsidian writes them."""

import re

MOST_TARGETS = 1_000

# Code is matched too, so that it can be passed over: `[[ -f file ]]` and `rows[[1, 2]]` are not links.
_CODE_OR_LINK = r"(?ms)^ {0,3}(```|~~~).*?(?:^ {0,3}\1|\Z)|`[^`\n]{1,500}+`|\[\[([^\[\]\n]{1,500}+)\]\]"


def wikilink_targets(text: str) -> list[str]:
    """The distinct titles that `text` links to, without labels and headings."""
    if "[[" not in text:
        return []
    inner = (link for _, link in re.findall(_CODE_OR_LINK, text) if link)
    # In a table, the bar before a label is escaped.
    targets = (re.split(r"\\?\||#", link, maxsplit=1)[0].strip() for link in inner)
    return list(dict.fromkeys(filter(None, targets)))[:MOST_TARGETS]

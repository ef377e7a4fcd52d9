"""The links between notes, as Obsidian writes them."""

import re
from urllib.parse import unquote

MOST_TARGETS = 1_000

# Code is matched too, so that it can be passed over: `[[ -f file ]]` and `rows[[1, 2]]` are not links.
_CODE = r"(?ms)^[ \t>]*(```|~~~).*?(?:^[ \t>]*\1|\Z)|`[^`\n]{1,500}+`"
_CODE_OR_LINK = _CODE + r"|\[\[([^\[\]\n]{1,500}+)\]\]"
_CODE_OR_MARKDOWN_LINK = _CODE + r"|\]\((?:<([^<>\n]{1,500}+)>|([^\s()]{1,500}+))(?: \"[^\"\n]{0,200}\")?\)"


def wikilink_targets(text: str) -> list[str]:
    """The distinct titles that `text` links to, without labels and headings."""
    if "[[" not in text:
        return []
    inner = (link for _, link in re.findall(_CODE_OR_LINK, text) if link)
    # In a table, the bar before a label is escaped.
    targets = (re.split(r"\\?\||#", link, maxsplit=1)[0].strip() for link in inner)
    return list(dict.fromkeys(filter(None, targets)))[:MOST_TARGETS]


def link_targets(text: str) -> list[str]:
    """With the notes that Markdown links name, such as `[the plan](Big%20plan.md)`."""
    found = re.findall(_CODE_OR_MARKDOWN_LINK, text) if "](" in text else []
    paths = (unquote((bracketed or bare).partition("#")[0]) for _, bracketed, bare in found)
    local = (path for path in paths if path and not re.match(r"[A-Za-z][\w+.-]*:|//", path))
    return list(dict.fromkeys([*wikilink_targets(text), *local]))[:MOST_TARGETS]

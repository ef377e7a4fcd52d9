"""Cutting a rule file, such as AGENTS.md, into rules that each make sense alone."""

import re
from collections.abc import Iterator
from textwrap import dedent
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_MARKDOWN = MarkdownIt("commonmark").enable("table")
_OUR_GUIDANCE = r"(?s)<!-- memwell:start -->.*?(?:<!-- memwell:end -->|\Z)"
_COMMENT = r"(?ms)^[ \t]*<!--.*?(?:-->|\Z)"
_ITEM_MARK = r"\A\s*(?:[-*+]|\d+[.)])\s+"
# Items of fewer words than this, such as the names of tools, mean little without each other.
_WORDS_OF_A_RULE = 4
_LONGEST_LABEL = 60


class Rule(NamedTuple):
    # The headings above it, the outermost first.
    headings: tuple[str, ...]
    text: str


def rules_in(text: str) -> Iterator[Rule]:
    """A paragraph, an item or a table's row is a rule. Code, and a list of steps, stay with what introduces them."""
    text = re.sub(_COMMENT, "", re.sub(_OUR_GUIDANCE, "", text))
    # Text that was pasted from a page may have a no-break space after a list's or a heading's mark.
    text = re.sub(r"(?m)^([ \t]*[-*+#]{1,6})\xa0", r"\1 ", text)
    lines, trail = text.split("\n"), dict[int, str]()
    # A paragraph that is not given out yet, since what follows may belong to it.
    lead = ""

    def source(node: SyntaxTreeNode) -> str:
        return "\n".join(lines[slice(*node.map)]).rstrip() if node.map else ""

    def rules(*texts: str) -> Iterator[Rule]:
        return (Rule(tuple(trail.values()), one.strip()) for one in texts if re.search(r"\w", one))

    for node in SyntaxTreeNode(_MARKDOWN.parse(text)).children:
        if node.type == "heading":
            yield from rules(lead)
            level, name, lead = int(node.tag[1]), node.children[0].content.strip("*_ "), ""
            trail = {above: trail[above] for above in trail if above < level}
            after = node.next_sibling
            # A heading with nothing under it is the rule itself.
            if len(name.split()) > 2 and (not after or (after.type == "heading" and after.tag <= node.tag)):
                yield from rules(name)
            trail[level] = name
        elif node.type in ("fence", "code_block"):
            lead = f"{lead}\n{source(node)}"
        elif node.type in ("bullet_list", "ordered_list", "table"):
            items = list(_rows(node)) if node.type == "table" else [_item(source(one)) for one in node.children]
            introduction = lead if _introduces(lead) else ""
            if not introduction:
                yield from rules(lead)
            is_terse = 2 * sum(len(item.split()) < _WORDS_OF_A_RULE for item in items) > len(items)
            if node.type != "table" and (is_terse or (introduction and node.type == "ordered_list")):
                yield from rules(f"{introduction}\n{source(node)}")
            else:
                yield from rules(*(f"{introduction} {item}" for item in items))
            lead = ""
        elif _introduces(lead) and len(lead) <= _LONGEST_LABEL:
            lead = f"{lead}\n{source(node)}"
        else:
            yield from rules(lead)
            lead = source(node)
    yield from rules(lead)


def _introduces(text: str) -> bool:
    """Such as "Never do this:", which every item below needs, or a line in bold that stands for a heading."""
    return text.rstrip("*_ ").endswith((":", "：")) or bool(re.fullmatch(r"\*\*[^*\n.!]+\*\*", text))


def _item(text: str) -> str:
    first, _, rest = re.sub(_ITEM_MARK, "", text).partition("\n")
    return f"{first}\n{dedent(rest)}".strip()


def _rows(table: SyntaxTreeNode) -> Iterator[str]:
    lines = (row for part in table.children for row in part.children)
    header, *rows = ([cell.children[0].content for cell in row.children] for row in lines)
    for row in rows:
        yield "; ".join(
            f"{name}: {value}" if name else value for name, value in zip(header, row, strict=False) if value
        )

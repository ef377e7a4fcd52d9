"""Finding what a name stands for in a source file, by indentation and brackets rather than by a parser.

Comments and blank lines are no part of it.
"""

import re
import zlib
from collections.abc import Iterable, Mapping

_HASH_COMMENTS = """.py .pyi .rb .sh .bash .zsh .pl .r .ex .exs .ps1 .yaml .yml .toml .ini .cfg .conf .env .properties
    .tf .mk .cmake .nix .jl"""
_DASH_COMMENTS = (".sql", ".lua", ".hs")
_PROSE = (".md", ".mdx", ".txt", ".rst", ".html", ".xml", ".csv")
_SETTINGS = (".json", ".jsonc", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".conf", ".env", ".properties", ".tf")
# A closing quote is optional, or a long line of escaped ones would be read again for each.
_STRINGS = r'''"""(?s:.*?)"""|\'\'\'(?s:.*?)\'\'\'|"(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n])*+'?'''
# The words that stand before a name where it is defined.
_DEFINING = """def defp defmodule class function func fn fun sub struct enum interface trait impl type module namespace
    object record protocol message service model define table view procedure index"""
_DECLARING = ("const", "let", "var", "val", "static", "final", "export", "readonly", "local", "env", "arg")
# A call follows these, where a definition follows a type.
_CALLING = """return await new throw raise yield else if elif while for in with assert not and or go defer case match
    from import"""
_MOST_PLACES = 50
_LONGEST_LINE = 2_000


class Source:
    def __init__(self, text: str, suffix: str) -> None:
        self._suffix = suffix.lower()
        text = text.replace("\r\n", "\n")
        # `_lines` lacks the comments. `_shapes` also lacks what strings hold, so that its brackets can be counted.
        code: list[str] = []
        shapes: list[str] = []
        end = 0
        for found in re.finditer(_comments_and_strings(self._suffix), text):
            breaks = found[0].count("\n")
            code += text[end : found.start()], "\n" * breaks if found["comment"] else found[0]
            shapes += text[end : found.start()], "\n" * breaks if found["comment"] else "(" + "\n" * breaks + ")"
            end = found.end()
        self._text = "".join([*code, text[end:]])
        self._lines = self._text.split("\n")
        self._shapes = "".join([*shapes, text[end:]]).split("\n")

    def known(self, names: Mapping[str, bool]) -> list[str]:
        """Those of a note's names that are here. One that is not plainly code has to be defined here."""
        known = []
        for name, is_code in names.items():
            parts = name.split(".")
            # `Cart.total` is that method if there is one, and otherwise whichever of the two is here.
            for spelling in dict.fromkeys([name, ".".join(parts[-2:]), parts[-1], parts[0]]):
                is_wide = is_code or len(parts) > 1 or not spelling.islower()
                if self._definitions(spelling, is_wide=is_wide) or (is_code and self._places(spelling)):
                    known.append(spelling)
                    break
        return list(dict.fromkeys(known))

    def checksum(self, names: Iterable[str]) -> str:
        """Of the definitions of `names`. A name that is only used here stands for the statements that use it."""
        total = 0
        for name in names:
            blocks = self._definitions(name, is_wide=False) or self._definitions(name, is_wide=True)
            for block in blocks or [self._block(place) for place in self._places(name)]:
                margin = _indent(self._lines[block.start])
                lines = (line[min(margin, _indent(line)) :].rstrip() for line in self._lines[block.start : block.stop])
                # A key gains a comma when another is added after it.
                total = zlib.crc32("\n".join(filter(None, lines)).removesuffix(",").encode(), total)
            total = zlib.crc32(b"\0", total)
        return f"{total:08x}"

    def _places(self, name: str) -> list[int]:
        """The lines that hold `name` as a whole word."""
        if name not in self._text:
            return []
        return [place for place, line in enumerate(self._lines) if name in line and _around(line, name)]

    def _definitions(self, name: str, *, is_wide: bool) -> list[range]:
        """With `is_wide`, a field or a local variable counts too."""
        if self._suffix in _PROSE:
            return []
        places = [place for place in self._places(name) if self._defines(place, name, is_wide)]
        blocks = [self._block(place) for place in places[:_MOST_PLACES]]
        outer, _, inner = name.rpartition(".")
        if outer and not blocks:
            owners = self._definitions(outer, is_wide=True)
            members = self._definitions(inner, is_wide=False) or self._definitions(inner, is_wide=True)
            return [member for member in members if any(member.start in owner for owner in owners)]
        return blocks

    def _defines(self, place: int, name: str, is_wide: bool) -> bool:
        line = self._lines[place][:_LONGEST_LINE]
        before, after = _around(line, name) or ("?", "")
        is_key = before.strip(" \t\"'$-") == "" and _is_assignment(after.lstrip("\"'?"))
        if self._suffix in _SETTINGS:
            is_section = before.startswith("[") and after.startswith("]")
            return is_key or is_section or (before.strip() == "export" and _is_assignment(after))
        if not _around(self._shapes[place], name) and not (is_key and is_wide):
            return False
        words = before.lower().replace("*", " ").replace("#", " ").replace("self.", " ").split()
        words = [word for word in words if word not in ("if", "not", "exists", "mut")] if "create" in words else words
        if words and words[-1] in _DEFINING.split() and before[-1] in " \t*." and "import" not in words:
            return True
        if words[:1] == ["func"] and before.endswith(") "):
            return True  # a method in Go
        if after.lstrip().startswith(("(", "<")) and self._opens_body(place, before, words):
            return True
        is_declared = _is_signature(before) and any(word in _DECLARING for word in words[-3:])
        is_typed = _is_signature(before) and bool(words) and after.lstrip().startswith(("= ", "["))
        is_set = is_key or ((is_declared or is_typed) and words[0] not in _CALLING.split() and "=" in after)
        return is_set and (is_wide or _indent(line) == 0 or "=>" in after)

    def _opens_body(self, place: int, before: str, words: list[str]) -> bool:
        """Whether this is a function of a language that has no word for one, such as C, Java or the shell."""
        if (
            self._suffix in (".py", ".pyi")
            or not _is_signature(before)
            or any(word in _CALLING.split() for word in words)
        ):
            return False
        block = self._block(place)
        depth = 0
        for sign in "".join(self._shapes[place : block.stop]):
            depth += (sign == "(") - (sign == ")")
            if depth == 0 and sign in "{;=":
                return sign == "{" or (sign == "=" and bool(words))
        return False

    def _block(self, place: int) -> range:
        """The statement that begins on this line, with its decorators and its body."""
        lines, start, end = self._lines, place, place + 1
        margin, first = _indent(lines[place]), lines[place].strip()
        while start and lines[start - 1].lstrip().startswith(("@", "#[")) and _indent(lines[start - 1]) == margin:
            start -= 1
        is_section = first.startswith("[") and self._suffix in _SETTINGS
        depth = _depth(self._shapes[place])
        for later in range(place + 1, len(lines)):
            if not (line := lines[later].strip()):
                continue
            is_level = _indent(lines[later]) == margin
            continues = is_level and (
                (line.startswith(("{", "where")) and not self._shapes[end - 1].rstrip().endswith((";", "}")))
                or (line.startswith("- ") and first.endswith(":") and not first.startswith("- "))
                or (is_section and not line.startswith("["))
            )
            if depth <= 0 and _indent(lines[later]) <= margin and not continues:
                break
            depth += _depth(self._shapes[later])
            end = later + 1
        return range(start, end)


def _comments_and_strings(suffix: str) -> str:
    if suffix in _PROSE:
        return r"(?P<comment><!--(?s:.*?)(?:-->|\Z))"
    if not suffix or suffix in _HASH_COMMENTS.split():
        comment = r"(?<!\S)#.*" if suffix != ".py" else "#.*"
        return rf"(?P<comment>{comment})|{_STRINGS}"
    line_comment = "--.*" if suffix in _DASH_COMMENTS else "(?<!:)//.*"
    # In Rust, a single quote also begins a lifetime.
    strings = r""""(?s:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])'""" if suffix == ".rs" else rf"{_STRINGS}|`[^`]*+`"
    return rf"(?P<comment>{line_comment}|/\*(?s:.*?)(?:\*/|\Z))|{strings}"


def _around(line: str, name: str) -> tuple[str, str] | None:
    """What stands before and after the first `name` that is a whole word."""
    place = line.find(name)
    while place >= 0:
        end = place + len(name)
        if not any(sign.isalnum() or sign == "_" for sign in line[place - 1 : place] + line[end : end + 1]):
            return line[:place], line[end:]
        place = line.find(name, end)
    return None


def _is_assignment(after: str) -> bool:
    after = after.lstrip()
    return after.startswith(("=", ":", "?=", "+=")) and not after.startswith(("==", "::"))


def _is_signature(before: str) -> bool:
    """Whether this can be the modifiers and the type before a name."""
    return all(sign.isalnum() or sign in " \t_*&<>[],:?@$" for sign in before) and not before.endswith("->")


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _depth(shape: str) -> int:
    return sum(map(shape.count, "([{")) - sum(map(shape.count, ")]}"))

"""The single commands of a shell line, for matching against patterns."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

_LONGEST = 20_000
# Of wrappers, assignments or options, before the words that say what a command does.
_MOST_LEADING = 10
# Here-documents, comments and quoted text are matched as well, so that what they hold splits nothing.
_PIECES = (
    r"""(?ms)(?<!<)<<-?[ \t]*+['"]?(?P<end>[A-Za-z_]\w*+)['"]?(?P<rest>[^\n]*+).*?(?:^[ \t]*+(?P=end)$|\Z)"""
    r"""|(?P<quoted>'[^']*+'|"(?:\\.|[^"\\])*+"|\\.)|(?<!\S)#[^\n]*+|[;&|\n()`]|\$\("""
)
_WRAPPERS = ("sudo", "env", "time", "command", "nohup", "exec")
_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")
# They stand for the end of a command, and for a space that ends no word.
_END, _SPACE = "\0", "\1"


def commands_in(line: str) -> list[str]:
    """Each command of a pipeline or list, as it is written and without what only leads up to it."""
    marked = re.sub(_PIECES, _marked, line[:_LONGEST].replace("\r\n", "\n").replace("\\\n", " "))
    commands: list[str] = []
    for words in map(str.split, marked.split(_END)):
        for _ in range(min(len(words), _MOST_LEADING)):
            commands += (" ".join(spelling).replace(_SPACE, " ") for spelling in _spellings(words))
            name, is_assigned = words[0].partition("=")[:2]
            if not (words[0] in _WRAPPERS + _KEYWORDS or (is_assigned and name.isidentifier())):
                break
            words = words[1:]
    return commands


def _spellings(words: list[str]) -> Iterator[list[str]]:
    """As written, without the program's folder, and without the options before a subcommand (`git -C api push`)."""
    yield words
    program = words[0].rpartition("/")[2]
    if program != words[0]:
        yield [program, *words[1:]]
    # Whether an option takes the next word as its value is not known, so both readings count.
    for place in range(1, min(len(words), _MOST_LEADING)):
        if words[place].startswith("-"):
            continue
        if place > 1:
            yield [program, *words[place:]]
        if place == 1 or not words[place - 1].startswith("-") or "=" in words[place - 1]:
            return


def _marked(piece: re.Match[str]) -> str:
    if piece["quoted"]:
        return _SPACE.join(piece["quoted"].split())
    if piece["end"]:
        return "".join(_END if sign in ";&|()" else sign for sign in piece["rest"])
    return _END


def is_triggered(pattern: str, commands: list[str]) -> bool:
    """A pattern without a wildcard also matches its command with more arguments."""
    pattern = " ".join(pattern.split())
    # Compiling a pattern takes far longer than ruling it out.
    pieces = [] if "[" in pattern else pattern.replace("?", "*").split("*")
    likely = (command for command in commands if all(piece in command for piece in pieces))
    return any(command.startswith(f"{pattern} ") or fnmatchcase(command, pattern) for command in likely)

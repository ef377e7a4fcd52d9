"""The single commands of a shell line, for matching against patterns."""

import re
from fnmatch import fnmatchcase

_LONGEST = 20_000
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
    commands = []
    for words in map(str.split, marked.split(_END)):
        for _ in range(min(len(words), 10)):
            commands.append(" ".join(words).replace(_SPACE, " "))
            name, is_assigned = words[0].partition("=")[:2]
            if not (words[0] in _WRAPPERS + _KEYWORDS or (is_assigned and name.isidentifier())):
                break
            words = words[1:]
    return commands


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

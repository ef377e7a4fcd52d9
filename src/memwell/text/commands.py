"""The single commands of a shell line, for matching against patterns."""

import re
from fnmatch import fnmatchcase

_LONGEST = 20_000
# Quoted text and here-documents are matched as well, so that what they hold splits nothing.
_PIECES = r"""(?ms)<<-?\s*['"]?(\w+)['"]?.*?(?:^\s*\1$|\Z)|'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|([;&|\n()`]|\$\()"""
_WRAPPERS = ("sudo", "env", "time", "command", "nohup", "exec", "then", "do", "else", "if", "{", "!")


def commands_in(line: str) -> list[str]:
    """Each command of a pipeline or list, as it is written and without what only leads up to it."""
    line = line[:_LONGEST].replace("\\\n", " ")
    marked = re.sub(_PIECES, lambda piece: "\0" if piece[2] else "" if piece[1] else piece[0], line)
    commands = []
    for words in map(str.split, marked.split("\0")):
        for _ in range(min(len(words), 10)):
            commands.append(" ".join(words))
            if not (words[0] in _WRAPPERS or re.match(r"\w+=", words[0])):
                break
            words = words[1:]
    return commands


def is_triggered(pattern: str, commands: list[str]) -> bool:
    """A pattern without a wildcard also matches its command with more arguments."""
    pattern = " ".join(pattern.split())
    # Compiling a pattern takes far longer than ruling it out.
    pieces = [] if "[" in pattern else pattern.replace("?", "*").split("*")
    likely = (command for command in commands if all(piece in command for piece in pieces))
    return any(command.startswith(f"{pattern} ") or fnmatchcase(command, pattern) for command in likely)

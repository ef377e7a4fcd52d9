"""Taking a shell line apart into the steps that it runs. Nothing is expanded, and nothing is run."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

_LONGEST = 20_000
# Of wrappers, assignments or options, before the words that say what a command does.
MOST_LEADING = 10
# Of lines within lines, as in `bash -c`.
_DEEPEST = 3
# Here-documents, comments and quoted text are matched as well, so that what they hold splits nothing.
_PIECES = (
    r"""(?ms)(?<!<)<<-?[ \t]*+['"]?(?P<end>[A-Za-z_]\w*+)['"]?(?P<rest>[^\n]*+).*?(?:^[ \t]*+(?P=end)$|\Z)"""
    r"""|(?P<quoted>'[^']*+'|"(?:\\.|[^"\\])*+"|\\.)|(?<!\S)#[^\n]*+"""
    r"""|(?P<redirection>(?:(?<!\S)\d|&)?>>?[|&]?|<<<|<)|[;&|\n()`]|\$\("""
)
# They stand for the end of a command, a space that ends no word, the end of a word without one, and a redirection.
_END, _SPACE, _JOINT, _REDIRECTION = "\0", "\1", "\2", "\3"

_KEYWORDS = ("if", "then", "elif", "else", "while", "until", "do", "{", "!")
# What runs the command that follows it, each with those of its options that take a value.
_WRAPPERS = {
    "sudo": "-u -g -h -p -C -D --user --group",
    "doas": "-u",
    "env": "-u --unset",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "nice": "-n",
    "ionice": "-c -n",
    "watch": "-n",
    "xargs": "-I -n -P -L -d -a",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    **dict.fromkeys(["command", "nohup", "setsid", "caffeinate", "cross-env"], ""),
}
_UV = "--with --from --python -p --project --directory --package --group --extra --env-file"
# The same for what runs a project's tools.
RUNNERS = {
    **dict.fromkeys(["npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx"], "-p --package -w"),
    **dict.fromkeys(["uvx", "uv run", "uv tool run"], _UV),
    **dict.fromkeys(["poetry run", "pipenv run", "pdm run", "hatch run", "pipx run", "bundle exec"], "--spec"),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], "-n -p --name --prefix"),
}
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd")
# The same for what runs the script that follows it.
INTERPRETERS = {
    **dict.fromkeys(_SHELLS, "-o -O -euo -eo -euxo -ExecutionPolicy"),
    **dict.fromkeys(["source", ".", "ruby", "perl", "php"], ""),
    **dict.fromkeys(["node", "tsx", "ts-node"], "-r --require --import"),
    "python": "-W -X",
}
_CHANGING_FOLDER = ("cd", "pushd", "chdir", "set-location", "sl", "push-location")


class Call(NamedTuple):
    """A program with its arguments."""

    # With their quotes and redirections.
    written: list[str]
    # Without them.
    words: list[str]
    # Whether an interpreter was given the first word, which is then a file even without a slash.
    is_script: bool = False


class Step(NamedTuple):
    """One command of a pipeline or list."""

    # The whole command, and then each that the one before it runs: `sudo sh a`, `sh a`, `a`.
    calls: list[Call]
    # Each operator, with its file.
    redirections: list[tuple[str, str]]
    # Where it runs, with forward slashes.
    folder: str


def steps_in(line: str, folder: str = "", depth: int = 0) -> Iterator[Step]:
    """`folder` is where the line begins to run."""
    line = line[:_LONGEST].replace("\r\n", "\n").replace("\\\n", " ")
    for mark in (_END, _SPACE, _JOINT, _REDIRECTION):
        line = line.replace(mark, " ")
    outer_folders = []
    for command in re.sub(_PIECES, _marked, line).split(_END):
        if command == "(":
            outer_folders.append(folder)
        elif command == ")":
            folder = outer_folders.pop() if outer_folders else folder
        elif command.strip():
            step = _step(command, folder)
            yield step
            for inner in _inner_lines(step) if depth < _DEEPEST else ():
                yield from steps_in(inner, folder, depth + 1)
            words = step.calls[-1].words
            if len(words) > 1 and words[0].lower() in _CHANGING_FOLDER:
                folder = joined(folder, words[-1])


def joined(folder: str, path: str) -> str:
    path = path.replace("\\", "/").replace("${PWD}", folder or ".").replace("$PWD", folder or ".")
    is_absolute = path.startswith("~") or path[1:3] == ":/"
    return posixpath.normpath(path if is_absolute else posixpath.join(folder, path))


def program_of(word: str) -> str:
    """`python` for `.venv/bin/python3.12` and for `python.exe`."""
    name = word.rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd")
    return {"python": "python", "py": "python", "pip": "pip"}.get(name.rstrip("0123456789."), name)


def _marked(piece: re.Match[str]) -> str:
    if piece["quoted"]:
        # Within `bash -c`, a line break ends a command.
        return _SPACE.join(piece["quoted"].replace("\n", " ; ").split(" ")).replace("\t", _SPACE)
    if piece["end"]:
        return re.sub(_PIECES, _marked, piece["rest"].replace("<<", " "))
    if piece["redirection"]:
        return f"{_JOINT}{_REDIRECTION}{piece[0]}{_JOINT}"
    return f"{_END}{piece[0][-1]}{_END}" if piece[0] in ("(", ")", "$(") else _END


def _step(command: str, folder: str) -> Step:
    words, redirections = [], []
    tokens = iter(command.replace(_JOINT, " ").split())
    for token in tokens:
        if token.startswith(_REDIRECTION):
            redirections.append((token[1:], _unquoted(next(tokens, ""))))
        else:
            words.append(token)
    written = command.replace(_JOINT, "").replace(_REDIRECTION, "").split()
    calls = [Call([" ".join(word.replace(_SPACE, " ").split()) for word in written], list(map(_unquoted, words)))]
    while len(calls) < MOST_LEADING and (inner := _inner_call(calls[-1])):
        calls.append(inner)
    return Step(calls, redirections, folder)


def _unquoted(word: str) -> str:
    word = word.replace(_SPACE, " ")
    if len(word) > 1 and word[0] == word[-1] == "'":
        return word[1:-1]
    if len(word) > 1 and word[0] == word[-1] == '"':
        return word[1:-1].replace('\\"', '"')
    for sign in " ()[]$&":
        word = word.replace(f"\\{sign}", sign)
    # A backslash that is left separates the folders of a Windows path, unless it only bypasses an alias.
    return word.replace('"', "").replace("'", "").removeprefix("\\").replace("\\", "/")


def _inner_call(call: Call) -> Call | None:
    """The command that this one only leads up to."""
    words = call.words
    if len(words) < 2:
        return None
    name, is_assigned, _ = words[0].partition("=")
    if words[0] in _KEYWORDS or (is_assigned and name.isidentifier()):
        return _from(call, 1)
    program = program_of(words[0])
    for length in (1, 2, 3):
        launcher = " ".join([program, *words[1:length]])
        with_value = _WRAPPERS.get(launcher, RUNNERS.get(launcher, INTERPRETERS.get(launcher)))
        if with_value is not None:
            break
    else:
        return None
    place = length
    while place < len(words) and words[place].startswith("-"):
        place += 2 if words[place] in with_value.split() else 1
    options = words[length:place]
    place += program == "timeout"
    only_looks = {"command": ("-v", "-V"), "sudo": ("-l",), "node": ("--check",)}.get(program, ())
    if launcher in INTERPRETERS:
        only_looks += ("-n", "-c") if program in _SHELLS else ("-c", "-e", "-p")
    if place >= len(words) or any(option in only_looks for option in options) or _line_option(words):
        return None
    return _from(call, place)._replace(is_script=launcher in INTERPRETERS and "-m" not in options)


def _from(call: Call, place: int) -> Call:
    return Call(call.written[place:], call.words[place:])


def _line_option(words: list[str]) -> int:
    """The place of a shell's `-c`, or 0."""
    for place, word in enumerate(words[:MOST_LEADING] if words and program_of(words[0]) in _SHELLS else []):
        is_short = word.startswith("-") and word.endswith("c") and len(word) <= 5 and word[1] != "-"
        if is_short or word.lower() in ("-command", "/c"):
            return place
        if place and "/" in word:
            break
    return 0


def _inner_lines(step: Step) -> Iterator[str]:
    words = step.calls[-1].words
    if place := _line_option(words):
        yield " ".join(words[place + 1 :])
    elif words[:1] == ["eval"]:
        yield " ".join(words[1:])
    for word in step.calls[0].written:
        # The text of a here-document, as in a commit message, is not run.
        if '"' in word and "$(" in word and "<<" not in word and not word.startswith("'"):
            yield from (rest.partition(")")[0] for rest in word.replace("\\$", "").split("$(")[1:])

"""The files that a shell command reads or changes, as far as its words tell."""

from collections.abc import Iterator
from typing import Literal

from memwell.text.shell import Step, joined, program_of

# To remove a folder, or to move it, changes every file in it.
Use = Literal["read", "edit", "remove"]

_READERS = """cat tac nl head tail less more bat wc cut sort uniq diff cmp xxd od hexdump strings column
    type gc get-content import-csv"""
_WRITERS = """tee touch truncate patch sponge vi vim nvim nano
    set-content add-content ac clear-content clc out-file tee-object new-item ni export-csv"""
_REMOVERS = "rm unlink shred rmdir remove-item ri del erase rd"
_MOVERS = "mv move-item mi move rename-item ren rni"
_COPIERS = "cp install rsync ln copy-item cpi copy"
# Their first argument is a pattern or a program, unless an option gives that.
_SEARCHERS = "grep egrep fgrep rg ag ack select-string sls findstr sed gsed awk gawk perl jq yq"
_GIVING_PATTERN = ("-e", "-f", "--regexp", "--expression", "--file", "-pattern")
# The options whose value is no file to look at. PowerShell's are in lower case.
_WITH_VALUE = ("-value", "-encoding", "-inputobject", "-itemtype", "-totalcount", "-tail", "-filter", "-context")
_OF_SEARCHERS = ("-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--include", "--exclude", "--exclude-dir")
_GIT: dict[str, Use] = {
    **dict.fromkeys(["diff", "show", "blame", "log"], "read"),
    **dict.fromkeys(["rm", "mv"], "remove"),
    **dict.fromkeys(["restore", "checkout"], "edit"),
}
_TALKERS = "echo printf write-host write-output ls cd which man stat file test ["


def files_in(step: Step) -> Iterator[tuple[str, Use]]:
    """Each path or glob, from the step's folder. A word that is no file's name may be among them."""
    used: list[tuple[str, Use]] = [
        (path, "read" if operator == "<" else "edit")
        for operator, path in step.redirections
        if operator != "<<<" and not operator.endswith("&")
    ]
    # Perl's own call names the files that it edits, where the innermost call is its script.
    call = next((call for call in step.calls if call.words[:1] == ["perl"]), step.calls[-1])
    if call.words:
        used += _arguments(program_of(call.words[0]).lower(), call.words[1:])
    return ((joined(step.folder, path), use) for path, use in used if path)


def only_looks(step: Step) -> bool:
    """Whether the step does no more than print or read."""
    words = step.calls[-1].words
    is_known = not words or program_of(words[0]).lower() in f"{_TALKERS} {_READERS} {_SEARCHERS}".split()
    return is_known and all(use == "read" or path == "/dev/null" for path, use in files_in(step))


def _arguments(program: str, words: list[str]) -> list[tuple[str, Use]]:
    if program == "git":
        return _of_git(words)
    if program == "dd":
        return [(word[3:], "read" if word[0] == "i" else "edit") for word in words if word.startswith(("if=", "of="))]
    if program in _SEARCHERS.split():
        return _of_searcher(program, words)
    paths = _operands(words, _WITH_VALUE)
    if program in _READERS.split():
        return [(path, "read") for path in paths]
    if program in _WRITERS.split():
        # What follows the path of a PowerShell command is the text to write.
        return [(path, "edit") for path in (paths[:1] if "-" in program else paths)]
    if program in _REMOVERS.split():
        return [(path, "remove") for path in paths]
    if len(paths) > 1 and program in f"{_MOVERS} {_COPIERS}".split():
        *sources, target = paths
        use: Use = "remove" if program in _MOVERS.split() else "read"
        # The target may be a folder.
        targets = [target, *(f"{target}/{source.rstrip('/').rpartition('/')[2]}" for source in sources)]
        return [*((source, use) for source in sources), *((target, "edit") for target in targets)]
    return []


def _of_searcher(program: str, words: list[str]) -> list[tuple[str, Use]]:
    # Short options may be run together, as in `perl -pi -e` and `sed -ne`.
    short = [word.partition(".")[0] for word in words if word.startswith("-") and not word.startswith("--")]
    giving = [word for word in words if word.lower().partition("=")[0] in _GIVING_PATTERN and word not in ("-E", "-F")]
    giving = [] if program in ("jq", "yq") else giving
    paths = _operands(words, (*_WITH_VALUE, *_OF_SEARCHERS, *giving))
    edits = program in ("sed", "gsed", "perl", "yq") and any("i" in word and len(word) < 7 for word in short)
    edits = edits or any(word.startswith(("--in-place", "--inplace")) or word == "inplace" for word in words)
    return [(path, "edit" if edits else "read") for path in (paths if giving else paths[1:])]


def _of_git(words: list[str]) -> list[tuple[str, Use]]:
    folder = words[words.index("-C") + 1] if "-C" in words[:-1] else ""
    command, *paths = _operands(words, ("-C", "-c", "-b", "-B")) or [""]
    if command not in _GIT:
        return []
    if command == "checkout" and "--" not in words:
        # Without the dashes, a bare word is more likely a branch than a folder.
        paths = [path for path in paths if "." in path]
    uses: list[Use] = [_GIT[command]] * len(paths)
    if command == "mv" and uses:
        uses[-1] = "edit"
    # `git show main:api/pay.py` names a file too.
    return [(joined(folder, path.rpartition(":")[2]), use) for path, use in zip(paths, uses, strict=True)]


def _operands(words: list[str], with_value: tuple[str, ...]) -> list[str]:
    """The words that are neither options nor their values. An empty one is the suffix of BSD's `sed -i ''`."""
    operands, rest = [], iter(words)
    for word in rest:
        if "=" not in word and (word in with_value or (len(word) > 2 and word.lower() in with_value)):
            next(rest, "")
        elif word and not word.startswith("-"):
            operands.append(word)
    return operands

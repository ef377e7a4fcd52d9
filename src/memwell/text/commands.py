"""The single commands of a shell line in all their spellings, for matching against patterns."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatchcase

from memwell.text.shell import INTERPRETERS, MOST_LEADING, RUNNERS, Call, Step, joined, program_of, steps_in

_PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_NPM_SHORTHANDS = ("test", "start", "stop", "restart")
_MOST_SCRIPTS = 20
_LAUNCHERS = frozenset(launcher.split()[0] for launcher in (*RUNNERS, *INTERPRETERS))

# Gives the `scripts` of the package.json that holds in a folder, and the folder in which they run.
ScriptsIn = Callable[[str], tuple[Mapping[str, object], str]]


def commands_in(line: str) -> list[str]:
    """Each command of a pipeline or list, as it is written and without what only leads up to it."""
    return spellings_of(steps_in(line))


def spellings_of(steps: Iterable[Step], root: str = "") -> list[str]:
    """A program within `root` is also spelled by its path from there."""
    found = (words for step in steps for call in step.calls for words in _spellings(call, step.folder, root))
    return list(dict.fromkeys(" ".join(words) for words in found))


def with_package_scripts(steps: Iterable[Step], scripts_in: ScriptsIn) -> list[Step]:
    """The steps, and those of the package scripts that they run."""
    found = list(steps)
    expanded: set[tuple[str, str]] = set()
    for step in found:
        for _, name, *_ in _script_calls(step.calls[-1].words):
            scripts, folder = scripts_in(step.folder)
            if name in scripts and (folder, name) not in expanded and len(expanded) < _MOST_SCRIPTS:
                expanded.add((folder, name))
                lines = (scripts.get(f"{when}{name}") for when in ("pre", "", "post"))
                found += (inner for line in lines if isinstance(line, str) for inner in steps_in(line, folder))
    return found


def _spellings(call: Call, folder: str, root: str) -> Iterator[list[str]]:
    yield call.written
    if not call.words:
        return
    first, *arguments = call.words
    program = program_of(first)
    # `npx prisma@latest` runs `prisma`.
    names = [first, first.rpartition("/")[2], program, program.partition("@")[0] or program]
    if "/" in first or call.is_script:
        names += _paths(first.replace("\\", "/"), folder, root)
    elif "." in first:
        names += _paths(f"{first.replace('.', '/')}.py", folder, root)  # as in `python -m scripts.publish`
    for name in dict.fromkeys(names):
        yield [name, *arguments]
        yield [name, *call.written[1:]]
    for rest in _after_options(arguments) if program not in INTERPRETERS else ():
        yield [program, *rest]
    for manager, *script in _script_calls(call.words):
        yield [manager, "run", *script]
        if manager != "npm" or script[0] in _NPM_SHORTHANDS:
            yield [manager, *script]
        if manager != "npm" or "run" in arguments:
            yield script


def _paths(path: str, folder: str, root: str) -> list[str]:
    whole = joined(folder, path)
    paths = [joined("", path), whole]
    if root and whole.startswith(f"{root}/") and "$" not in whole:
        return [*paths, whole.removeprefix(f"{root}/")]
    # Behind a variable or a link, it is not known where the project begins.
    parts = whole.split("/")[-MOST_LEADING:]
    return paths + ["/".join(parts[place:]) for place in range(len(parts))]


def _after_options(arguments: list[str]) -> Iterator[list[str]]:
    """The arguments from the subcommand on, as `push` in `git -C api push`."""
    # Whether an option takes the next word as its value is not known, so both readings count.
    for place, word in enumerate(arguments[:MOST_LEADING]):
        if not word.startswith("-"):
            yield arguments[place:]
            if place == 0 or not arguments[place - 1].startswith("-") or "=" in arguments[place - 1]:
                return


def _script_calls(words: list[str]) -> Iterator[list[str]]:
    """The package manager, and then the script that it may be running, with its arguments."""
    manager = program_of(words[0]) if words else ""
    for rest in _after_options(words[1:]) if manager in _PACKAGE_MANAGERS else ():
        if rest[0] in ("run", "run-script"):
            yield from ([manager, *script] for script in _after_options(rest[1:]))
        elif manager != "npm" or rest[0] in _NPM_SHORTHANDS:
            yield [manager, *rest]


def is_triggered(pattern: str, commands: list[str]) -> bool:
    """A pattern without a wildcard also matches its command with more arguments."""
    pattern = " ".join(pattern.split())
    return _matches(pattern, commands) or ((plain := _plain(pattern)) != pattern and _matches(plain, commands))


def _plain(pattern: str) -> str:
    """`manage.py migrate*` for `python ./manage.py migrate*`, so that a pattern too may be spelled in any way."""
    plain = pattern
    if program_of(pattern.partition(" ")[0]) in _LAUNCHERS:
        steps = list(steps_in(pattern))
        plain = " ".join(steps[0].calls[-1].written) if len(steps) == 1 else pattern
    plain = plain.removeprefix("./")
    # What is left of `npx *` would match everything.
    return plain if plain[:1].isalnum() or plain.startswith(".") else pattern


def _matches(pattern: str, commands: list[str]) -> bool:
    # Compiling a pattern takes far longer than ruling it out.
    pieces = [] if "[" in pattern else pattern.replace("?", "*").split("*")
    likely = (command for command in commands if all(piece in command for piece in pieces))
    if len(pieces) == 2 and pattern.endswith("*"):
        return any(command.startswith(pieces[0]) for command in likely)
    return any(command.startswith(f"{pattern} ") or fnmatchcase(command, pattern) for command in likely)

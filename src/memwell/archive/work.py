"""What a shell line of a past session was for, and whether two lines do the same work."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from memwell.text.shell import Step, program_of, steps_in

_LONGEST = 2_000
_LOOKING = (
    r"(?:ls|ll|cat|bat|head|tail|less|[ef]?grep|rg|ag|find(?!.* -(?:delete|exec rm))|fd|tree|pwd|cd|pushd|popd|echo"
    r"|printf|wc|sort|uniq|cut|tr|awk|jq|nl|diff|stat|file|which|type|whereis|command|whoami|id|env|printenv|ps|pgrep"
    r"|lsof|ss|netstat|df|du|free|date|uname|sleep|true|false|test|\[|tee|man|ping|dig|set|done|fi|for|pg_isready"
    r"|journalctl|get-\w+|select-string|sed(?!.* -i)|curl(?!.* -(?:o|O|X) )|(?:python|node|ruby) -[ce]?"
    r"|git (?:status|diff|log|show|blame|grep|ls-\w+|rev-parse|reflog|stash list|(?:branch|remote)(?: -[avr]+)*$)"
    r"|\S+ (?:show\w*|status|system df|config (?:get|list|view|current)[\w-]*)|pkg-config"
    r"|gh \w+ (?:view|list|status|checks|diff)"
    r"|(?:npm|pnpm|yarn|pip|uv pip|brew|cargo|go|docker|docker[ -]compose|kubectl|systemctl|alembic)"
    r" (?:ls|list|show|view|info|why|freeze|outdated|tree|env|doc|ps|logs|images|inspect|get(?= [a-z]+\b(?!\.))"
    r"|describe|status|version|current|heads|history|search)"
    r"|(?:psql|mysql|sqlite3) .*(?:-[ce]|\.db) (?:select|show|[/.]?\w{1,6}$|[/\\]?d[tinuf]?\+?))(?: |$)"
    r"|.* --(?:help|version|dry-run|collect-only|list|get)\b|\S+ -(?:v|V|h|version)$(?<!pytest -v)"
)
# These change nothing that an error could depend on.
_CHECKING = (
    r"(?:pytest|unittest|jest|vitest|mocha|rspec|tsc|mypy|pyright|flake8|pylint|(?:eslint|ruff check)(?!.* --fix)"
    r"|(?:prettier|black|ruff|cargo fmt) .*--check"
    r"|git (?:add|commit|push)|(?:npm|pnpm|yarn|bun|cargo|go|make|gradlew?|mvnw?|dotnet)"
    r" (?:test|lint|check|typecheck|vet|clippy))(?: |$)"
)
_PREPARING = r"(?:export|unset|mkdir|git add|nvm|activate)(?: |$)"
# They change what is printed or how much is tried, and cure nothing.
_COSMETIC = (
    r"-(?:[vqxs]+|j\d*)$|--(?:verbose|quiet|silent|tb|no-header|colou?r|no-color|reporter|stacktrace|info|nocapture|$)"
)
# A run with one of these may pass because it leaves out what failed.
_EVADING = r"--(?:deselect|ignore|exclude|skip|no-verify|passWithNoTests|testPathIgnore)\b|-DskipTests|not "
_UNKNOWN = r"(?i)missing|unknown|unrecognized|invalid choice|no (?:such|rule|match)|not (?:found|find|exist|a |match)"
_WITH_MESSAGE = ("-m", "-am", "--message")


class Task(NamedTuple):
    """One program of a line."""

    program: str
    arguments: tuple[str, ...]
    options: frozenset[str]
    folder: str
    # All of it that could make a difference, with variables and launchers.
    spelling: tuple[str, ...]

    @property
    def text(self) -> str:
        return " ".join([self.program, *self.arguments, *self.options])


@lru_cache(maxsize=512)
def tasks_in(line: str) -> tuple[Task, ...]:
    """Without those that only look around."""
    return tuple(_task(step) for step in steps_in(line[:_LONGEST]) if step.calls[-1].words and not _only_looks(step))


def changes_something(line: str) -> bool:
    return any(not re.match(_CHECKING, task.text) for task in tasks_in(line))


def hides_failure(line: str) -> bool:
    """Whether it ends well whatever its work does, as `make | tail` and `make; echo done` do."""
    bare = re.sub(r"'[^']*'|\"[^\"]*\"", "", line[:_LONGEST]).strip()
    ending = re.search(r"(?:\||;|\n)([^|;\n]*)$", bare)
    return bare.endswith("&") or bool(ending and "pipefail" not in bare and not tasks_in(ending[1]))


def is_respelled(failed: str, passed: str, output: str) -> bool:
    """Whether the second line adds something that matters, or drops something that the error names."""
    before = {word for task in tasks_in(failed) for word in task.spelling}
    after = {word for task in tasks_in(passed) for word in task.spelling}
    return bool(after - before) or any(word.lstrip("-") in output for word in before - after)


def does_work_of(passed: str, failed: str, output: str) -> bool:
    """Whether the success of one line shows that the other's error, which is in `output`, is gone."""
    if passed == failed:
        return True
    tasks = tasks_in(failed)
    needed = [task for task in tasks if not re.match(_PREPARING, task.text)] or tasks
    is_done = all(any(_covers(new, old, output) for new in tasks_in(passed)) for old in needed)
    evades = set(re.findall(_EVADING, passed)) - set(re.findall(_EVADING, failed))
    return bool(needed) and is_done and not evades and not hides_failure(passed)


def _only_looks(step: Step) -> bool:
    first, *rest = step.calls[-1].words
    writes = any(
        ">" in sign and "&" not in sign and not to.startswith(("/dev/", "/tmp/")) for sign, to in step.redirections
    )
    if writes and first in ("echo", "printf", "cat"):
        return False
    return bool(re.match(_LOOKING, " ".join([program_of(first), *rest]), re.IGNORECASE))


def _task(step: Step) -> Task:
    first, *rest = _meaningful(step.calls[-1].words) or step.calls[-1].words
    program = program_of(first)
    arguments = [word.removeprefix("./").rstrip("/") for word in rest if not word.startswith("-")]
    if program in ("npm", "pnpm", "yarn", "bun"):
        arguments = [{"i": "install", "t": "test"}.get(word, word) for word in arguments if word != "run"]
    if program == "docker-compose":
        program, arguments = "docker", ["compose", *arguments]
    options = frozenset(word for word in rest if word.startswith("-"))
    whole = _meaningful(step.calls[0].words)
    # A check of other files is another choice of work, and no correction.
    is_check = re.match(_CHECKING, " ".join([program, *arguments])) and program != "git"
    spelling = [*whole[: len(whole) - len(rest)], *(options - {"-k", "-t", "-run"})] if is_check else whole
    return Task(program, tuple(arguments), options, step.folder, tuple(spelling))


def _meaningful(words: list[str]) -> list[str]:
    return [
        word
        for before, word in zip(["", *words], words, strict=False)
        if not re.match(_COSMETIC, word) and not (before in _WITH_MESSAGE and "commit" in words)
    ]


def _covers(new: Task, old: Task, output: str) -> bool:
    if new.folder and old.folder and new.folder.rpartition("/")[2] != old.folder.rpartition("/")[2]:
        return False
    if new.program != old.program:
        is_replaced = old.program in output and "not found" in output and bool(old.arguments)
        return new.arguments == old.arguments and (is_replaced or _is_slip(old.program, new.program))
    added = [word for word in new.arguments if word not in old.arguments]
    dropped = [word for word in old.arguments if word not in new.arguments]
    if len(added) == len(dropped) == 1 and _is_unknown(dropped[0], output) and _is_slip(dropped[0], added[0]):
        return True
    if (
        old.arguments[:1] != new.arguments[:1]
        and old.arguments
        and old.arguments[0].isalpha()
        and new.program != "pytest"
    ):
        return False
    if not re.match(_CHECKING, old.text) or old.program == "git":
        return not dropped and bool(old.arguments or not added)
    # A check may run more than the one that failed, or only the part that did.
    return all(
        word.rpartition("::")[2] in output or any(one.startswith(word.removesuffix("...")) for one in old.arguments)
        for word in added
    )


def _is_unknown(word: str, output: str) -> bool:
    return any(word in line and re.search(_UNKNOWN, line) for line in output.splitlines())


def _is_slip(wrong: str, right: str) -> bool:
    """Whether it is a misspelling or a short form. Two tests with nearly the same name are still two tests."""
    letters = iter(right)
    is_short_form = len(wrong) > 2 and wrong[0] == right[:1] and all(letter in letters for letter in wrong)
    return (is_short_form or SequenceMatcher(None, wrong[-60:], right[-60:]).ratio() >= 0.8) and "test_" not in wrong

"""The lines of a failed command's output that say what went wrong, in a form that is the same when it comes again."""

import re
from typing import NamedTuple

from memwell.text.failed_tests import failed_in, message_in

# ECONNRESET, ERR_PNPM_NO_LOCKFILE, TS2345, P2002
CODE = r"\b(?:E(?!RROR|XCEPT|XPECT)[A-Z]{5,15}|ERR_[A-Z_]{4,60}|[A-Z]{1,4}\d{4,5})\b"
# The archive keeps this many characters of the beginning and of the end of what a failed command printed.
KEPT_OUTPUT = (500, 950)

_MOST = 3
_LONGEST_LINE, _MOST_LINES = 300, 12
_COLOURS = r"\x1b\[[\d;]*[A-Za-z]"
_SIGNS = (
    r"err(?:or|!|_)|fail|fatal|exception|denied|refused|cannot|can't|couldn't|could not|not |no such|no space|no rule"
    r"|no module|panic|unable|invalid|undefined|unknown|unresolved|missing|rejected|already|conflict|timed out|too many"
)
# Code in a trace, warnings, advice and progress. They may well have such a word in them.
_ASIDES = (
    r"(?i)(?:npm )?(?:warn|hint|help|note|info|debug|deprecat)|\S+ (?:\w*warning|note):"
    r"|at |file \"|raise |throw "
    r"|(?:if|def|return|except|catch|import|from|with|await|const|self)\b[ .]|[>|$^✓✔+]"
    r"|\d+ +\||=|traceback|during handling"
    r"|the above|exit code|ok |pass|.* passed\b|compiling |downloading |collecting |for more info|see |run with|-->"
)
# What a tool says after any error, and before many.
_SUMMARIES = (
    r"(?i)\*\*\* \[|could not compile|aborting due|build failed|failed to compile|compilation (?:failed|error)"
    r"|execution failed for task|exit(?:ed with)? (?:code|status)|did not (?:complete|run) successfully|complete log"
    r"|(?<!port )(?<![:\w])\d+ (?:errors?|failed|failures?|problems?)\b"
    r"|command failed|failed to push some|lifecycle|failed to run|could not determine the dependencies"
    r"|while importing test|^npm (?:error|err!) (?:code|errno|syscall|path|command)\b|subprocess-exited|failing tests"
    r"|failed to execute goal|ld returned"
)
_COMPARISONS = r"(?i)assert|expect\(|\bexpected:|\bwant\b"
_LOCATION = r"(?<![^\s(\"])(?:psql:|[A-Z]:)?([^\s:('\"]+\.[A-Za-z]{1,6})(?::\d+(?::\d+)?|\(\d+,\d+\)|\", line \d+)"
_SPEAKER = (
    r"^(?:E +|> (?=[A-Za-z]+:? )|#\d+ [\d.]+ |Caused by: "
    r"|(?:\S*/)?(?:ba|z|da)?sh: (?:(?:eval|-c): )?(?:line \d+: |\d+: )?)"
)
# The folders of a path. In `lodash/fp` and `@shop/api` they are part of a name.
_FOLDERS = r"(?<![\w@.~/\\-])(?:(?:[A-Za-z]:|~|\.\.?)?[/\\]+(?:[^\s/\\'\"`:]+[/\\])*|(?:[\w-]+[/\\])+(?=[\w-]+\.[a-z]))"
_TIME = r"\d{4}[-/]\d\d[-/]\d\d[T ]?|\d\d:\d\d:\d\d[\d.,]*Z?"
_UUID = r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"
# Of numbers, only a service's port and the status of a request tell one error from another.
_LASTING_NUMBER = (
    r"(?i)(?:port |localhost:|[\d:\]]:|', )([1-9]\d{1,3}|[12]\d{4})\b|(?:status|code|http|error):? ([45]\d\d)\b"
)
_PASSING_WORD = r"\d|v\d|tmp\w{6}|(?=[a-f]*\d)[0-9a-f]{7,}$|(?:[a-z]+\d+){3}"
_GENERIC = frozenset(
    "a an the of to in on at for with is was has be by and or not no error errors err fail failed failure failures "  # noqa: SIM905
    "fatal exception command process test tests build run npm unknown unexpected occurred something went wrong "
    "request operation task job step script check checks found internal line".split()
)


class Error(NamedTuple):
    line: str
    # The words of it that last. Two errors are the same if these are.
    signature: str


def errors_in(output: str) -> list[Error]:
    """The first few. There are none if the output says no more than that something failed."""
    output = re.sub(_COLOURS, "", _ends(output))
    found: dict[str, str] = {}
    for line in _telling_lines(output):
        if signature := _signature(line):
            found.setdefault(signature, line)
    errors = [Error(line, signature) for signature, line in found.items()]
    return (errors or _failed_tests(output))[:_MOST]


def files_in(output: str) -> set[str]:
    """The names of the files in which it points to a line."""
    paths = re.findall(_LOCATION, re.sub(_COLOURS, "", _ends(output)))
    return {re.split(r"[/\\]", path)[-1] for path in paths}


def _ends(output: str) -> str:
    """The whole lines of what the archive keeps, so that an output is read in the same way when it comes again."""
    head, tail = KEPT_OUTPUT
    if len(output) <= head + tail:
        return output
    first, last = output[:head], output[-tail:]
    return "\n".join([first.rpartition("\n")[0] or first, last.partition("\n")[2] or last])


def _telling_lines(output: str) -> list[str]:
    lines: list[str] = []
    has_sign = re.compile(_SIGNS).search
    for printed in dict.fromkeys(output.splitlines()):
        line = printed.strip()[:_LONGEST_LINE]
        if not (has_sign(line.lower()) or re.match(r"\S+:\d+:\d+: ", line)):
            continue
        line = re.sub(_SPEAKER, "", message_in(line))
        is_cut = line.endswith("...") or line.startswith(("●", "✕", "×", "FAIL"))
        if line and not (is_cut or re.match(_ASIDES, line) or re.search(_SUMMARIES, line)):
            lines += [] if re.search(_COMPARISONS, line) else [line]
        if len(lines) == _MOST_LINES:
            break
    return lines


def _signature(line: str) -> str:
    message = re.sub(_LOCATION, " ", re.sub(f"{_TIME}|{_UUID}", " ", line))
    if "no space left" in message.lower():
        return "no space left"  # Which file was being written is chance.
    numbers = [port or status for port, status in re.findall(_LASTING_NUMBER, message)]
    # The name at the end of a path may be what is missing.
    words = re.findall(r"\w+", re.sub(_FOLDERS, " ", message).lower())
    words = [word for word in words if not re.match(_PASSING_WORD, word)] + numbers
    if "command not found" in line or re.fullmatch(r"[\w.-]+: not found", line):
        # Shells put the missing command before their complaint or after it.
        return " ".join(sorted({*words, "command"}))
    return " ".join(words) if len(set(words) - _GENERIC) >= 2 else ""


def _failed_tests(output: str) -> list[Error]:
    """A comparison that failed is known by its test."""
    errors: dict[str, Error] = {}
    for line in output.splitlines() if failed_in(output).tests else ():
        if tests := failed_in(line).tests:
            shown = line.strip(" _")[:_LONGEST_LINE]
            # A runner's summary comes last, and says the most.
            errors[tests[0]] = Error(shown, f"test: {tests[0]}")
    return list(errors.values())

"""Finding, in the steps of a session, each error that went away and what was done about it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from memwell.archive.work import changes_something, does_work_of, is_respelled, tasks_in
from memwell.storage.archive.fixes import Pair, Setting
from memwell.storage.archive.records import Item, Step
from memwell.text.errors import Error, errors_in, files_in
from memwell.text.failed_tests import failed_in

# A success later than this after a failure has too many possible causes.
MOST_ITEMS, _MOST_STEPS = 20, 60
_MOST_OPEN, _MOST_COMMANDS, _MOST_FILES = 6, 4, 6
_LONGEST_COMMAND, _LONGEST_SENTENCE = 300, 240
_EXPLAINING = (
    r"(?i)\b(?:because|cause[ds]?|(?:problem|issue|fix|bug) (?:is|was)|fixed by|needs?|must|ha(?:s|ve) to|requires?"
    r"|missing|instead|stale|out of date|outdated|renamed|never|forgot|(?:is|was|does|did)(?: not|n't))\b"
)
_ANNOUNCING = r"(?i)(?:now |first,? )?(?:let me|let's|i need to|i'll|i will|maybe|perhaps)\b"
_OF_THE_MACHINE = (
    r"(?i)command not found|docker daemon|docker\.sock|permission denied|no space left|certificate|dubious ownership"
    r"|externally.managed|\.lock\b|already in use|already allocated|too many open|out of memory|shared librar|openssl"
    r"|linker|pkg-config|\.h: no such|java_home|xcrun|file watchers|host key|toolchain|executable (?:doesn't|not)"
)
_OF_A_PROJECT = r"(?:^|[ ;&])(?:\./|make\b|just\b|(?:npm|pnpm|yarn) run|scripts/|bin/)"


class _Event(NamedTuple):
    # The item's key, and its place among those that are read.
    item: int
    number: int
    step: Step


@dataclass
class _Failure:
    place: int
    step: Step

    @cached_property
    def errors(self) -> list[Error]:
        return errors_in(self.step.output)


@dataclass(eq=False)
class _Struggle:
    """The failures of one piece of work, since it last succeeded."""

    failures: list[_Failure] = field(default_factory=list)

    def is_work_of(self, command: str) -> bool:
        last = self.failures[-1].step
        return does_work_of(command, last.text, last.output)


def pairs_in(items: Sequence[tuple[int, Item]], first_new: int) -> Iterator[tuple[Pair, list[int]]]:
    """Each with the keys of the items that it quotes. Successes before the item at `first_new` are already known."""
    events = [_Event(key, number, step) for number, (key, item) in enumerate(items) for step in item.steps]
    struggles: list[_Struggle] = []
    for place, event in enumerate(events):
        step = event.step
        if step.kind == "failed" and step.output:
            same = next((one for one in struggles if one.is_work_of(step.text)), None) or _Struggle()
            struggles = [*(one for one in struggles if one is not same), same][-_MOST_OPEN:]
            same.failures.append(_Failure(place, step))
        elif step.kind == "ran" and struggles:
            struggles = [one for one in struggles if _is_near(events, one.failures[-1].place, place)]
            for ended in [one for one in struggles if one.is_work_of(step.text)]:
                struggles.remove(ended)
                if event.number >= first_new:
                    yield from _pairs(
                        events, [one for one in ended.failures if _is_near(events, one.place, place)], place
                    )


def _is_near(events: list[_Event], start: int, end: int) -> bool:
    return end - start <= _MOST_STEPS and events[end].number - events[start].number <= MOST_ITEMS


def _pairs(events: list[_Event], failures: list[_Failure], success: int) -> Iterator[tuple[Pair, list[int]]]:
    """An error's fix lies between the last run that had it and the next run."""
    seen_later: set[str] = set()
    end = success
    for failure in reversed(failures):
        between = events[failure.place + 1 : end]
        commands, files = _commands(failure.step, between, events[end].step), _files(failure.step, between)
        if (commands or files) and len(files) <= _MOST_FILES:
            said = _explanation(between)
            quoted = [event.item for event in (*events[failure.place : end + 1], events[success])]
            setting = _setting(failure, files)
            for line, signature in failure.errors:
                if signature not in seen_later:
                    is_portable = not files and _is_portable(line, commands)
                    yield (
                        Pair(signature, events[success].item, line, setting, commands, files, said, is_portable),
                        quoted,
                    )
        if failure is not failures[0]:
            if not failure.errors:
                return  # It cannot be told which of the earlier errors were still there.
            seen_later.update(error.signature for error in failure.errors)
        end = failure.place


def _setting(failure: _Failure, files: list[str]) -> Setting:
    output, signatures = failure.step.output, [error.signature for error in failure.errors]
    if not files:
        return Setting(signatures, [], [])
    mended = files_in(output).intersection(path.rpartition("/")[2] for path in files)
    return Setting(signatures, failed_in(output).tests, sorted(mended))


def _commands(failed: Step, between: list[_Event], next_run: Step) -> list[str]:
    ran = [event.step.text for event in between if event.step.kind == "ran" and changes_something(event.step.text)]
    if is_respelled(failed.text, next_run.text, failed.output) or (not ran and _has_moved(failed, next_run)):
        ran.append(next_run.text)
    commands = list(dict.fromkeys(ran))[-_MOST_COMMANDS:]
    return [one if len(one) <= _LONGEST_COMMAND else f"{one[:_LONGEST_COMMAND]}…" for one in commands]


def _has_moved(failed: Step, next_run: Step) -> bool:
    """Whether the command missed a file because it ran in the wrong folder."""
    folders = [{task.folder for task in tasks_in(step.text)} for step in (failed, next_run)]
    return folders[0] != folders[1] and bool(re.search(r"(?i)no such file|not find|not found", failed.output))


def _files(failed: Step, between: list[_Event]) -> list[str]:
    paths = dict.fromkeys(path for event in between for path in event.step.paths)
    named = [path for path in paths if path.rpartition("/")[2] in failed.output]
    others = [path for path in paths if path not in named and not path.endswith((".md", ".rst"))]
    return named if named and len(named) + len(others) > _MOST_FILES else named + others


def _explanation(between: list[_Event]) -> str:
    """The last sentence that gives a cause. Earlier ones are more often guesses."""
    for event in reversed(between):
        text = event.step.text[:2_000] if event.step.kind in ("user", "agent") else ""
        for sentence in map(str.strip, re.split(r"(?<=[.!?])\s+|\n", text)):
            is_statement = not sentence.endswith("?") and not re.match(_ANNOUNCING, sentence)
            if is_statement and len(sentence) <= _LONGEST_SENTENCE and re.search(_EXPLAINING, sentence):
                return sentence
    return ""


def _is_portable(error: str, commands: list[str]) -> bool:
    return bool(re.search(_OF_THE_MACHINE, error)) and not any(re.search(_OF_A_PROJECT, one) for one in commands)

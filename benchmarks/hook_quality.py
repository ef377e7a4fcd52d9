"""How often the prompt hook shows a right note, what comes along with it, and how often it keeps silent."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.datasets import Collection, Question
from benchmarks.errors import BenchmarkError
from benchmarks.installed_hook import PROMPT_EVENT, InstalledHook
from benchmarks.quality import without_labels
from benchmarks.workspace import Workspace

# The one measure that counts notes. All others count prompts.
UNRELATED = "unrelated notes beside a right one"


@dataclass(frozen=True)
class Count:
    count: int
    of: int


@dataclass(frozen=True)
class Shown:
    question: Question
    notes: frozenset[str]

    @property
    def is_right(self) -> bool:
        return bool(self.notes & self.question.gold)

    @property
    def is_silent(self) -> bool:
        return not self.notes


def measure(
    workspace: Workspace, program: Path, route: str, collection: Collection, real: Sequence[Question]
) -> dict[str, Count]:
    documents = without_labels(collection.documents)
    labels = {stored.id: given.id for stored, given in zip(documents, collection.documents, strict=True)}
    with workspace.filled_folder("memwell", documents) as folder:
        questions = [*collection.questions, *collection.unanswerable, *real]
        shown = _ask(InstalledHook(program, folder, route, workspace.postgres), questions, labels)
    queries_end = len(collection.questions)
    own_end = queries_end + len(collection.unanswerable)
    return summarise(shown[:queries_end], shown[queries_end:own_end], shown[own_end:])


def _ask(hook: InstalledHook, questions: Sequence[Question], labels: Mapping[str, str]) -> list[Shown]:
    """Each prompt opens a session of its own, because a session is shown no note twice."""
    with hook.ready():
        printed = [hook.send(PROMPT_EVENT, str(n), {"prompt": each.text}) for n, each in enumerate(questions)]
        memories = {receipt["session"]: receipt["memories"] for receipt in hook.receipts()}
    shown = []
    for number, question in enumerate(questions):
        notes = frozenset(labels[memory["id"]] for memory in memories.get(str(number), ()))
        if bool(notes) != bool(printed[number]):
            raise BenchmarkError(f"For {question.id}, the hook's output and its receipt disagree.")
        shown.append(Shown(question, notes))
    return shown


def summarise(queries: Sequence[Shown], unanswerable: Sequence[Shown], real: Sequence[Shown]) -> dict[str, Count]:
    right = [each for each in queries if each.is_right]
    unrelated = [len(each.notes - each.question.gold) for each in right]
    wrong = [each for each in queries if not (each.is_right or each.is_silent)]
    return {
        **_by_kind("silent on real prompts", real, lambda each: each.is_silent),
        **_by_kind("a right note", queries, lambda each: each.is_right),
        "only unrelated notes": Count(len(wrong), len(queries)),
        UNRELATED: Count(sum(unrelated), len(right)),
        **_by_kind("silent on unanswerable prompts", unanswerable, lambda each: each.is_silent),
    }


def _by_kind(name: str, shown: Sequence[Shown], is_good: Callable[[Shown], bool]) -> dict[str, Count]:
    groups = {name: shown}
    for kind in sorted({each.question.kind for each in shown if each.question.kind}):
        groups[f"{name}: {kind}"] = [each for each in shown if each.question.kind == kind]
    return {label: Count(sum(map(is_good, group)), len(group)) for label, group in groups.items() if group}

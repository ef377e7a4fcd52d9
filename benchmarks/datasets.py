"""Read retrieval data sets (BEIR layout, LoCoMo, LongMemEval, ConvoMem, MemBench) into one shape."""

import gzip
import json
import lzma
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, time
from pathlib import Path
from typing import Any, TextIO

from benchmarks.errors import BenchmarkError

CODING_NOTES = Path(__file__).parent / "data" / "coding"

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Document:
    """One memory to store. Its `id` can give the answer away, so no system under test may see it."""

    id: str
    text: str
    title: str | None = None
    date: datetime | None = None
    cues: tuple[str, ...] = ()


@dataclass(frozen=True)
class Question:
    """A query and the ids of the documents that answer it; none means that silence is the right answer."""

    id: str
    text: str
    gold: frozenset[str]
    kind: str | None = None
    as_of: datetime | None = None


@dataclass(frozen=True)
class Collection:
    """The content of one store, and what to ask of it."""

    name: str
    documents: tuple[Document, ...]
    questions: tuple[Question, ...]
    unanswerable: tuple[Question, ...] = ()


def load(path: str | Path, *, cues: bool = False) -> Iterator[Collection]:
    """Read a BEIR folder, a JSON file of one of the other sets, or all such files under a folder.

    Any file may be compressed with gzip or xz. With `cues`, the documents get those of the folder's cues.jsonl.
    """
    path = Path(path)
    with _reading(path):
        cues_by_id = _cues(path) if cues else {}
        if _find(path, "corpus.jsonl"):
            yield _beir(path, cues_by_id)
        else:
            for file in _json_files(path) if path.is_dir() else [path]:
                yield from _conversations(file)


def has_cues(folder: Path) -> bool:
    return _find(folder, "cues.jsonl") is not None


def records_in(folder: Path, name: str) -> list[Record]:
    """The rows of a file of JSON lines, which may be compressed."""
    with _reading(folder):
        return _records(_require(folder, name))


def load_prompts(path: Path) -> list[Question]:
    """Read prompts that no note answers, from a file of JSON lines or from a folder's prompts.jsonl."""
    with _reading(path):
        rows = _records(_require(path, "prompts.jsonl") if path.is_dir() else path)
        if not rows:
            raise BenchmarkError(f"{path} holds no prompts.")
        name = path.resolve().name
        return [Question(f"{name}/{number}", row["text"], frozenset(), name) for number, row in enumerate(rows)]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    if not path.exists():
        raise BenchmarkError(f"{path} does not exist.")
    try:
        yield
    except KeyError as error:
        raise BenchmarkError(f"A record in {path} lacks the field {error}.") from error
    except (ValueError, TypeError, OSError, EOFError, lzma.LZMAError) as error:
        raise BenchmarkError(f"Cannot read {path}: {error}") from error


# Files

_COMPRESSIONS = ("", ".gz", ".xz")


def _open(file: Path) -> TextIO:
    if file.suffix == ".gz":
        return gzip.open(file, "rt", encoding="utf-8-sig")
    if file.suffix == ".xz":
        return lzma.open(file, "rt", encoding="utf-8-sig")
    return file.open(encoding="utf-8-sig")


def _find(folder: Path, *names: str) -> Path | None:
    candidates = (folder / f"{name}{suffix}" for name in names for suffix in _COMPRESSIONS)
    return next((file for file in candidates if file.is_file()), None)


def _require(folder: Path, *names: str) -> Path:
    if file := _find(folder, *names):
        return file
    raise BenchmarkError(f"{folder} has no {' or '.join(names)}.")


def _json_files(folder: Path) -> list[Path]:
    files = sorted(file for suffix in _COMPRESSIONS for file in folder.rglob(f"*.json{suffix}"))
    if not files:
        raise BenchmarkError(f"{folder} must hold corpus.jsonl (BEIR layout) or JSON files.")
    return files


def _lines(file: Path) -> list[str]:
    with _open(file) as stream:
        return [line for line in stream if line.strip()]


def _records(file: Path) -> list[Record]:
    return [json.loads(line) for line in _lines(file)]


# BEIR


def _beir(folder: Path, cues: Mapping[str, tuple[str, ...]]) -> Collection:
    gold = _judgements(_require(folder, "qrels.tsv", "qrels/test.tsv"))

    def questions(file: Path) -> Iterator[Question]:
        for row in _records(file):
            key = str(row["_id"])
            yield Question(key, row["text"], frozenset(gold.get(key, ())), row.get("kind"))

    documents = tuple(
        Document(str(row["_id"]), row["text"], row.get("title") or None, cues=cues.get(str(row["_id"]), ()))
        for row in _records(_require(folder, "corpus.jsonl"))
    )
    # A published set keeps the queries of all its splits in one file, and judges only one split's.
    judged = tuple(question for question in questions(_require(folder, "queries.jsonl")) if question.gold)
    prompts = _find(folder, "unanswerable.jsonl")
    return Collection(folder.resolve().name, documents, judged, tuple(questions(prompts)) if prompts else ())


def _cues(folder: Path) -> dict[str, tuple[str, ...]]:
    return {str(row["_id"]): tuple(row["recall_when"]) for row in _records(_require(folder, "cues.jsonl"))}


def _judgements(file: Path) -> Mapping[str, set[str]]:
    gold = defaultdict(set)
    for line in _lines(file):
        query, document, score = line.strip().split("\t")
        if score != "score" and float(score) > 0:
            gold[query].add(document)
    return gold


# LoCoMo

_LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: "adversarial"}
# The published labels include "D8:6; D9:17" and "D:11:26".
_EVIDENCE = re.compile(r"D:?(\d+):\d+")


def _locomo(sample: Record) -> Collection:
    name = str(sample["sample_id"])
    documents = tuple(_locomo_sessions(sample["conversation"]))
    sessions = frozenset(document.id for document in documents)
    questions = []
    for index, row in enumerate(sample["qa"]):
        cited = _EVIDENCE.findall(" ".join(row.get("evidence", ())))
        if gold := sessions & {f"session_{int(number)}" for number in cited}:
            kind = _LOCOMO_KINDS.get(row["category"])
            questions.append(Question(f"{name}/{index}", row["question"], gold, kind))
    return Collection(name, documents, tuple(questions))


def _locomo_sessions(conversation: Record) -> Iterator[Document]:
    for key, turns in conversation.items():
        if re.fullmatch(r"session_\d+", key) and turns:
            text = "\n".join(f"{turn['speaker']}: {turn['text']}" for turn in turns)
            yield Document(key, text, date=_utc(conversation[f"{key}_date_time"], "%I:%M %p on %d %B, %Y"))


# LongMemEval

_LONGMEMEVAL_TIME = "%Y/%m/%d (%a) %H:%M"


def _longmemeval(row: Record) -> Collection:
    dates = [_utc(date, _LONGMEMEVAL_TIME) for date in row["haystack_dates"]]
    documents: dict[str, Document] = {}
    for key, date, turns in zip(row["haystack_session_ids"], dates, row["haystack_sessions"], strict=True):
        text = "\n".join(turn["content"] for turn in turns if turn["role"] == "user")
        # Some haystacks list a session twice, and some sessions have no user turn.
        if text.strip():
            documents.setdefault(key, Document(key, text, date=date))
    # Sessions may be dated after the question, and the answer must not be hidden as "not yet said".
    last = max([_utc(row["question_date"], _LONGMEMEVAL_TIME), *dates])
    as_of = datetime.combine(last, time(23, 59, 59), UTC)
    name, gold = row["question_id"], frozenset(row["answer_session_ids"])
    question = Question(name, row["question"], gold, row["question_type"], as_of)
    return Collection(name, tuple(documents.values()), (question,))


def _utc(text: str, pattern: str) -> datetime:
    return datetime.strptime(text, pattern).replace(tzinfo=UTC)


# ConvoMem


def _convomem(file: Path, items: Sequence[Record]) -> Iterator[Collection]:
    """A store per question and a memory per message. The folders name the kind, as in `user_evidence/2_evidence`."""
    kinds = (match[1] for folder in file.parents if (match := re.fullmatch(r"([a-z_]+)_evidence", folder.name)))
    kind = next(kinds, None)
    for index, item in enumerate(items):
        name = f"{_stem(file)}/{index}"
        messages = [message for conversation in item["conversations"] for message in conversation["messages"]]
        documents = tuple(
            Document(f"message_{number}", f"{message['speaker']}: {message['text']}")
            for number, message in enumerate(messages)
        )
        # Evidence is quoted rather than numbered, and its message may say more.
        quotes = [quote for evidence in item["message_evidences"] if (quote := _plain(evidence["text"]))]
        gold = frozenset(each.id for each in documents if any(quote in _plain(each.text) for quote in quotes))
        if kind == "abstention":
            yield Collection(name, documents, (), (Question(name, item["question"], frozenset(), kind),))
        elif gold:
            yield Collection(name, documents, (Question(name, item["question"], gold, kind),))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _stem(file: Path) -> str:
    return file.name.partition(".")[0]


# MemBench

_MEMBENCH_SPEAKERS = {
    "user": "User: ",
    "user_message": "User: ",
    "assistant": "Assistant: ",
    "assistant_message": "Assistant: ",
    "agent": "Assistant: ",
    "message": "",
}


def _membench(groups: Record, kind: str) -> Iterator[Collection]:
    """A store per question and a memory per step. A file holds topics of one kind, or kinds that hold topics."""
    for group, items in groups.items():
        if isinstance(items, dict):
            yield from _membench(items, group)
            continue
        for index, item in enumerate(items):
            name = f"{kind}/{group}/{index}"
            # Steps come in sessions or in one list, and are numbered straight through either way.
            steps = (step for part in item["message_list"] for step in (part if isinstance(part, list) else [part]))
            texts = enumerate(map(_membench_text, steps))
            documents = tuple(Document(f"step_{number}", text) for number, text in texts if text.strip())
            # A target is a step's number, alone or followed by its session's.
            targets = (each[0] if isinstance(each, list) else each for each in item["QA"]["target_step_id"])
            if gold := frozenset(f"step_{number}" for number in targets) & {document.id for document in documents}:
                yield Collection(name, documents, (Question(name, item["QA"]["question"], gold, kind),))


def _membench_text(step: Record | str) -> str:
    if isinstance(step, str):
        return step
    lines = [f"{speaker}{step[field]}" for field, speaker in _MEMBENCH_SPEAKERS.items() if step.get(field)]
    # Some questions ask when or where a thing was said.
    setting = ", ".join(str(step[field]) for field in ("time", "place") if step.get(field))
    return "\n".join([*lines, f"({setting})"] if lines and setting else lines)


def _is_membench(groups: Record) -> bool:
    items = next(iter(groups.values()), None)
    if isinstance(items, dict):
        return _is_membench(items)
    return isinstance(items, list) and any(isinstance(item, dict) and "message_list" in item for item in items)


# Each format is recognised by a field that only its records have.
_READERS: Mapping[str, Callable[[Record], Collection]] = {"qa": _locomo, "haystack_sessions": _longmemeval}


def _conversations(file: Path) -> Iterator[Collection]:
    with _open(file) as stream:
        records = json.load(stream)
    if isinstance(records, dict) and "evidence_items" in records:
        return _convomem(file, records["evidence_items"])
    if isinstance(records, dict) and _is_membench(records):
        return _membench(records, _stem(file))
    first = records[0] if isinstance(records, list) and records else None
    for field, read in _READERS.items():
        if isinstance(first, dict) and field in first:
            return map(read, records)
    raise BenchmarkError(f"{file} is not a LoCoMo, LongMemEval, ConvoMem or MemBench file.")

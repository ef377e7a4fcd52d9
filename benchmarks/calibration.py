"""Fit the confidence that decides for the prompt hook and for `no_good_match`, and write it into the package.

It learns from the coding notes and the sets in data/calibration, in stores of several sizes, and from the
even-numbered of the given real prompts. The odd-numbered ones and data/second are left for `benchmarks.hooks`.
"""

import json
import math
import os
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import command
from benchmarks.datasets import CODING_NOTES, Document, Question, load, load_prompts
from benchmarks.systems import MEMWELL_FILE, MemwellSystem
from benchmarks.workspace import Workspace, isolated
from memwell.inference import models
from memwell.operations.recall.hooks import PROMPT_DEPTH
from memwell.records import EVERYTHING, Filter
from memwell.retrieval.confidence import FITS, OTHER_EMBEDDERS, Confidence
from memwell.retrieval.evidence import BY_WORDS, CALIBRATION, SURE, Evidence, log_odds
from memwell.retrieval.query import read_query
from memwell.retrieval.ranking import by_keywords, rank
from memwell.retrieval.vectors import quantize
from memwell.storage import memories
from memwell.storage.opening import open_database
from memwell.text.terms import query_terms

DATA = Path(__file__).parent / "data" / "calibration"

_PLAIN, _WITH_CUES, _CROWDED = "one set, no cues", "one set, with cues", "in the crowd, no cues"
# After the fit, each of these weights is set so that, in that store, the hook is silent on that share of real prompts.
# Cues bring so many more right notes that some can be given up for more silence.
_SILENCE = (("constant", _PLAIN, 0.925), ("has_cues", _WITH_CUES, 0.945), ("large_store", _CROWDED, 0.925))

_WORDS = ("constant", "length", "store_size", "everyday_words", "own_words_strength", "has_cues")
_MEANING = (*_WORDS, "own_words_share", "cosine", "cosine_by_chance", "behind_best")
_FEATURES = {BY_WORDS: (*_WORDS, "keyword_score"), OTHER_EMBEDDERS: _MEANING}
_FEATURES |= dict.fromkeys(FITS.values(), (*_MEANING, "everyday_query", "everyday_note"))
_SMALL_STORES = (3, 10, 10, 10)
_REAL = "real"
_SURE_ODDS = math.log(SURE / (1 - SURE))
# Speaking out of turn is the worse fault. For a prompt near the notes' subjects, it is often a matter of opinion.
_WEIGHT_OF_KIND = {_REAL: 4.0, "near": 0.3}


class Trial(NamedTuple):
    """One prompt in one store, with the evidence for each leading result and whether that result is right."""

    store: str
    question: Question
    results: list[tuple[Evidence, bool]]


def write_everyday(prompts: Sequence[str]) -> None:
    counts = Counter(term for prompt in prompts for term in query_terms(prompt))
    _write_json("everyday_words", dict(sorted(counts.items())))
    for model, fit in FITS.items():
        embedder = models.embedder(model, "").get(wait_for_download=True)
        (CALIBRATION / f"{fit}.int8").write_bytes(quantize(model, embedder.embed_passages(prompts)).data)


def trials(workspace: Workspace, model: str, real: list[Question], crowd: Sequence[Document]) -> Iterator[Trial]:
    os.environ["MCP_MEMORY_MODEL"] = model
    chance = random.Random(0)
    elsewhere = [Question(text, text, frozenset(), "other subject") for text in _lines(DATA / "other_subjects.txt")]
    for folder in (CODING_NOTES, *sorted(path for path in DATA.iterdir() if path.is_dir())):
        for cues in (False, True):
            notes = next(load(folder, cues=cues))
            own = [*notes.questions, *notes.unanswerable, *elsewhere]
            stores = [("one set", [], notes.documents, own + real)]
            for size in _SMALL_STORES:
                few = chance.sample(notes.documents, size)
                answered = [one for one in notes.questions if one.gold & {note.id for note in few}]
                asked = [*answered, *chance.sample(notes.unanswerable, 12), *chance.sample(elsewhere, 20)]
                asked += chance.sample(real, min(60, len(real)))
                stores.append(("up to 10 notes", [], few, asked))
            if not cues:
                stores.append(
                    ("in the crowd", crowd, notes.documents, [*notes.questions, *chance.sample(real, len(real) // 2)])
                )
            for name, others, documents, questions in stores:
                with workspace.filled_folder("memwell", others) as store:
                    with closing(MemwellSystem(store, {})) as system:
                        system.fill(documents)
                    yield from _ask(store / MEMWELL_FILE, f"{name}, {'with' if cues else 'no'} cues", model, questions)


def _ask(file: Path, store: str, model: str, questions: Sequence[Question]) -> Iterator[Trial]:
    embedder = models.embedder(model, "").get(wait_for_download=True)
    with closing(open_database(file, lambda: 0)) as database, database.read(EVERYTHING) as tx:
        for question in questions:
            query = read_query(question.text).embedded(embedder)
            begun = by_keywords(tx, query, Filter(), PROMPT_DEPTH)
            ranking = rank(tx, query, begun)
            confidence = Confidence(query, ranking, begun.keywords)
            by_words = sorted(ranking.results, key=lambda one: -one.keywords.score)
            leading = {one.key: one for one in (*ranking.results[:8], *by_words[:6])}
            found = memories.by_key(tx, list(leading))
            results = [(confidence.evidence(one), found[key].id in question.gold) for key, one in leading.items()]
            yield Trial(store, question, results)


def fitted(fit: str, seen: Sequence[Trial]) -> dict[str, float]:
    """A logistic regression, moved so that the hook is silent on the wanted share of real prompts."""
    names = _FEATURES[fit]
    # The crowd's texts have no labels, and some of them would be right.
    labelled = [trial for trial in seen if trial.store != _CROWDED]
    rows = [(trial, found, is_right) for trial in labelled for found, is_right in _results(fit, trial)]
    x = np.array([[found[name] for name in names] for _, found, _ in rows])
    y = np.array([is_right for _, _, is_right in rows], float)
    counts = np.array([_WEIGHT_OF_KIND.get(trial.question.kind or "", 1.0) for trial, _, _ in rows])
    beta, ridge = np.zeros(len(names)), 0.02 * np.eye(len(names))
    for _ in range(15):  # Newton's method
        p = 1 / (1 + np.exp(-x @ beta))
        beta += np.linalg.solve((x.T * (counts * p * (1 - p))) @ x + ridge, x.T @ (counts * (y - p)) - ridge @ beta)
    weights = dict(zip(names, beta.tolist(), strict=True))
    weights["large_store"] = 0.0
    for name, store, silence in _SILENCE:
        real = [trial for trial in seen if trial.store == store and trial.question.kind == _REAL]
        # That measure is the same for every result in that store.
        measure = next(found[name] for trial in real for found, _ in trial.results)
        # One step is not enough, since the ceiling holds some results back.
        for _ in range(5):
            too_high = float(np.quantile([_best(fit, weights, trial) for trial in real], silence)) - _SURE_ODDS
            weights[name] -= too_high / measure
    return {name: round(weight, 3) for name, weight in weights.items()}


def _results(fit: str, trial: Trial) -> list[tuple[Evidence, bool]]:
    return [result for result in trial.results if fit != BY_WORDS or result[0]["keyword_score"]]


def _best(fit: str, weights: dict[str, float], trial: Trial, *, only_right: bool = False) -> float:
    chosen = [found for found, is_right in _results(fit, trial) if is_right or not only_right]
    return max((log_odds(weights, found) for found in chosen), default=-99.0)


def report(fit: str, weights: dict[str, float], seen: Sequence[Trial]) -> str:
    """These figures are of the data that the fit saw, so they flatter."""
    rows = [[fit, "silent on real prompts", "a right note"]]
    for store in sorted({trial.store for trial in seen}):
        own = [trial for trial in seen if trial.store == store]
        silent = [_best(fit, weights, one) < _SURE_ODDS for one in own if one.question.kind == _REAL]
        right = [_best(fit, weights, one, only_right=True) >= _SURE_ODDS for one in own if one.question.gold]
        rows.append([store, f"{np.mean(silent):.1%}", f"{np.mean(right):.1%}"])
    return command.table(rows)


def _lines(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").splitlines()


def _write_json(name: str, value: object) -> None:
    (CALIBRATION / f"{name}.json").write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def main(argv: Sequence[str] | None = None) -> None:
    parser = command.base_parser("calibration", __doc__, searches=False)
    parser.add_argument("prompts", nargs="+", type=Path, help="real prompts that have nothing to do with the notes")
    parser.add_argument(
        "--crowd", type=Path, required=True, help="a file of about 10,000 unrelated texts, one on each line"
    )
    options = parser.parse_args(argv)
    real = [Question(one.id, one.text, one.gold, _REAL) for path in options.prompts for one in load_prompts(path)[::2]]
    crowd = [Document(f"crowd-{number}", line) for number, line in enumerate(_lines(options.crowd))]
    write_everyday(_lines(DATA / "everyday_prompts.txt"))
    with isolated(options.stores) as workspace:
        # Each small store starts as a copy of an empty one, and each large one as a copy of the crowd.
        workspace = Workspace(workspace.scratch, workspace.kept or workspace.scratch / "kept")
        seen = {fit: list(trials(workspace, model, real, crowd)) for model, fit in FITS.items()}
    of_both = [trial for own in seen.values() for trial in own]
    seen |= {OTHER_EMBEDDERS: of_both, BY_WORDS: of_both}
    weights = {fit: fitted(fit, own) for fit, own in seen.items()}
    _write_json("weights", weights)
    reports = (report(fit, weights[fit], own) for fit, own in seen.items())
    print(json.dumps(weights, indent=2) if options.json else "\n\n".join(reports))


if __name__ == "__main__":
    command.run(main)

"""A model that judges pairs of texts: the reranker, and the one that tells a change from a restatement."""

from collections.abc import Sequence
from pathlib import Path

from memwell.errors import ModelError
from memwell.inference.files import config_of
from memwell.inference.graphs import graph_of
from memwell.inference.network import Floats, Mask, Network


class CrossEncoder:
    def __init__(self, name: str, folder: Path, *, is_seldom_used: bool = False) -> None:
        self.name = name
        self._network = Network(name, graph_of(name, folder, classifier=True), folder, is_seldom_used=is_seldom_used)
        names = config_of(folder).get("id2label", {})
        self.labels = [names[number].lower() for number in sorted(names, key=int)]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Floats:
        """A row for each pair and a column for each label."""
        return self._network.run(pairs, self._checked)

    def _checked(self, logits: Floats, _: Mask) -> Floats:
        if logits.ndim != 2:
            raise ModelError(f"The model {self.name} is no cross-encoder. Choose one that scores pairs of texts.")
        return logits

    def readability(self, text: str) -> float:
        return self._network.readability(text)

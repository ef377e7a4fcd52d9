"""The links among the notes of an imported folder."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from memwell.importers.rows import Edge, Found, OmittedRow, Resolved
from memwell.text.link_resolver import Resolver


class NoteLinks:
    """Collects the notes as they are read. Their links can be resolved only once all are known."""

    def __init__(self) -> None:
        self._ids: dict[str, str] = {}
        self._names: list[tuple[str, list[str]]] = []
        self._links: list[tuple[str, str, list[tuple[str, str]]]] = []

    def add(self, path: str, id: str, names: Iterable[object], links: Iterable[tuple[str, str]]) -> None:
        """Each link is its type and its target."""
        self._ids.setdefault(path, id)
        self._names.append((path, [str(name) for name in names if name]))
        self._links.append((path, id, list(links)))

    def __iter__(self) -> Iterator[Found]:
        resolver, among = Resolver(self._names), frozenset(self._ids.values())
        for path, id, links in self._links:
            edges: dict[Edge, None] = {}
            for type, name in links:
                if target := resolver.resolve(name, path):
                    edges[Edge(id, self._ids[target], type)] = None
                elif PurePosixPath(name).suffix.lower() in ("", ".md") or " " in PurePosixPath(name).suffix:
                    yield OmittedRow("links", "to a note not written")
                else:
                    yield OmittedRow("links", "to a file that is no note")
            yield from edges
            if links:
                yield Resolved(id, frozenset(edge.target for edge in edges), among)

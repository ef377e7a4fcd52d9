"""What the archive holds. Times are in milliseconds since the epoch."""

from typing import Literal, NamedTuple

ItemKind = Literal["session", "commit"]


class Step(NamedTuple):
    """One turn of a session, or the message of a commit. Its secrets are already redacted."""

    kind: Literal["user", "agent", "ran", "failed", "edited", "commit"]
    # What was said, the command, or the commit's subject and body.
    text: str
    time: int
    # What a failed command printed.
    output: str = ""
    # The files that were edited.
    paths: tuple[str, ...] = ()


class Source(NamedTuple):
    """A session or a repository, and how far it has been read."""

    key: int
    kind: ItemKind
    # The agent's name and its id for the session. A repository has no agent, and its name is its project's path.
    agent: str
    name: str
    project: int
    branch: str = ""
    # Where reading goes on, and what the transcript looked like then.
    position: int = 0
    modified: int = 0
    size: int = 0
    # Whatever else its reader needs in order to go on.
    state: str = ""


class Item(NamedTuple):
    """What a search finds: a commit, or a few turns of a session."""

    # `commit:` and the full hash, or `session:` and twelve hexadecimal digits.
    id: str
    kind: ItemKind
    time: int
    steps: tuple[Step, ...]
    # Paths from the project's root, with forward slashes.
    files: tuple[str, ...] = ()
    # Its place in its session.
    position: int = 0
    author: str = ""

    @property
    def said(self) -> str:
        """What people and agents wrote. Only this is embedded."""
        return "\n".join(step.text for step in self.steps if step.kind in ("user", "agent", "commit"))

    @property
    def text(self) -> str:
        """All that keywords find."""
        parts = (part for step in self.steps for part in (step.text, step.output) if part)
        return "\n".join([*parts, *self.files])


class Stored(NamedTuple):
    """An item as it is read back, with where it is from."""

    key: int
    item: Item
    source: int
    agent: str
    # The session's id, or "" for a commit.
    session: str
    project: int
    # The project's folder, or "" for a session outside any project.
    project_path: str


class Wanted(NamedTuple):
    """The filters of a search."""

    kinds: tuple[ItemKind, ...] = ("session", "commit")
    # The keys of projects. None allows all.
    projects: tuple[int, ...] | None = None
    since: int | None = None
    until: int | None = None
    # A hook does not tell a session about itself.
    without_session: str = ""
    # The keys of sessions that have had their turn, so that a second draw finds others.
    without_sources: tuple[int, ...] = ()

"""The shared vocabulary: what a memory is, and how a caller selects some.

Times are milliseconds since the epoch, in UTC. "No namespace" is the empty string.
"""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple, get_args

Scope = Literal["global", "project", "user", "team", "department"]
AccessLevel = Literal["public", "internal", "confidential", "restricted"]
Volatility = Literal["volatile", "normal", "stable"]
VerificationTier = Literal["source_verified", "tool_verified", "asserted", "unverified"]
Provenance = Literal[
    "manual", "vault_sync", "learning_extraction", "consolidation_merge", "import", "ingest", "reflection"
]
SearchMode = Literal["hybrid", "vector", "keyword"]
EntityType = Literal[
    "person",
    "project",
    "tool",
    "concept",
    "organization",
    "file",
    "package",
    "pattern",
    "work_item",
    "pull_request",
    "commit",
    "team",
    "department",
    "sop",
    "agent",
]
RelationshipType = Literal[
    "uses",
    "created_by",
    "depends_on",
    "related_to",
    "part_of",
    "works_with",
    "manages",
    "reports_to",
    "member_of",
    "works_on",
    "owns",
    "follows",
    "replaces",
]
LearningCategory = Literal["decision", "pattern", "error_fix", "convention", "incident", "lesson"]
ConflictType = Literal["contradicted", "duplicate"]
ChangeKind = Literal["created", "updated", "superseded", "forgotten", "deleted", "indexed"]

# From the least to the most guarded.
ACCESS_LEVELS: tuple[AccessLevel, ...] = get_args(AccessLevel)

MAX_CUES = 20
MAX_CUE_LENGTH = 300
# The key in a memory's metadata for the author that a call named, where the name on its key was recorded instead.
GIVEN_AUTHOR = "given_author"


class Memory(NamedTuple):
    """One row of `memories`. `key` is its number inside the store; callers know it by `id`."""

    id: str
    content: str
    key: int = 0
    scope: Scope = "global"
    namespace: str = ""
    title: str | None = None
    document_type: str | None = None
    source: str | None = None
    author: str | None = None
    department: str | None = None
    access_level: AccessLevel = "internal"
    language: str = "en"
    parent_id: str | None = None
    chunk_index: int | None = None
    version: int = 1
    created_at: int = 0
    updated_at: int = 0
    # When someone last said that this holds: by storing it, editing its text or repeating it.
    asserted_at: int = 0
    expires_at: int | None = None
    # The start of the present interval of validity. Earlier intervals have a table of their own.
    live_since: int = 0
    valid_to: int | None = None
    superseded_at: int | None = None
    access_count: int = 0
    last_accessed_at: int | None = None
    importance_score: float = 0.5
    importance_is_fixed: bool = False
    # What it was first given. Unlike the score, reads do not move it.
    first_importance: float | None = None
    confidence_score: float = 0.7
    stability: float = 1.0
    provenance: Provenance = "manual"
    agent_id: str | None = None
    volatility: Volatility = "normal"
    verification_tier: VerificationTier | None = None
    verification_detail: str | None = None
    # Set if `author` is the name on the key or token that wrote the text.
    is_author_verified: bool = False
    # Set when something that it was derived from has changed or gone.
    is_stale: bool = False
    # Kept out of what hooks show.
    is_muted: bool = False
    # Shown at the start of every session.
    is_pinned: bool = False
    # A pattern for the commands that it bears on, and whether the first such command or edit is held back for it.
    trigger: str | None = None
    hold: bool = False
    # Paths and globs within the project.
    files: tuple[str, ...] = ()
    # The state of the project when it was written: see `memwell.workspace.code`.
    code: dict[str, Any] | None = None
    tags: tuple[str, ...] = ()
    metadata: dict[str, Any] | None = None
    # Its cues: the situations in which it should come back. They are searched, but are no part of what it says.
    recall_when: tuple[str, ...] = ()

    @property
    def is_live(self) -> bool:
        return self.valid_to is None

    @property
    def partition(self) -> tuple[Scope, str]:
        return self.scope, self.namespace

    def has_expired(self, now: int) -> bool:
        return self.expires_at is not None and self.expires_at <= now

    @property
    def is_agent_state(self) -> bool:
        """Such memories look alike by design, and are looked up by name. They never conflict or merge."""
        return self.document_type in ("session", "session-state", "expertise")

    @property
    def searchable_author(self) -> str | None:
        """Only a name that someone chose to give. A key's is on all of its memories, so it says nothing of this one."""
        given = (self.metadata or {}).get(GIVEN_AUTHOR) if self.is_author_verified else self.author
        return given if isinstance(given, str) else None

    @property
    def label(self) -> str:
        """What to call it in a sentence."""
        return " ".join((self.title or self.content[:60]).split())

    @property
    def line(self) -> str:
        """What tells it from the others in a list."""
        text = " ".join((self.title or self.content[:400]).split())
        return text if len(text) <= 80 else f"{text[:80]}…"


# The fields of a memory that an edit may change, and that a version keeps. The others are bookkeeping.
EDITABLE = (
    "content",
    "title",
    "tags",
    "recall_when",
    "metadata",
    "expires_at",
    "files",
    "trigger",
    "hold",
    "importance_score",
    "importance_is_fixed",
    "confidence_score",
    "volatility",
    "verification_tier",
    "verification_detail",
    "document_type",
    "source",
    "author",
    "department",
    "language",
    "agent_id",
    "provenance",
    "scope",
    "namespace",
    "access_level",
)


def changed_fields(old: Memory, new: Memory) -> tuple[str, ...]:
    return tuple(name for name in EDITABLE if getattr(old, name) != getattr(new, name))


class Version(NamedTuple):
    """The state of a memory before an edit, and who changed which fields of it, and when."""

    state: Memory
    changed_by: str | None
    changed_at: int
    changed: tuple[str, ...]
    # Only its text, title and metadata were kept. The other fields of `state` are those of a later version.
    is_partial: bool
    # The editor that the call named, where `changed_by` is the name on its key instead.
    given_editor: str | None = None


class Principal(NamedTuple):
    """The holder of the key or token with which a write is made, and the way to tell them something."""

    name: str
    warn: Callable[[str], None]


class Link(NamedTuple):
    source_id: str
    target_id: str
    relation: str
    confidence: str
    confidence_score: float
    source_kind: str
    evidence_count: int
    created_at: int
    last_seen_at: int
    scope: Scope
    namespace: str


class Mention(NamedTuple):
    """A memory's mention of an entity. `entity` is the normalised name, which is its identity."""

    entity: str
    name: str
    type: EntityType
    confidence: float


class Envelope(NamedTuple):
    """A memory's signature."""

    content_hash: str
    signature: str
    pubkey: str
    spellings: str | None = None


class Inference(NamedTuple):
    """What the NLI model makes of an old and a new text, as probabilities."""

    contradiction: float
    old_follows: float
    new_follows: float


class View(NamedTuple):
    """What a caller may see. Every transaction has one, and every query applies it."""

    namespaces: tuple[str, ...] | None = None
    ceiling: AccessLevel = "restricted"
    # Levels below the ceiling that are left out all the same.
    without: tuple[AccessLevel, ...] = ()
    # Whether memories of scope `user` are seen outside `namespaces` too.
    with_user_scope: bool = False

    @property
    def levels(self) -> tuple[AccessLevel, ...]:
        reached = ACCESS_LEVELS[: ACCESS_LEVELS.index(self.ceiling) + 1]
        return tuple(level for level in reached if level not in self.without)


EVERYTHING = View()


class Filter(NamedTuple):
    """Which of the visible memories a caller wants. With no field set: the live ones."""

    scope: Scope | None = None
    namespaces: tuple[str, ...] | None = None
    department: str | None = None
    document_type: str | None = None
    access_level: AccessLevel | None = None
    language: str | None = None
    tags: tuple[str, ...] = ()
    created_from: int | None = None
    created_to: int | None = None
    min_importance: float | None = None
    min_confidence: float | None = None
    is_stale: bool | None = None
    is_pinned: bool | None = None
    is_muted: bool | None = None
    is_retired: bool | None = None
    expired_at: int | None = None
    unexpired_at: int | None = None
    as_of: int | None = None
    top_level: bool = False
    with_retired: bool = False
    without_user_scope: bool = False
    # One of these is enough, while all of `tags` must be present.
    any_tags: tuple[str, ...] = ()
    without_types: tuple[str, ...] = ()
    # Score them by what they say alone, as when one memory is compared with others.
    without_cues: bool = False
    # The ids of documents whose chunks are left out.
    without_documents: tuple[str, ...] = ()
    # The keys of the only memories that may pass.
    among: tuple[int, ...] | None = None


class Space(NamedTuple):
    """The vector space of a store. `number` rises with each change of model."""

    number: int
    model: str | None
    dimensions: int | None

    def admits(self, model: str, dimensions: int) -> bool:
        """A store without vectors admits any model."""
        return self.model is None or (self.model, self.dimensions) == (model, dimensions)


class Vectors(NamedTuple):
    """The int8 vectors of one memory's passages, end to end, and the model that made them."""

    model: str
    dimensions: int
    data: bytes
    # For a memory with cues, `data` leans towards those, and these are the vectors of the passages alone.
    of_text: bytes | None = None

    def without_cues(self) -> "Vectors":
        return Vectors(self.model, self.dimensions, self.of_text or self.data)

    def rows(self) -> list[bytes]:
        return [self.data[start : start + self.dimensions] for start in range(0, len(self.data), self.dimensions)]

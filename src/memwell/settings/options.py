"""Every setting: a field of `Settings`, and an entry in `VARIABLES`, in `CONFIG_KEYS` or in both."""

from pathlib import Path
from typing import Literal, NamedTuple, get_args

from memwell.errors import InvalidInput, StorageError
from memwell.log import LEVELS, Level
from memwell.records import ACCESS_LEVELS, AccessLevel, LearningCategory, Scope
from memwell.settings import kinds
from memwell.settings.kinds import MODEL, PATH, SWITCH, TEXT, Kind, choice, number_between, whole_number
from memwell.settings.stores import name_of_store
from memwell.settings.team import Team
from memwell.workspace.projects import ProjectEntry

ToolSet = Literal["full", "core", "vector"]
Eagerness = Literal["quiet", "normal", "eager"]

DEFAULT_MEMORY_LIMIT = 10_000
# Where vector-memory-mcp keeps its database, within its working directory.
VECTOR_DATABASE = Path("memory", "vector_memory.db")

# These fields say where writes go or what a vault may get, so a broken config file must not reset them to defaults.
PLACE_FIELDS = frozenset({"default_scope", "default_namespace", "projects"})
VAULT_FIELDS = frozenset({"vault", "writes_through", "vault_namespaces", "egress_ceiling", "egress_denied"})
GUARDED_FIELDS = PLACE_FIELDS | VAULT_FIELDS | {"db_path"}


class Settings(NamedTuple):
    config_path: Path | None  # None when there is no config file
    db_path: Path
    database_url: str | None
    pin: str | None
    max_backups: int
    model: str | None
    dimensions: int | None
    reranker_model: str | None
    nli_model: str | None
    nli_disabled: bool
    ollama_host: str
    governor_mode: Literal["off", "warn", "throttle", "block"]
    governor_capacity: int
    governor_refill: float
    shorten_queries: bool
    agent_id: str | None
    redact_mode: Literal["off", "scrub", "block"]
    sign_memories: bool
    key_dir: Path
    trusted_keys: tuple[Path, ...] | None
    dataset_ceiling: AccessLevel
    tool_sets: tuple[ToolSet, ...]
    memory_limit: int
    sends_webhooks: bool
    log_level: Level
    default_scope: str | None
    default_namespace: str | None
    similarity_threshold: float
    prune_after_days: int
    min_importance: float
    max_operations: int
    promote_lessons: bool
    promotion_floor: float
    promotion_entries: int
    schedule: tuple[tuple[int, int], ...]
    auto_capture: bool
    reviews: bool
    reviewer: str | None  # the client that reviews every session; None if each reviews its own
    session_id: str | None
    reviews_per_day: int
    extracts_on_compact: bool
    extracts_on_end: bool
    extraction_categories: tuple[LearningCategory, ...]
    extraction_floor: float
    tracks_searches: bool
    holds: bool
    start_tokens: int
    prompt_tokens: int
    eagerness: Eagerness
    recalls_archive: bool
    keeps_prompts: bool
    named_postgres_store: str | None
    claude_program: str
    transcript_base: Path | None
    is_reviewing: bool
    vault: Path | None
    writes_through: bool
    vault_namespaces: tuple[str, ...] | None
    egress_ceiling: AccessLevel
    egress_denied: tuple[str, ...] | None
    projects: tuple[ProjectEntry, ...]
    team: Team | None  # the server that holds this project's notes; the database then holds only personal ones
    home: Path
    problems: tuple[str, ...]  # what is wrong with the config file; never quotes its values
    unknown_fields: frozenset[str]  # the guarded fields that a broken config file leaves unknown

    @property
    def database(self) -> Path | str:
        """The file, or PostgreSQL's URL."""
        if "db_path" in self.unknown_fields:
            raise StorageError(
                self._with_problems("No database was opened, since the config file may name another one.")
            )
        return self.database_url or self.db_path

    @property
    def postgres_store(self) -> str | None:
        """The name of the PostgreSQL store that hooks use. They seldom have its URL, so `init` writes the name down."""
        return name_of_store(self.database_url) if self.database_url else self.named_postgres_store

    @property
    def store_of_hooks(self) -> str:
        return self.postgres_store or name_of_store(self.db_path)

    def check_default_location(self, scope: str | None, namespace: str | None) -> None:
        """Refuse to place a new memory by a default that a broken config file may have changed."""
        needed = set() if scope else {"default_scope"}
        if not namespace:
            needed |= {"default_namespace", "projects"}
        if needed & self.unknown_fields:
            raise InvalidInput(self._with_problems("Nothing was stored, since the config file may name another place."))

    def check_vault(self) -> None:
        if VAULT_FIELDS & self.unknown_fields:
            raise InvalidInput(
                self._with_problems("Nothing was done, since the config file may limit what a vault gets.")
            )

    def _with_problems(self, consequence: str) -> str:
        # A remote caller is not told the problems, which name the server's files.
        return " ".join([consequence, *(self.problems or ["It is broken, and the server's log says where."])])


class HttpSettings(NamedTuple):
    """What only `memwell serve` reads."""

    port: int
    bind: str
    token: str | None
    is_auth_optional: bool
    oauth_issuer: str | None
    oauth_resource: str | None
    oauth_audiences: tuple[str, ...] | None
    oauth_keys_url: str | None
    oauth_scopes: tuple[str, ...] | None
    oauth_principal_claims: tuple[str, ...] | None
    oauth_group_claims: tuple[str, ...] | None
    oauth_namespaces: tuple[tuple[str, str], ...] | None
    oauth_levels: tuple[tuple[str, AccessLevel], ...] | None
    oauth_writers: tuple[str, ...] | None
    origins: tuple[str, ...] | None
    body_limit: int
    buffer_limit: int
    max_connections: int
    client_timeout: float
    least_upload_rate: int
    rate_capacity: int
    rate_refill: float
    publish_capacity: int
    publish_refill: float
    is_unlimited: bool
    address_header: str | None
    published_levels: tuple[AccessLevel, ...]
    is_hsts_disabled: bool
    hsts_seconds: int
    is_csp_disabled: bool
    extra_connect: tuple[str, ...] | None
    has_metrics: bool
    health_needs_embedder: bool
    dispatch_milliseconds: int


class Option(NamedTuple):
    name: str
    field: str
    default: object  # as a user would write it
    kind: Kind
    flag: str | None = None  # the command-line flag that overrides the variable, for error messages


_GOVERNOR_MODE = choice("off", "warn", "throttle", "block")
_REDACT_MODE = choice("off", "scrub", "block")
_CATEGORIES = get_args(LearningCategory)
_SCOPE = choice(*get_args(Scope))
TOOL_SETS = kinds.several(choice(*get_args(ToolSet)))
_DEFAULT_DB = "~/.mcp-memory/memory.db"

VARIABLES = (
    Option("MCP_MEMORY_DB_PATH", "db_path", _DEFAULT_DB, kinds.DATABASE_FILE),
    Option("MCP_MEMORY_DATABASE_URL", "database_url", None, kinds.DATABASE_URL),
    Option("MCP_API_NAMESPACE", "pin", None, TEXT),
    Option("MCP_MEMORY_CONFIG_PATH", "config_path", None, PATH),
    Option("MCP_MEMORY_MAX_BACKUPS", "max_backups", 10, whole_number(0)),
    Option("MCP_VAULT_PATH", "vault", None, PATH),
    Option("MCP_VAULT_WRITE_THROUGH", "writes_through", "on", SWITCH),
    Option("MCP_MEMORY_MODEL", "model", None, MODEL),
    Option("MCP_MEMORY_DIMENSIONS", "dimensions", None, whole_number(1)),
    Option("MCP_MEMORY_RERANKER_MODEL", "reranker_model", None, MODEL),
    Option("MCP_MEMORY_NLI_MODEL", "nli_model", None, MODEL),
    Option("MCP_NLI_DISABLED", "nli_disabled", "off", SWITCH),
    Option("OLLAMA_HOST", "ollama_host", "127.0.0.1:11434", kinds.HOST),
    Option("MCP_COMPUTE_GOVERNOR_MODE", "governor_mode", "off", _GOVERNOR_MODE),
    Option("MCP_COMPUTE_GOVERNOR_CAPACITY", "governor_capacity", 600, whole_number(1)),
    Option("MCP_COMPUTE_GOVERNOR_REFILL_PER_SEC", "governor_refill", 60, kinds.RATE),
    Option("MCP_QUERY_SANITIZER", "shorten_queries", "on", SWITCH),
    Option("MCP_AGENT_ID", "agent_id", None, TEXT),
    Option("MCP_REDACT_MODE", "redact_mode", "scrub", _REDACT_MODE),
    Option("MCP_SIGN_MEMORIES", "sign_memories", "off", SWITCH),
    Option("MCP_MEMORY_KEY_DIR", "key_dir", "~/.mcp-memory", PATH),
    Option("MCP_TRUSTED_PUBKEYS", "trusted_keys", None, kinds.PATHS),
    Option("MCP_DATASET_MAX_ACCESS_LEVEL", "dataset_ceiling", "internal", kinds.LEVEL_OR_PUBLIC),
    Option("MCP_MEMORY_TOOLS", "tool_sets", "full", TOOL_SETS, "--tools"),
    Option("MCP_MEMORY_LIMIT", "memory_limit", DEFAULT_MEMORY_LIMIT, whole_number(1)),
    Option("MCP_WEBHOOKS", "sends_webhooks", "off", SWITCH),
    Option("MCP_LOG_LEVEL", "log_level", "info", choice(*LEVELS)),
    Option("CLAUDE_BIN", "claude_program", "claude", TEXT),
    Option("MCP_MEMORY_TRANSCRIPT_BASE", "transcript_base", None, PATH),
    Option("MCP_MEMORY_REVIEW_IN_PROGRESS", "is_reviewing", "off", SWITCH),
    Option("MCP_MEMORY_PROJECT_DIR", "project_dir", None, PATH),
    Option("MCP_MEMORY_SESSION_ID", "session_id", None, TEXT),
    # Of these two, the later wins.
    Option("MCP_MEMORY_CWD", "start", None, PATH),
    Option("CLAUDE_PROJECT_DIR", "start", None, PATH),
)

HTTP_VARIABLES = (
    Option("MCP_PORT", "port", 3100, whole_number(0, 65_535)),
    Option("MCP_BIND", "bind", "127.0.0.1", TEXT),
    Option("MCP_AUTH_TOKEN", "token", None, TEXT),
    Option("MCP_AUTH_OPTIONAL", "is_auth_optional", "off", SWITCH),
    Option("MCP_OAUTH_ISSUER", "oauth_issuer", None, TEXT),
    Option("MCP_OAUTH_RESOURCE", "oauth_resource", None, TEXT),
    Option("MCP_OAUTH_AUDIENCE", "oauth_audiences", None, kinds.several(TEXT)),
    Option("MCP_OAUTH_JWKS_URL", "oauth_keys_url", None, TEXT),
    Option("MCP_OAUTH_SCOPES", "oauth_scopes", None, kinds.OAUTH_SCOPES),
    Option("MCP_OAUTH_PRINCIPAL_CLAIMS", "oauth_principal_claims", None, kinds.several(TEXT)),
    Option("MCP_OAUTH_GROUP_CLAIMS", "oauth_group_claims", None, kinds.several(TEXT)),
    Option("MCP_OAUTH_NAMESPACES", "oauth_namespaces", None, kinds.by_group("a namespace", TEXT)),
    Option("MCP_OAUTH_LEVELS", "oauth_levels", None, kinds.by_group("an access level", choice(*ACCESS_LEVELS))),
    Option("MCP_OAUTH_WRITERS", "oauth_writers", None, kinds.several(TEXT)),
    Option("MCP_ALLOWED_ORIGINS", "origins", None, kinds.ORIGINS),
    Option("MCP_BODY_LIMIT", "body_limit", "8mb", kinds.SIZE),
    Option("MCP_BUFFER_LIMIT", "buffer_limit", "128mb", kinds.SIZE),
    Option("MCP_MAX_CONNECTIONS", "max_connections", 800, whole_number(1)),
    Option("MCP_CLIENT_TIMEOUT_SECONDS", "client_timeout", 20, kinds.RATE),
    Option("MCP_MIN_UPLOAD_BYTES_PER_SEC", "least_upload_rate", 1024, whole_number(1)),
    Option("MCP_RATELIMIT_CAPACITY", "rate_capacity", 300, whole_number(1)),
    Option("MCP_RATELIMIT_REFILL_PER_SEC", "rate_refill", 60, kinds.RATE),
    Option("MCP_PUBLISH_RATELIMIT_CAPACITY", "publish_capacity", 15, whole_number(1)),
    Option("MCP_PUBLISH_RATELIMIT_REFILL_PER_SEC", "publish_refill", 2, kinds.RATE),
    Option("MCP_RATELIMIT_DISABLED", "is_unlimited", "off", SWITCH),
    Option("MCP_TRUSTED_IP_HEADER", "address_header", None, TEXT),
    Option("MCP_PUBLISH_ACCESS_LEVELS", "published_levels", "public", kinds.several(choice(*ACCESS_LEVELS))),
    Option("MCP_HSTS_DISABLED", "is_hsts_disabled", "off", SWITCH),
    Option("MCP_HSTS_MAX_AGE", "hsts_seconds", 15_552_000, whole_number(0)),
    Option("MCP_CSP_DISABLED", "is_csp_disabled", "off", SWITCH),
    Option("MCP_CSP_EXTRA_CONNECT", "extra_connect", None, kinds.SOURCES),
    Option("MCP_METRICS_ENABLED", "has_metrics", "off", SWITCH),
    Option("MCP_HEALTH_REQUIRE_EMBEDDER", "health_needs_embedder", "off", SWITCH),
    Option("MCP_WEBHOOK_DISPATCH_INTERVAL_MS", "dispatch_milliseconds", 10_000, whole_number(10)),
)

CONFIG_KEYS = (
    Option("storage.db_path", "db_path", _DEFAULT_DB, kinds.DATABASE_FILE),
    Option("defaults.scope", "default_scope", None, _SCOPE),
    Option("defaults.namespace", "default_namespace", "auto", kinds.NAMESPACE),
    Option("consolidation.similarity_threshold", "similarity_threshold", 0.85, number_between(0.5, 1)),
    Option("consolidation.prune_after_days", "prune_after_days", 30, whole_number(0)),
    Option("consolidation.min_importance_to_keep", "min_importance", 0.1, number_between(0, 1)),
    Option("consolidation.max_operations", "max_operations", 100, whole_number(1)),
    Option("consolidation.auto_promote_lessons", "promote_lessons", "true", SWITCH),
    Option("consolidation.promotion_importance_floor", "promotion_floor", 0.2, number_between(0, 1)),
    Option("consolidation.promotion_max_entries", "promotion_entries", 7, whole_number(0)),
    Option("consolidation.schedule", "schedule", [{"hour": 3, "minute": 0}], kinds.SCHEDULE),
    Option("capture.auto_capture", "auto_capture", "true", SWITCH),
    Option("hooks.review_on_stop", "reviews", "true", SWITCH),
    Option("hooks.review_with", "reviewer", None, TEXT),
    Option("hooks.reviews_per_day", "reviews_per_day", 10, whole_number(0)),
    Option("hooks.extract_on_compact", "extracts_on_compact", "false", SWITCH),
    Option("hooks.extract_on_session_end", "extracts_on_end", "false", SWITCH),
    Option("hooks.track_searches", "tracks_searches", "true", SWITCH),
    Option("hooks.hold", "holds", "true", SWITCH),
    Option("hooks.start_tokens", "start_tokens", 800, whole_number(0, 2_500)),
    Option("hooks.prompt_tokens", "prompt_tokens", 400, whole_number(0, 2_500)),
    Option("hooks.postgres_store", "named_postgres_store", None, kinds.STORE_NAME),
    Option("recall.eagerness", "eagerness", "normal", choice(*get_args(Eagerness))),
    Option("recall.archive", "recalls_archive", "true", SWITCH),
    Option("recall.keep_prompts", "keeps_prompts", "true", SWITCH),
    Option("extraction.categories", "extraction_categories", list(_CATEGORIES), kinds.several(choice(*_CATEGORIES))),
    Option("extraction.min_confidence", "extraction_floor", 0.4, number_between(0, 1)),
    Option("vault.path", "vault", None, PATH),
    Option("vault.write_through", "writes_through", "true", SWITCH),
    Option("vault.namespaces", "vault_namespaces", None, kinds.fail_closed(kinds.several(TEXT), ())),
    Option(
        "vault.egress.max_access_level",
        "egress_ceiling",
        "restricted",
        kinds.fail_closed(choice(*ACCESS_LEVELS), "public"),
    ),
    Option("vault.egress.deny_globs", "egress_denied", None, kinds.several(TEXT)),
    Option("projects", "projects", [], kinds.PROJECTS),
)

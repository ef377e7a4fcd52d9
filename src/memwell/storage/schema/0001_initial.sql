-- The rows that are the truth. Times are milliseconds since the epoch; '' is "no namespace".
-- Each engine has its own spelling of the words that begin with a dollar sign.

-- One row. `epoch` changes whenever a process's caches can no longer be mended from `changes`.
CREATE TABLE state (
    epoch BIGINT NOT NULL,
    space INTEGER NOT NULL,
    model TEXT,
    dimensions INTEGER,
    -- How many memories have been erased, and how many had been when the file was last rewritten.
    erased BIGINT NOT NULL DEFAULT 0,
    scrubbed BIGINT NOT NULL DEFAULT 0
);
INSERT INTO state (epoch, space) VALUES (0, 1);

-- The long columns come last, so that a filter reads no overflow page.
CREATE TABLE memories (
    key $serial,
    id TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    namespace TEXT NOT NULL,
    access_level TEXT NOT NULL,
    live_since BIGINT NOT NULL,
    valid_to BIGINT,
    expires_at BIGINT,
    created_at BIGINT NOT NULL,
    asserted_at BIGINT NOT NULL,
    importance_score DOUBLE PRECISION NOT NULL,
    parent_id TEXT REFERENCES memories (id),
    chunk_index INTEGER,
    updated_at BIGINT NOT NULL,
    superseded_at BIGINT,
    version INTEGER NOT NULL,
    access_count BIGINT NOT NULL,
    last_accessed_at BIGINT,
    importance_is_fixed BOOLEAN NOT NULL,
    first_importance DOUBLE PRECISION,
    confidence_score DOUBLE PRECISION NOT NULL,
    stability DOUBLE PRECISION NOT NULL,
    provenance TEXT NOT NULL,
    volatility TEXT NOT NULL,
    verification_tier TEXT,
    is_stale BOOLEAN NOT NULL,
    is_muted BOOLEAN NOT NULL,
    hold BOOLEAN NOT NULL,
    fingerprint BIGINT NOT NULL,
    title_fingerprint BIGINT,
    language TEXT NOT NULL,
    document_type TEXT,
    department TEXT,
    author TEXT,
    agent_id TEXT,
    source TEXT,
    title TEXT,
    tags TEXT NOT NULL,
    trigger TEXT,
    files TEXT,
    code TEXT,
    verification_detail TEXT,
    metadata TEXT,
    content TEXT NOT NULL
);
CREATE INDEX memories_by_creation ON memories (created_at);
CREATE INDEX memories_by_namespace ON memories (namespace, created_at);
CREATE INDEX memories_by_fingerprint ON memories (fingerprint);
CREATE INDEX memories_by_title ON memories (title_fingerprint) WHERE title_fingerprint IS NOT NULL;
CREATE INDEX memories_by_type ON memories (document_type, namespace) WHERE document_type IS NOT NULL;
-- The start of a session reads these two.
CREATE INDEX memories_by_importance ON memories (namespace, importance_score) WHERE valid_to IS NULL AND parent_id IS NULL;
CREATE INDEX memories_by_expiry ON memories (namespace, expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX memories_by_parent ON memories (parent_id, chunk_index) WHERE parent_id IS NOT NULL;

-- Intervals of validity before the present one, which is in `memories`.
CREATE TABLE past_intervals (
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    valid_from BIGINT NOT NULL,
    valid_to BIGINT NOT NULL,
    PRIMARY KEY (memory, valid_from, valid_to)
) $clustered;

CREATE TABLE versions (
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    version INTEGER NOT NULL,
    changed_at BIGINT NOT NULL,
    changed_by TEXT,
    title TEXT,
    metadata TEXT,
    content TEXT NOT NULL,
    PRIMARY KEY (memory, version)
);

-- The text from before a memory was first condensed.
CREATE TABLE originals (
    memory $key REFERENCES memories ON DELETE CASCADE,
    level TEXT NOT NULL,
    content TEXT NOT NULL
);

CREATE TABLE signatures (
    memory $key REFERENCES memories ON DELETE CASCADE,
    content_hash TEXT NOT NULL,
    signature TEXT NOT NULL,
    pubkey TEXT NOT NULL,
    -- For a signature from mcp-memory-graph: the signed values that we spell otherwise, as JSON.
    spellings TEXT
);

-- Memories that are searched through their chunks, and how those are cut.
CREATE TABLE documents (
    memory $key REFERENCES memories ON DELETE CASCADE,
    source TEXT,
    content_type TEXT NOT NULL,
    chunk_size INTEGER NOT NULL,
    chunk_overlap INTEGER NOT NULL,
    -- Of the file that it was read from, if it was.
    checksum TEXT
);
CREATE INDEX documents_by_source ON documents (source);

CREATE TABLE links (
    source BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    target BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    relation TEXT NOT NULL,
    confidence TEXT NOT NULL,
    confidence_score DOUBLE PRECISION NOT NULL,
    source_kind TEXT NOT NULL,
    evidence_count INTEGER NOT NULL,
    created_at BIGINT NOT NULL,
    last_seen_at BIGINT NOT NULL,
    PRIMARY KEY (source, target, relation)
) $clustered;
CREATE INDEX links_by_target ON links (target);

-- Memories whose `similar_to` links are still to be made.
CREATE TABLE unlinked (
    memory $key REFERENCES memories ON DELETE CASCADE
);

-- The titles that memories name in [[brackets]], so that a link appears when its target does.
CREATE TABLE wikilinks (
    title TEXT NOT NULL,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (title, memory)
) $clustered;
CREATE INDEX wikilinks_by_memory ON wikilinks (memory);

-- An entity is nothing but its mentions. Like aliases and relationships, each belongs to a memory,
-- so it is hidden and erased with that memory. `entity` and `alias` are normalised names.
CREATE TABLE mentions (
    entity TEXT NOT NULL,
    namespace TEXT NOT NULL,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    name TEXT NOT NULL,
    type TEXT NOT NULL,
    times INTEGER NOT NULL,
    -- Named by an agent, and not picked by rule.
    is_declared BOOLEAN NOT NULL,
    -- Among the memory's most confident, which count as occurring together.
    is_leading BOOLEAN NOT NULL,
    PRIMARY KEY (entity, namespace, memory)
) $clustered;
CREATE INDEX mentions_by_memory ON mentions (memory, is_leading);

CREATE TABLE aliases (
    alias TEXT NOT NULL,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    entity TEXT NOT NULL,
    PRIMARY KEY (alias, memory)
) $clustered;
CREATE INDEX aliases_by_memory ON aliases (memory);

CREATE TABLE relationships (
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    source TEXT NOT NULL,
    target TEXT NOT NULL,
    type TEXT NOT NULL,
    times INTEGER NOT NULL,
    PRIMARY KEY (memory, source, target, type)
) $clustered;

CREATE TABLE conflicts (
    older BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    newer BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    id TEXT NOT NULL,
    type TEXT NOT NULL,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    resolved_at BIGINT,
    resolved_by TEXT,
    PRIMARY KEY (older, newer)
);
CREATE INDEX conflicts_by_newer ON conflicts (newer);

-- Each memory's integer id. A row outlives its memory, so that no number is given twice.
CREATE TABLE numbers (
    number $key,
    memory BIGINT UNIQUE REFERENCES memories ON DELETE SET NULL,
    -- Stored through the vector-memory tools, or taken from that product's file, whose times are in microseconds.
    is_vector BOOLEAN NOT NULL,
    created_micros BIGINT,
    updated_micros BIGINT
);

-- The canonical tags that each memory was stored with. A tag's frequency is the number of its rows.
CREATE TABLE canonical_tags (
    tag TEXT NOT NULL,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY (tag, memory)
) $clustered;
CREATE INDEX canonical_tags_by_memory ON canonical_tags (memory);

-- The canonical tags of vector-memory-mcp, and how far its frequency exceeded the memories that it still had.
CREATE TABLE inherited_tags (
    tag TEXT PRIMARY KEY,
    surplus BIGINT NOT NULL
);

-- One without an id records a merge by `memwell tags`. `viewer` is the view that took it, as JSON.
CREATE TABLE tag_snapshots (
    number $serial,
    viewer TEXT NOT NULL,
    id TEXT,
    description TEXT NOT NULL,
    memory_count BIGINT NOT NULL,
    created_at BIGINT NOT NULL
);

CREATE TABLE snapshot_entries (
    snapshot BIGINT NOT NULL REFERENCES tag_snapshots ON DELETE CASCADE,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    tags TEXT NOT NULL,
    merged TEXT NOT NULL,
    PRIMARY KEY (snapshot, memory)
) $clustered;
CREATE INDEX snapshot_entries_by_memory ON snapshot_entries (memory);

CREATE TABLE core_memory (
    scope TEXT NOT NULL,
    namespace TEXT NOT NULL,
    char_limit INTEGER NOT NULL,
    updated_at BIGINT NOT NULL,
    content TEXT NOT NULL,
    PRIMARY KEY (scope, namespace)
);

-- How far along the change log each vault has been mirrored.
CREATE TABLE mirrors (
    vault TEXT PRIMARY KEY,
    sequence BIGINT NOT NULL
);

-- Each file as it was last read or written. A row outlives its memory, so that erasing is not undone by a sync.
CREATE TABLE vault_files (
    vault TEXT NOT NULL,
    path TEXT NOT NULL,
    memory_id TEXT NOT NULL,
    namespace TEXT NOT NULL,
    kind TEXT NOT NULL,
    is_missing BOOLEAN NOT NULL,
    stamp TEXT NOT NULL,
    hash TEXT NOT NULL,
    state TEXT NOT NULL,
    synced_at BIGINT NOT NULL,
    PRIMARY KEY (vault, path)
);
CREATE INDEX vault_files_by_memory ON vault_files (memory_id);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    principal TEXT NOT NULL,
    -- A JSON array, whose first is the default.
    namespaces TEXT NOT NULL,
    max_access_level TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT,
    last_used_at BIGINT,
    token_hash TEXT NOT NULL UNIQUE
);

-- `ceiling` is the highest level that whoever registered the target could see.
CREATE TABLE webhook_targets (
    id TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    secret TEXT,
    events TEXT NOT NULL,
    scope TEXT,
    namespace TEXT,
    ceiling TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    active BOOLEAN NOT NULL,
    failure_count INTEGER NOT NULL,
    circuit_open_until BIGINT,
    last_delivery_at BIGINT
);

-- While a delivery is being sent, `due_at` is the end of its lease.
CREATE TABLE webhook_deliveries (
    number $serial,
    id TEXT NOT NULL,
    target TEXT NOT NULL REFERENCES webhook_targets ON DELETE CASCADE,
    event TEXT NOT NULL,
    payload TEXT NOT NULL,
    status TEXT NOT NULL,
    attempts INTEGER NOT NULL,
    due_at BIGINT NOT NULL,
    last_error TEXT
);
CREATE INDEX webhook_deliveries_by_status ON webhook_deliveries (status, due_at);
CREATE INDEX webhook_deliveries_by_target ON webhook_deliveries (target);

-- A hash of the id of each row that came from another program, so that what was since removed here stays away.
CREATE TABLE carried (
    origin $key
);

-- Which repository each project namespace belongs to.
CREATE TABLE projects (
    path TEXT PRIMARY KEY,
    namespace TEXT NOT NULL,
    origin TEXT,
    root_commit TEXT
);

-- Holds ids and never text, so that erasing a memory is complete.
CREATE TABLE changes (
    sequence $serial,
    memory BIGINT NOT NULL,
    memory_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL
);

CREATE TABLE accesses (
    number $serial,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    kind TEXT NOT NULL,
    at BIGINT NOT NULL
);
CREATE INDEX accesses_by_memory ON accesses (memory);

-- What a hook put before an agent, and why.
CREATE TABLE recalls (
    number $serial,
    -- The same for all that one hook showed at once.
    id TEXT NOT NULL,
    at BIGINT NOT NULL,
    hook TEXT NOT NULL,
    session TEXT NOT NULL,
    namespace TEXT NOT NULL,
    -- Null for the lines that are no memory, such as core memory and the frame.
    memory BIGINT REFERENCES memories ON DELETE CASCADE,
    tokens INTEGER NOT NULL,
    reason TEXT NOT NULL
);
CREATE INDEX recalls_by_id ON recalls (id);
CREATE INDEX recalls_by_time ON recalls (at);
CREATE INDEX recalls_by_memory ON recalls (memory);

-- A query's text is kept only if it found no answer. `ceiling` is the level that its asker could see.
CREATE TABLE searches (
    number $serial,
    fingerprint BIGINT NOT NULL,
    scope TEXT,
    namespace TEXT NOT NULL,
    ceiling TEXT NOT NULL,
    total INTEGER NOT NULL,
    at BIGINT NOT NULL,
    unanswered TEXT
);
CREATE INDEX searches_unanswered ON searches (fingerprint) WHERE unanswered IS NOT NULL;

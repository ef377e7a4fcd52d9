-- Tables derived from `memories`. `memwell reindex` throws them away and fills them again.

-- A shelf is the memories of one namespace, scope and access level. Any view is a set of shelves,
-- so statistics summed over shelves tell a caller nothing about memories hidden from them.
CREATE TABLE shelves (
    shelf $serial,
    namespace TEXT NOT NULL,
    scope TEXT NOT NULL,
    access_level TEXT NOT NULL,
    memories BIGINT NOT NULL DEFAULT 0,
    passages BIGINT NOT NULL DEFAULT 0,
    terms BIGINT NOT NULL DEFAULT 0,
    UNIQUE (namespace, scope, access_level)
);

-- `vectors` counts only while `space` is the store's present one.
CREATE TABLE entries (
    memory $key,
    shelf BIGINT NOT NULL,
    space INTEGER,
    spans TEXT NOT NULL,
    terms TEXT NOT NULL,
    vectors $blob
);

-- The sum of a shelf's vectors in the present space.
CREATE TABLE centres (
    shelf $key,
    total $blob NOT NULL
);

CREATE TABLE postings (
    term TEXT NOT NULL,
    shelf BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    frequency INTEGER NOT NULL,
    length INTEGER NOT NULL,
    PRIMARY KEY (term, shelf, memory)
) $clustered;

CREATE TABLE term_counts (
    term TEXT NOT NULL,
    shelf BIGINT NOT NULL,
    memories BIGINT NOT NULL,
    PRIMARY KEY (term, shelf)
) $clustered;

CREATE TABLE tags (
    memory BIGINT NOT NULL,
    tag TEXT NOT NULL,
    PRIMARY KEY (memory, tag)
) $clustered;

-- The files and commands that memories are tied to.
CREATE TABLE cues (
    kind TEXT NOT NULL,
    namespace TEXT NOT NULL,
    cue TEXT NOT NULL,
    memory BIGINT NOT NULL,
    PRIMARY KEY (kind, namespace, cue, memory)
) $clustered;
CREATE INDEX cues_by_memory ON cues (memory);

-- Memories without vectors. After a reset they lack an entry too.
CREATE TABLE waiting (
    memory $key,
    has_entry BOOLEAN NOT NULL
);
CREATE INDEX waiting_for_entry ON waiting (memory) WHERE NOT has_entry;

-- The vectors in `entries` lean towards a memory's `recall_when`. For a memory that has any, these are of its text alone.
CREATE TABLE text_vectors (
    memory $key,
    vectors $blob NOT NULL
);

CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;

-- A project is known by its main worktree. Sessions outside any project share the one whose path is empty.
CREATE TABLE projects (key INTEGER PRIMARY KEY, path TEXT NOT NULL UNIQUE, origin TEXT);

CREATE TABLE sources (
    key INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    project INTEGER NOT NULL REFERENCES projects,
    branch TEXT NOT NULL DEFAULT '',
    position INTEGER NOT NULL DEFAULT 0,
    modified INTEGER NOT NULL DEFAULT 0,
    size INTEGER NOT NULL DEFAULT 0,
    state TEXT NOT NULL DEFAULT '',
    UNIQUE (name, agent)
);

-- A key is never used twice, so a process that has cached vectors cannot mistake one item for another.
CREATE TABLE items (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    source INTEGER NOT NULL REFERENCES sources,
    project INTEGER NOT NULL,
    position INTEGER NOT NULL,
    time INTEGER NOT NULL,
    author TEXT NOT NULL,
    files TEXT NOT NULL,
    steps TEXT NOT NULL,
    UNIQUE (id, source)
);
CREATE INDEX items_in_source ON items (source, position);
CREATE INDEX items_by_time ON items (time, kind, project, source);
CREATE INDEX items_of_kind ON items (kind, time, project, source);
-- A search filters thousands of keys, and must not read their text for that.
CREATE INDEX items_for_filters ON items (key, time, kind, project, source);

CREATE TABLE item_files (
    path TEXT NOT NULL,
    item INTEGER NOT NULL,
    PRIMARY KEY (path, item)
) WITHOUT ROWID;

-- It is given the terms of `text/terms.py` with spaces between them, so the tokenizer splits at spaces alone.
CREATE VIRTUAL TABLE item_terms USING fts5 (
    terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars './:@''+#_-'"
);

-- An item's terms, passage by passage and compressed, from which it is scored.
CREATE TABLE entries (
    item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE,
    passages INTEGER NOT NULL,
    size INTEGER NOT NULL,
    terms BLOB NOT NULL
);

-- An item without a row here waits for its vectors. One in which nothing was said gets an empty row.
CREATE TABLE vectors (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    item INTEGER NOT NULL UNIQUE REFERENCES items ON DELETE CASCADE,
    data BLOB NOT NULL
);
CREATE INDEX vectors_in_order ON vectors (key, item);

-- The signs of the vectors are kept apart, so that a process can load them all quickly.
CREATE TABLE vector_bits (key INTEGER PRIMARY KEY REFERENCES vectors ON DELETE CASCADE, bits BLOB NOT NULL);

-- An error, and what was done before it was gone. `item` holds the command that then succeeded.
CREATE TABLE fixes (
    key INTEGER PRIMARY KEY,
    signature TEXT NOT NULL,
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    error TEXT NOT NULL,
    setting TEXT NOT NULL,
    commands TEXT NOT NULL,
    files TEXT NOT NULL,
    said TEXT NOT NULL,
    is_portable INTEGER NOT NULL,
    UNIQUE (item, signature)
);
CREATE INDEX fixes_by_signature ON fixes (signature);

-- A fix goes with any item that it quotes.
CREATE TABLE fix_quotes (
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    fix INTEGER NOT NULL REFERENCES fixes ON DELETE CASCADE,
    PRIMARY KEY (item, fix)
) WITHOUT ROWID;
CREATE INDEX fix_quotes_by_fix ON fix_quotes (fix);
CREATE TRIGGER fix_loses_quote AFTER DELETE ON fix_quotes BEGIN DELETE FROM fixes WHERE key = old.fix; END;

-- Sentences in which the user corrected an agent. `mark` is the same in a copy of the turn.
CREATE TABLE corrections (
    key INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES items ON DELETE CASCADE,
    text TEXT NOT NULL,
    terms TEXT NOT NULL,
    time INTEGER NOT NULL,
    mark TEXT NOT NULL,
    model TEXT,
    vector BLOB,
    UNIQUE (item, text)
);

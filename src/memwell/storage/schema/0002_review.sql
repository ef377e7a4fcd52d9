-- What a person should look at and that cannot be worked out again later. See `storage/cases.py` for the kinds.
CREATE TABLE cases (
    number $serial,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- The other side of the case is either another memory, or an earlier version of this one.
    other BIGINT REFERENCES memories ON DELETE CASCADE,
    other_version INTEGER,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    resolved_at BIGINT,
    resolved_by TEXT
);
CREATE INDEX cases_by_memory ON cases (memory);
CREATE INDEX cases_by_other ON cases (other) WHERE other IS NOT NULL;

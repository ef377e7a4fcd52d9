-- A pinned memory opens every session.
ALTER TABLE memories ADD COLUMN is_pinned BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX memories_pinned ON memories (namespace) WHERE is_pinned;

-- What can be undone. These tables hold ids, version numbers and flags, and never a memory's text.
CREATE TABLE actions (
    number $serial,
    id TEXT NOT NULL UNIQUE,
    -- The name on the key with which it was done, or '' for the store's owner.
    actor TEXT NOT NULL,
    description TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    undone_at BIGINT
);

-- The two states are JSON. A memory that the action created has none from before.
CREATE TABLE action_memories (
    action BIGINT NOT NULL REFERENCES actions ON DELETE CASCADE,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    state_before TEXT,
    state_after TEXT NOT NULL,
    PRIMARY KEY (action, memory)
) $clustered;
CREATE INDEX action_memories_by_memory ON action_memories (memory);

-- What an action did beside changing memories. `kind` names the function that takes the step back.
CREATE TABLE action_steps (
    number $serial,
    action BIGINT NOT NULL REFERENCES actions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    memory BIGINT REFERENCES memories ON DELETE CASCADE,
    other BIGINT REFERENCES memories ON DELETE CASCADE,
    detail TEXT NOT NULL
);
CREATE INDEX action_steps_by_action ON action_steps (action);
CREATE INDEX action_steps_by_memory ON action_steps (memory);
CREATE INDEX action_steps_by_other ON action_steps (other);

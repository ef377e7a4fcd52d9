-- What a note said each time that it was read or written. A changed file is merged against one of these.
CREATE TABLE vault_states (
    number $serial,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    vault TEXT NOT NULL,
    was_written BOOLEAN NOT NULL,
    version INTEGER NOT NULL,
    -- A JSON object. It leaves out the text where that is the text of `version`.
    fields TEXT NOT NULL
);
CREATE INDEX vault_states_by_memory ON vault_states (memory);

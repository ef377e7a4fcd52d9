-- What a person decided about an entity. It is noted with the memories that mention the entity, so that it is hidden
-- and erased with them.
CREATE TABLE entity_edits (
    entity TEXT NOT NULL,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- The entity that it was merged into, itself if it was renamed, or empty if it was dismissed.
    target TEXT NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (entity, memory)
) $clustered;
CREATE INDEX entity_edits_by_memory ON entity_edits (memory);

-- From format 1 to format 2. This file is released, so a further change needs a format of its own.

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

-- A JSON list of the situations in which a memory should come back, or NULL if it names none.
ALTER TABLE memories ADD COLUMN recall_when TEXT;

-- Memories that someone has left without cues on purpose. Nobody is asked to write some for them again.
CREATE TABLE cues_declined (
    memory BIGINT PRIMARY KEY REFERENCES memories ON DELETE CASCADE
);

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

-- Where a memory's `access_count` differs from how much it was really used.
CREATE TABLE reads (
    memory BIGINT PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    -- Reads with get_by_memory_id, which that count leaves out.
    by_number BIGINT NOT NULL,
    -- Searches that returned it only to fill the page, which that count includes.
    by_chance BIGINT NOT NULL
);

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

-- Format 1's upkeep merged texts that only looked alike. Each such merge becomes a case.
-- It retired one memory and linked the other to it by `supersedes`, as a deliberate replacement does too. The change
-- log tells the two apart, and so does a conflict that the pair had. Where neither is left, the pair is a case if it
-- shows all that a merge needed and nothing that speaks against one.
WITH replacements AS (
    SELECT l.source AS keeper, l.target AS absorbed, a.superseded_at AS at,
        coalesce((
            SELECT v.content FROM versions v WHERE v.memory = k.key AND v.changed_at > a.superseded_at
            ORDER BY v.version LIMIT 1
        ), k.content) AS kept_text,
        EXISTS (
            SELECT 1 FROM versions v WHERE v.memory = k.key AND v.changed_at >= a.superseded_at
                AND (v.content <> k.content OR coalesce(v.title, '') <> coalesce(k.title, ''))
        ) AS is_edited
    FROM memories a CROSS JOIN links l CROSS JOIN memories k
    WHERE a.superseded_at IS NOT NULL AND a.parent_id IS NULL AND k.key = l.source
        AND l.target = a.key AND l.relation = 'supersedes' AND l.last_seen_at = a.superseded_at
        -- A merge copied the links of the memory that it retired. Such a copy stands for no merge of its own.
        AND NOT EXISTS (
            SELECT 1 FROM links original CROSS JOIN links later
            WHERE original.target = a.key AND original.relation = 'supersedes'
                AND original.last_seen_at = l.last_seen_at
                AND later.source = k.key AND later.target = original.source AND later.relation = 'supersedes'
                AND later.last_seen_at >= l.last_seen_at
        )
),
traced AS (
    SELECT r.*, (
        SELECT min(c.resolved_by) FROM conflicts c
        WHERE c.older IN (r.keeper, r.absorbed) AND c.newer IN (r.keeper, r.absorbed)
            AND (c.resolved_at = r.at OR c.resolved_by = 'supersede')
    ) AS resolved_by,
    (r.absorbed, r.at) IN (SELECT memory, at FROM changes WHERE kind = 'forgotten') AS is_logged_as_merge,
    (r.absorbed, r.at) IN (SELECT memory, at FROM changes WHERE kind = 'superseded') AS is_logged_as_deliberate
    FROM replacements r
)
INSERT INTO cases (id, kind, memory, other, description, created_at)
SELECT 'merge of ' || a.id, 'earlier_merge', k.key, a.key,
    CASE WHEN t.is_logged_as_merge OR t.resolved_by = 'merge'
        THEN 'An earlier release merged these two, although their texts differ.'
        ELSE 'An earlier release seems to have merged these two, although their texts differ.'
    END,
    t.at
FROM traced t CROSS JOIN memories k CROSS JOIN memories a
WHERE k.key = t.keeper AND a.key = t.absorbed AND t.kept_text <> a.content AND (
    t.is_logged_as_merge OR t.resolved_by = 'merge' OR (
        NOT t.is_logged_as_deliberate AND t.resolved_by IS NULL
        -- A merge kept the longer of two memories that were both there, and never changed its text.
        AND k.created_at < t.at AND length(t.kept_text) >= length(a.content)
        AND (length(t.kept_text) > length(a.content) OR k.key < a.key)
        AND NOT EXISTS (
            SELECT 1 FROM versions v WHERE v.memory = k.key AND v.changed_at = t.at AND v.content <> t.kept_text
        )
        -- It dated the keeper's last assertion to the later of the two, and never to its own time.
        AND k.asserted_at >= a.asserted_at AND k.asserted_at <> t.at
        -- The two were close. An edit since then may have removed the link that shows it.
        AND (t.is_edited OR EXISTS (
            SELECT 1 FROM links s WHERE s.source IN (k.key, a.key) AND s.target IN (k.key, a.key)
                AND s.relation = 'similar_to' AND s.confidence_score >= 0.5
        ))
    )
)
ORDER BY a.key
ON CONFLICT DO NOTHING;

-- The list of cases looks for these among many.
CREATE INDEX memories_stale ON memories (key) WHERE is_stale;
CREATE INDEX memories_learned ON memories (created_at) WHERE provenance = 'learning_extraction';
CREATE INDEX links_by_similarity ON links (confidence_score) WHERE relation = 'similar_to' AND confidence_score >= 0.8;

-- Whether a server answered the hook, or keywords alone did, as they always had before this column.
ALTER TABLE recalls ADD COLUMN route TEXT NOT NULL DEFAULT 'keywords';
-- On a receipt's row without a memory: the prompt, command or path, the kind of request, and the whole receipt's cost.
ALTER TABLE recalls ADD COLUMN asked TEXT;
ALTER TABLE recalls ADD COLUMN event TEXT;
ALTER TABLE recalls ADD COLUMN total INTEGER;
UPDATE recalls SET total = (SELECT sum(r.tokens) FROM recalls r WHERE r.id = recalls.id) WHERE memory IS NULL;
-- On a memory's row: the line as the agent read it.
ALTER TABLE recalls ADD COLUMN shown TEXT;

-- Where hooks are to leave a memory out. With the event '', that is anywhere in the namespace.
CREATE TABLE unhelpful (
    namespace TEXT NOT NULL,
    event TEXT NOT NULL,
    memory BIGINT NOT NULL REFERENCES memories ON DELETE CASCADE,
    -- Checksums of the words of the prompt, command or path, with spaces between them.
    words TEXT NOT NULL,
    PRIMARY KEY (namespace, event, memory, words)
) $clustered;
CREATE INDEX unhelpful_by_memory ON unhelpful (memory);

-- The start of every session reads the notes about the user, which are few among many.
CREATE INDEX memories_about_user ON memories (namespace, importance_score) WHERE scope = 'user' AND valid_to IS NULL AND parent_id IS NULL;

-- What the owner is still to be told about an upgrade. The process that upgrades may have nobody to tell.
ALTER TABLE state ADD COLUMN notice TEXT;

-- The files of other products that were taken over. They stay as they are, so erasing names them.
CREATE TABLE taken_over (
    path TEXT PRIMARY KEY
);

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

-- A version keeps only what its edit replaced, so an edit costs space in proportion to the change.

-- A JSON object with the earlier value of each field that changed, other than the text.
ALTER TABLE versions ADD COLUMN fields TEXT NOT NULL DEFAULT '{}';
-- Set if the edit left the text alone or appended to it. The earlier text is then that many characters from the start
-- of the next version's text, and `content` is empty.
ALTER TABLE versions ADD COLUMN prefix_length INTEGER;
-- Format 1 and mcp-memory-graph kept only the text, the title and the metadata.
ALTER TABLE versions ADD COLUMN is_partial BOOLEAN NOT NULL DEFAULT FALSE;

UPDATE versions SET is_partial = TRUE,
    fields = '{"title":' || coalesce(CAST($to_json(title) AS varchar), 'null')
        || ',"metadata":' || coalesce(metadata, 'null') || '}';
ALTER TABLE versions DROP COLUMN title;
ALTER TABLE versions DROP COLUMN metadata;

ALTER TABLE api_keys ADD COLUMN is_read_only BOOLEAN NOT NULL DEFAULT FALSE;

-- Set where the author is the name on the key or token that wrote the text, and not one that a call gave.
ALTER TABLE memories ADD COLUMN is_author_verified BOOLEAN NOT NULL DEFAULT FALSE;
-- The editor that a call named, where `changed_by` holds the name on its key instead.
ALTER TABLE versions ADD COLUMN given_editor TEXT;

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

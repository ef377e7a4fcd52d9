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

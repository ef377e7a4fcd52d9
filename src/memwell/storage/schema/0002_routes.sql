-- Whether a server answered the hook, or keywords alone did, as they always had before this column.
ALTER TABLE recalls ADD COLUMN route TEXT NOT NULL DEFAULT 'keywords';
-- On a receipt's row without a memory: the prompt, command or path, what kind of request it was, and the cost of the whole receipt.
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

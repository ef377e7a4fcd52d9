ALTER TABLE api_keys ADD COLUMN is_read_only BOOLEAN NOT NULL DEFAULT FALSE;

-- Set where the author is the name on the key or token that wrote the text, and not one that a call gave.
ALTER TABLE memories ADD COLUMN is_author_verified BOOLEAN NOT NULL DEFAULT FALSE;
-- The editor that a call named, where `changed_by` holds the name on its key instead.
ALTER TABLE versions ADD COLUMN given_editor TEXT;

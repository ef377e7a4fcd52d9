-- Whether a server answered the hook, or keywords alone did, as they always had before this column.
ALTER TABLE recalls ADD COLUMN route TEXT NOT NULL DEFAULT 'keywords';

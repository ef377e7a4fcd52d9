-- A JSON list of the situations in which a memory should come back, or NULL if it names none.
ALTER TABLE memories ADD COLUMN recall_when TEXT;

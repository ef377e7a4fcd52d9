-- A JSON list of the situations in which a memory should come back, or NULL if it names none.
ALTER TABLE memories ADD COLUMN recall_when TEXT;

-- Memories that someone has left without cues on purpose. Nobody is asked to write some for them again.
CREATE TABLE cues_declined (
    memory BIGINT PRIMARY KEY REFERENCES memories ON DELETE CASCADE
);

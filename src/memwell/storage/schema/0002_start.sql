-- The start of every session reads the notes about the user, which are few among many.
CREATE INDEX memories_about_user ON memories (namespace, importance_score) WHERE scope = 'user' AND valid_to IS NULL AND parent_id IS NULL;

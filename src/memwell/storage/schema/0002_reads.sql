-- Where a memory's `access_count` differs from how much it was really used.
CREATE TABLE reads (
    memory BIGINT PRIMARY KEY REFERENCES memories ON DELETE CASCADE,
    -- Reads with get_by_memory_id, which that count leaves out.
    by_number BIGINT NOT NULL,
    -- Searches that returned it only to fill the page, which that count includes.
    by_chance BIGINT NOT NULL
);

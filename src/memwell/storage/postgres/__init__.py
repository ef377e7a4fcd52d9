"""What is particular to PostgreSQL: its pool, its dialect, its lock and pgvector."""

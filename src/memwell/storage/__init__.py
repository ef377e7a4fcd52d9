"""All SQL. Queries are written once, in the dialect that SQLite and PostgreSQL share."""

FORMAT_VERSION = 2

"""What is particular to SQLite: the file, its locks, its backups and the vector scan."""

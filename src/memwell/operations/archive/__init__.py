"""What the local user does with the archive of past sessions and commits."""

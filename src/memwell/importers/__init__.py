"""Readers of the files that memories come from."""

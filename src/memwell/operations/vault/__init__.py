"""Keeping a folder of Markdown notes and the store in step."""

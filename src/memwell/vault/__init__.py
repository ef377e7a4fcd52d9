"""Memories as files: Markdown notes, the graph file and canvases, and the folder and repository that hold them."""

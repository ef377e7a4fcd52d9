"""Walking the graph of entities and links."""

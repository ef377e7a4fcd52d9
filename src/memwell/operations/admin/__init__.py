"""What only the owner of a store does: keys, maintenance, imports, tags and sharing a vault."""

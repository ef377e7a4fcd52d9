"""What only the owner of a store does: keys, maintenance, imports, and sharing and watching a vault."""

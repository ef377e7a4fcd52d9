"""Connecting clients, and undoing that. Each is worked out as a plan, which is then shown or carried out."""

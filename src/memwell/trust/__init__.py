"""What may be stored, and how far it can be believed."""

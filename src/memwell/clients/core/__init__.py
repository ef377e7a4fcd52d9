"""What the description of every client is built from."""

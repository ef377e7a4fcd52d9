"""What comes back unasked. A hook runs this code itself when no server answers, so it loads no numpy or pydantic."""

"""What each hook does. Nothing here loads a model, numpy or pydantic, or writes to the database."""

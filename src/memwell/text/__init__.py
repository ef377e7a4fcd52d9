"""Pure functions over text. Nothing here reads a file, a clock or the environment."""

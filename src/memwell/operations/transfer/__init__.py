"""The items of an export: what they hold, and how they are stored again."""

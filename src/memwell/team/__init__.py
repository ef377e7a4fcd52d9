"""Talking to a team's server. Hooks use this package, so it loads neither numpy nor pydantic."""

"""Sending events to other servers: where they may go, how they are signed, and when they are tried again."""

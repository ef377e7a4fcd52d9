"""Past sessions and commits: reading them into a file of their own, and finding them there."""

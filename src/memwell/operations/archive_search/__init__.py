"""Finding and opening what the archive holds, for the tools and the dashboard."""

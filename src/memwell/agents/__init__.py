"""Living beside an agent: setting clients up, their hooks, and the review of their sessions."""

"""What the hooks have put before agents."""

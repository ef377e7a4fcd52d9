"""What people look at: the dashboard, the review and the public wiki."""

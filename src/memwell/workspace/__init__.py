"""Which project, branch and files a call is about."""

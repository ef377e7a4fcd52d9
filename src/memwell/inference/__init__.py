"""All model code: fetching, loading and running."""

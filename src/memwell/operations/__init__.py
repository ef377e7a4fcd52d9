"""What the product does. Each operation is one typed function, and `runtime` is the one way to call it."""

"""What every operation is built from: its declaration, its context, shared parameters and results."""

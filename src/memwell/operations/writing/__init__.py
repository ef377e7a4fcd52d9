"""Adding and changing memories: the write gate, the one edit and the one retire, and what follows from them."""

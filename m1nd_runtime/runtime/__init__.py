"""A workspace with its state, and the context of one call on it."""

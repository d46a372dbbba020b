"""Optional vectors for memories, and the models that make them."""

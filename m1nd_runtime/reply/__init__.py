"""Fitting lists and texts to the size of a reply."""

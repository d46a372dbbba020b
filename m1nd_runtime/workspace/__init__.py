"""Binding to a root, which files count, and how they are read and written."""

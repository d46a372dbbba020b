"""Tying a memory to the code that it cites, and judging whether that code has changed."""

"""Choosing the tests that are most likely to run a piece of code."""

"""Describing the graph: paths, a type's uses, metrics and diagrams."""

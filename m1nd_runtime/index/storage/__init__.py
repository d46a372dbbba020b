"""The files and rows that an index is kept in."""

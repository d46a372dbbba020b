"""Exporting memories, importing them, and copying them between stores."""

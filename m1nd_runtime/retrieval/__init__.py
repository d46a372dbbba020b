"""Finding things: ranking, text search, file views and the context of a symbol."""

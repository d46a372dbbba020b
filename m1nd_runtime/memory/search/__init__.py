"""Finding memories: by a query, by links, and by the code that an answer is about."""

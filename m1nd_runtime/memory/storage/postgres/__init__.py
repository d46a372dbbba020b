"""The shared store: PostgreSQL with pgvector. Only `address` may be imported without psycopg."""

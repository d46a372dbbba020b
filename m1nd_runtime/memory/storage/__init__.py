"""Where memories are kept: SQLite on this machine, or a team's PostgreSQL."""

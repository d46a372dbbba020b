"""What the dashboard's views read, beyond the tools."""

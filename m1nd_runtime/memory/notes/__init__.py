"""Notes in the L1GHT format: their claims in the store, and their Markdown files."""

"""What an expression refers to. One evaluator serves every language."""

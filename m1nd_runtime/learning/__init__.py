"""What feedback and earlier fixes say: signals for ranking, and trust, tremor and risk."""

"""Whether m1nd's answers can be relied on, and the state of its index and its process."""

"""JSPACE: the few memories that are most in use, and the activity that they come from."""

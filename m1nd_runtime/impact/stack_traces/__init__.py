"""From a stack trace to the code that is most likely at fault."""

"""Features of a sample of evaluated solutions. Nothing here evaluates a problem."""

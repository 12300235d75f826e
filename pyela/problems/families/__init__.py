"""The built-in problem families, one per module."""

"""The analyses. Each takes a ``Dataset`` and returns a ``Result``."""

"""A table of measured solutions as a problem."""

"""Parsing and validation of a study specification."""

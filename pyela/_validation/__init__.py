"""Validation and conversion of user input. Invalid input raises ``InputError``."""

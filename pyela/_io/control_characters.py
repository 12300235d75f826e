"""Sanitising of user-supplied names for terminals, tables and figures."""

import re


def replace_control_characters(value: object) -> str:
    """Return ``str(value)`` with a space for each control character.

    Such characters would move a terminal's cursor, break a line or make an SVG file invalid.
    """
    return re.sub("[\x00-\x1f\x7f-\x9f\u2028-\u202e\ufffe\uffff]", " ", str(value))

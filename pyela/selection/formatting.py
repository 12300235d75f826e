"""Number formats for the reasons and notes of a recommendation."""


def format_number(value: float) -> str:
    """Format `value` with three significant digits, or from 1,000 as an integer."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.3g}"


def format_range(minimum: float, maximum: float) -> str:
    """Return "2 to 5", or one number if both have the same text."""
    return " to ".join(dict.fromkeys([format_number(minimum), format_number(maximum)]))

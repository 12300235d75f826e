"""The properties of the indicators that an analysis recognises by name."""

from typing import NamedTuple


class Indicator(NamedTuple):
    """The properties of an indicator.

    ``uses_front`` and ``uses_point`` say whether it depends on the reference front and on the
    reference point, and ``has_units`` whether it has the units of the objectives.
    """

    display_name: str
    is_maximised: bool = False
    uses_front: bool = True
    uses_point: bool = False
    has_units: bool = False


BUILTIN_INDICATORS = frozendict(
    epsilon=Indicator("ε indicator"),
    epsilon_additive=Indicator("additive ε indicator", has_units=True),
    hv_deviation=Indicator("hypervolume deviation", uses_point=True),
    hypervolume=Indicator(
        "hypervolume", is_maximised=True, uses_front=False, uses_point=True, has_units=True
    ),
    igd_plus=Indicator("IGD+", has_units=True),
    igd_plus_normalised=Indicator("normalised IGD+"),
)
# Whether a larger result is better, by the lower-case name of a column.
IS_MAXIMISED = frozendict(
    {name: indicator.is_maximised for name, indicator in BUILTIN_INDICATORS.items()}
    | dict.fromkeys(("igd", "igd+", "runtime", "time", "par10", "error"), False)
    | dict.fromkeys(("hv", "accuracy"), True)
)


def get_indicator(name: str) -> Indicator:
    """Return the properties of ``name``. A custom indicator may depend on both references."""
    display_name = "IGD" if name == "igd" else name
    return BUILTIN_INDICATORS.get(name, Indicator(display_name, uses_point=True))

"""Checks the parameters of a user's function, so that a wrong one fails before any evaluation."""

import inspect
from annotationlib import Format
from collections.abc import Callable, Sequence
from functools import partial

from pyela._core import InputError


def validate_signature(
    function: Callable[..., object],
    name: str,
    positional_names: Sequence[str],
    optional_names: Sequence[str] = (),
) -> list[str]:
    """Return the ``optional_names`` that are parameters of ``function``.

    Raise ``InputError`` unless it accepts those by keyword, after one argument for each of
    ``positional_names``. A compiled function without a signature is accepted.
    """
    # FORWARDREF tolerates annotations whose names are undefined at run time.
    read_signature = partial(inspect.signature, annotation_format=Format.FORWARDREF)
    keyword_names = []
    try:
        if optional_names:
            parameters = read_signature(function).parameters
            keyword_names = [each for each in optional_names if each in parameters]
        # A decorator may supply arguments of the function that it wraps.
        signature = read_signature(function, follow_wrapped=False)
        signature.bind(*positional_names, **dict.fromkeys(keyword_names))
    except TypeError as error:
        raise InputError(f"{name} must take ({', '.join(positional_names)}): {error}") from None
    except ValueError:
        pass
    return keyword_names

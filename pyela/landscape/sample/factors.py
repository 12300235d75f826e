"""Factors: the inputs whose importance is measured.

They are the variables of a vector, each item's position in a permutation, and whether a subset
holds each item that occurs in the sample.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyela.landscape.sample.design_matrices import Indices, get_variable_types, invert_permutations
from pyela.landscape.sample.rows import Sample
from pyela.spaces import Codes, Permutations, Subsets


class Factors(NamedTuple):
    """Each factor's name, its values by code, their number, and whether they are ordered."""

    names: list[str]
    values: Sequence[Sequence[object]]
    sizes: Codes
    is_ordered: NDArray[np.bool_]


def list_factors(sample: Sample) -> Factors:
    """Return the factors of the sample's space."""
    space = sample.space
    if not isinstance(space, Permutations | Subsets):
        return Factors(list(sample.variable_names), sample.values, *get_variable_types(space))
    values = ("out", "in") if isinstance(space, Subsets) else range(1, space.n + 1)
    items = sample.used_codes.tolist() if isinstance(space, Subsets) else sample.values[0]
    names = [f"item {item}" for item in items]
    is_ordered = np.full(len(names), isinstance(space, Permutations))
    return Factors(names, [values] * len(names), np.full(len(names), len(values)), is_ordered)


def encode_factors(sample: Sample, rows: Indices) -> Codes:
    """Return the code of each factor's value in the solutions at ``rows``."""
    codes = sample.codes[rows]
    if isinstance(sample.space, Subsets):
        memberships = np.zeros((len(codes), len(sample.used_codes)), np.int64)
        np.put_along_axis(memberships, sample.used_codes.searchsorted(codes), 1, axis=1)
        return memberships
    return invert_permutations(codes) if isinstance(sample.space, Permutations) else codes

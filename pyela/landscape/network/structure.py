"""The arrays of a plain or compressed network, which are independent of the user's column names."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyela._validation.arrays import Floats

type Integers = NDArray[np.int64]


class Structure(NamedTuple):
    """The first four arrays have a value per node; ``sizes`` counts its solutions.

    ``edges`` has the rows source and target, and in a compressed network also weight.
    """

    ranks: Integers
    components: Integers
    violations: Floats
    sizes: Integers
    edges: Integers
    is_constrained: bool

    @property
    def is_compressed(self) -> bool:
        return len(self.edges) == 3

    def merge_nodes(self, labels: Integers, edges: Integers) -> Structure:
        """Return the structure with a node per label. Nodes of one label have equal values."""
        sizes = np.bincount(labels)
        members = np.empty_like(sizes)
        members[labels] = np.arange(len(labels))
        values = self.ranks[members], self.components[members], self.violations[members]
        return Structure(*values, sizes, edges, self.is_constrained)

    def find_sinks(self) -> NDArray[np.bool_]:
        """Return whether each node of a compressed network has no outgoing edge."""
        is_sink: NDArray[np.bool_] = np.bincount(self.edges[0], minlength=len(self.ranks)) == 0
        return is_sink

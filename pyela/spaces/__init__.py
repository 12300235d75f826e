"""Search spaces: what a solution is, and which solutions are its neighbours.

The engine represents each variable by a *code*: the zero-based index of its value among that
variable's values. Only ``Integers`` has values that differ from their codes.
"""

from pyela.spaces.base import Codes, SolutionsLike, Space
from pyela.spaces.bit_strings import BitStrings
from pyela.spaces.integers import Integers
from pyela.spaces.permutations import Permutations
from pyela.spaces.subsets import Subsets

__all__ = ["BitStrings", "Codes", "Integers", "Permutations", "SolutionsLike", "Space", "Subsets"]

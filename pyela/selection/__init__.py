"""Algorithm selection: recommend an algorithm for a problem and a budget, and run it.

`api` and `candidates` validate the arguments, and `search` is the course of a call. `runner` runs
algorithms on its evaluations, and `decision` says which: by `selector`, which predicts their losses
from `training_data`, or by `trial`. `optimiser` is the same search without a function to call.
"""

lazy from pyela.selection.api import recommend, solve
lazy from pyela.selection.optimiser import Optimiser, TellSummary
lazy from pyela.selection.results import Recommendation, Solved

__all__ = ["Optimiser", "Recommendation", "Solved", "TellSummary", "recommend", "solve"]

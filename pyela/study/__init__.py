"""Studies: features and algorithm runs on many instances, stored as tables in a directory.

Each subpackage imports only from those after it: ``execution``, ``storage``, ``specification``,
``design``.
"""

lazy from pyela.study.estimate import Estimate
lazy from pyela.study.study import Study

__all__ = ["Estimate", "Study"]

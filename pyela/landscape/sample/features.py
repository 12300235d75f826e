"""`compute_sample_features`. The modules that it needs are imported when it is first called."""

from pyela._validation.arrays import Series
from pyela.problems.table.reader import Columns
lazy from pyela.landscape.sample.analysis import analyse_sample, tabulate_features
lazy from pyela.landscape.sample.sources import read_sample


def compute_sample_features(
    source: object,
    *,
    maximise: Columns = (),
    minimise: Columns = (),
    variables: Columns | None = None,
) -> Series:
    """Compute landscape features from solutions that are already evaluated.

    Parameters
    ----------
    source : Table, Solved, pandas.DataFrame or path
        A table, a result with a ``history``, or the data or file of a table or a log.
    maximise, minimise, variables : str or list of str, optional
        For a DataFrame or a path: the columns, as for ``Table``.

    Returns
    -------
    pandas.Series
        The features by name, such as ``nondominated_fraction``, ``additive_r2[size]`` and
        ``importance[size, level]``. A name without brackets is the mean over the objectives. What
        the rows do not define is NaN.

    Notes
    -----
    Nothing is evaluated. Repeated solutions are averaged, and failed and infeasible ones count
    only in ``feasible_fraction`` and ``failed_fraction``. The same rows give the same features, in
    any order. Distances and models use a fixed subsample of a large sample, so that time is at
    most about linear in the rows. Rows from a search describe the region that it visited, and not
    the whole space; docs/samples.md defines each feature, and measures that bias.

    Examples
    --------
    >>> import pandas as pd
    >>> import pyela
    >>> rows = [(a, b, 3 * a + b, b - a) for a in range(4) for b in range(4)]
    >>> frame = pd.DataFrame(rows, columns=["a", "b", "cost", "gain"])
    >>> features = pyela.compute_sample_features(frame, minimise="cost", maximise="gain")
    >>> features[["additive_r2", "importance[cost, a]"]].round(3).tolist()
    [1.0, 0.9]
    """
    return tabulate_features(analyse_sample(read_sample(source, maximise, minimise, variables)))

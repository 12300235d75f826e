"""An interpretable selection rule: a small decision tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier

from pyela.analysis.data.arguments import validate_count
from pyela.analysis.data.arrays import Floats, Indices, Mask, compute_best_mask
from pyela.analysis.data.dataset import Dataset
from pyela.analysis.data.feature_sets import format_symbol, select_feature_values
from pyela.analysis.methods.portfolio import compute_losses
from pyela.analysis.models.cross_validation import FitTask, Validation
from pyela.analysis.models.selectors import ClassificationSelector, find_best_algorithms
from pyela.analysis.output import selection_plots
from pyela.analysis.output.plot_style import Size
from pyela.analysis.output.result import Result
from pyela.analysis.output.table_formatting import format_column

_MIN_LEAF_FRACTION = 0.02


@dataclass(frozen=True, eq=False)
class Node:
    """A node of the tree. ``counts`` is the number of its instances where each algorithm is best.

    A tie counts only for the algorithm with the better mean over all instances. ``tests[i]``, such
    as "≤ 0.5", is the condition on ``feature`` for ``children[i]``.
    """

    counts: Indices
    feature: str = ""
    tests: tuple[str, ...] = ()
    children: tuple[Node, ...] = ()

    def iter_leaves(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Node]]:
        """Yield each leaf with the conditions on the path to it."""
        if not self.children:
            yield path, self
        for test, child in zip(self.tests, self.children, strict=True):
            yield from child.iter_leaves((*path, f"{self.feature} {test}"))

    def iter_rows(self, condition: str, depth: int = 0) -> Iterator[selection_plots.TreeRow]:
        """Yield this node and its descendants in pre-order."""
        yield selection_plots.TreeRow(depth, condition, self.counts, not self.children)
        for test, child in zip(self.tests, self.children, strict=True):
            yield from child.iter_rows(f"{self.feature} {test}", depth + 1)


@dataclass(frozen=True, eq=False, repr=False)
class DecisionTree(Result):
    """The result of ``decision_tree``.

    Attributes
    ----------
    root : Node
        The tree that was fitted to all instances.
    algorithms : list of str
        The algorithms' names, in the order of a node's ``counts``.
    error : float
        The cross-validated fraction of the instances where another algorithm has a better mean.
    """

    root: Node
    algorithms: list[str]
    error: float

    @property
    def caption(self) -> str:
        return f"A tree that misses the best mean on {100 * self.error:.1f} % of held-out instances"

    def to_frame(self) -> pd.DataFrame:
        """Convert the result to a tidy table.

        Returns
        -------
        DataFrame
            A row per leaf: its ``rule``, the selected ``algorithm``, its number of ``instances``,
            and the number on which that algorithm is ``best``.
        """
        rows = [
            (_format_rule(path), self._select_algorithm(leaf), leaf.counts.sum(), leaf.counts.max())
            for path, leaf in self.root.iter_leaves()
        ]
        return pd.DataFrame(rows, columns=["rule", "algorithm", "instances", "best"])

    def summary(self) -> pd.DataFrame:
        """Format the table that is printed, as text cells.

        Returns
        -------
        DataFrame
            Each leaf's rule, algorithm, size and accuracy.
        """
        table = self.to_frame()
        cells = {
            "If": table["rule"],
            "Run": table["algorithm"],
            "Instances": format_column(table["instances"], 0),
            "Best, %": format_column(100 * table["best"] / table["instances"], 0),
        }
        return pd.DataFrame(cells)

    def plot(self, *, ax: Axes | None = None, size: Size | None = None) -> Figure:
        """Draw the tree, with a row per node.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            The axes to draw on, instead of a new figure.
        size : tuple of float, optional
            The new figure's width and height in inches; by default one column of a paper.

        Returns
        -------
        matplotlib.figure.Figure
            A bar per node, which shows how often each algorithm is best on its instances.
        """
        rows = list(self.root.iter_rows("all instances"))
        return selection_plots.plot_tree(rows, self.algorithms, ax, size)

    def _select_algorithm(self, node: Node) -> str:
        return self.algorithms[int(node.counts.argmax())]


def decision_tree(
    data: Dataset,
    features: Sequence[str] | None = None,
    *,
    depth: int = 3,
    validation: Validation | None = None,
) -> DecisionTree:
    """Fit a CART classifier of the algorithm with the best mean.

    A leaf has at least 2 % of the instances. A subtree whose leaves all select the same algorithm
    is merged into one leaf.

    Parameters
    ----------
    data : Dataset
        The features, and the runs of at least two algorithms.
    features : sequence of str, optional
        Columns of ``data.table``; by default the first of ``standard_sets(data)``.
    depth : int, default 3
        The maximum depth of the tree.
    validation : Validation, optional
        The splits for the error rate; by default ``Validation()``.

    Returns
    -------
    DecisionTree
        The rules, in the features' units, and their cross-validated error rate.

    Notes
    -----
    The method is that of Liefooghe et al. (2020), Figures 12 and 13. For N instances and p
    features, each split and the final tree take O(``depth`` × p N log N) time.

    Examples
    --------
    >>> table = pd.DataFrame({"instance": range(20), "x": [0, 1] * 10})
    >>> runs = pd.DataFrame({"instance": range(20), "a": [0, 1] * 10, "b": 0.5})
    >>> data = Dataset(table, runs, maximise=True)
    >>> decision_tree(data, validation=Validation(n_jobs=1)).to_frame()["rule"].tolist()
    ['x ≤ 0.5', 'x > 0.5']
    """
    validate_count("depth", depth)
    validation = validation or Validation()
    losses, values = compute_losses(data.performance), select_feature_values(data, features)
    cart = DecisionTreeClassifier(
        max_depth=depth, min_samples_leaf=_MIN_LEAF_FRACTION, random_state=validation.seed
    )
    X, labels = values.to_numpy(float), find_best_algorithms(losses)
    selector = ClassificationSelector(cart)
    (fits,) = validation.run(data, [FitTask([selector], X, losses)], "Decision tree")
    is_worse = ~compute_best_mask(losses)
    errors = [is_worse[fit.test, fit.output.argmax(axis=1)].mean() for fit in fits]
    scaler, classifier = clone(selector).fit(X, losses, data.groups).model_

    def build_node(node_id: int, rows: Indices) -> Node:
        """Convert scikit-learn's node ``node_id``, which the instances ``rows`` reach."""
        leaf = Node(np.bincount(labels[rows], minlength=losses.shape[1]))
        # With a single class, the classifier is a dummy without ``tree_``.
        if np.count_nonzero(leaf.counts) < 2 or classifier.tree_.children_left[node_id] < 0:
            return leaf
        tree = classifier.tree_
        column = tree.feature[node_id]
        threshold = tree.threshold[node_id] * scaler.scale_[column] + scaler.mean_[column]
        x = X[rows, column]
        is_left = np.where(np.isnan(x), bool(tree.missing_go_to_left[node_id]), x <= threshold)
        children = (
            build_node(tree.children_left[node_id], rows[is_left]),
            build_node(tree.children_right[node_id], rows[~is_left]),
        )
        selected = {each.counts.argmax() for child in children for _, each in child.iter_leaves()}
        if len(selected) == 1:
            return leaf
        feature = format_symbol(values.columns[column])
        return Node(leaf.counts, feature, _format_tests(threshold, x, is_left), children)

    root = build_node(0, np.arange(len(data)))
    return DecisionTree(root, data.algorithms, float(np.mean(errors)))


def _format_rule(path: tuple[str, ...]) -> str:
    """Join conditions with "and", with parentheses around those that contain "or"."""
    conditions = (
        f"({condition})" if len(path) > 1 and condition.endswith(" or missing") else condition
        for condition in path
    )
    return " and ".join(conditions) or "always"


def _format_tests(threshold: float, x: Floats, is_left: Mask) -> tuple[str, ...]:
    """Format both sides of a split, with the fewest digits (from 3) that partition ``x`` alike."""
    if np.isinf(threshold):  # the split separates NaN from all other values
        return "known", "missing"
    roundings = (float(f"{threshold:.{digits}g}") for digits in range(3, 18))
    rounded = next(value for value in roundings if np.array_equal(x <= value, x <= threshold))
    text = repr(rounded).removesuffix(".0")
    sides = {f"≤ {text}": is_left, f"> {text}": ~is_left}
    return tuple(
        test + " or missing" * bool(np.isnan(x[side]).any()) for test, side in sides.items()
    )

"""Cross-validation: the splits, the default models, and a cache of fits."""

import sys
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import joblib
import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.model_selection import PredefinedSplit, RepeatedKFold, ShuffleSplit
from tqdm import tqdm

from pyela._io.pickling import PicklableCall
from pyela.analysis.data.arguments import MAX_TREE_COUNT, validate_count, validate_job_count
from pyela.analysis.data.arrays import Floats, Indices
from pyela.analysis.data.column_validation import NotSupported, validate_names
from pyela.analysis.data.dataset import Dataset, Seed
from pyela.analysis.data.splits import Split, count_groups, encode_groups, select_rows
from pyela.analysis.models.adapters import Model, get_fitted_attribute
from pyela.analysis.models.blended_regression import BlendedRegressor
from pyela.analysis.models.family_splits import EACH_FAMILY, describe_family_splits, split_families
from pyela.analysis.models.forests import (
    DEFAULT_CANDIDATES,
    DEFAULT_TREE_COUNT,
    FORESTS,
    make_forest,
)
from pyela.analysis.models.selectors import RegressionSelector
from pyela.analysis.models.target_transform import DEFAULT_LEVEL

MIN_INSTANCES = 10
_MIN_GROUPS_FOR_TEN_FOLDS = 1000
# An unpruned tree has about one leaf per row, so this bounds the memory of a forest.
_MAX_LEAVES_PER_FOREST = 1_000_000
_MAX_SPLIT_COUNT = 1000
# The minimum, and any maximum, of each count of a ``Validation``.
_COUNT_BOUNDS: frozendict[str, tuple[int, ...]] = frozendict(
    folds=(2, _MAX_SPLIT_COUNT),
    holdouts=(2, _MAX_SPLIT_COUNT),
    trees=(1, MAX_TREE_COUNT),
    candidates=(1,),
)


@dataclass(frozen=True, eq=False)
class FitTask:
    """``models`` to fit to ``X`` and ``y`` on every split. Their outputs are averaged."""

    models: Sequence[Model]
    X: Floats
    y: Floats
    with_importances: bool = False

    def get_cache_key(self) -> object:
        """Return a key that is unique while ``models`` are alive, since it has their addresses.

        A function's ``repr`` has its address, and ``id`` distinguishes a class that was redefined.
        """
        with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
            settings = [
                f"{name} {id(type(value))} {value!r}"
                for model in self.models
                for name, value in [("", model), *model.get_params().items()]
            ]
        return settings, self.X.shape, self.X.tobytes(), self.y.tobytes()


@dataclass(frozen=True, eq=False)
class SplitFit:
    """The result of a ``FitTask`` on one split.

    ``output`` has a row per index in ``test``: a regressor's predictions or a selector's scores.
    ``weights`` has those of a default model's candidates, by name.
    """

    train: Indices
    test: Indices
    output: Floats
    importances: Floats | None
    weights: Mapping[str, float] = frozendict()


@dataclass(eq=False)
class Validation:
    """The splits and default models with which analyses are scored.

    Analyses that share a ``Validation`` share its splits, and no fit is repeated. By default there
    are ten splits: an ASlib scenario's predefined folds, or 10 folds, or below 1,000 instances
    5 folds twice, so that a test part is large enough to score. The default regressor is a
    ``BlendedRegressor``, the default selector is ``RegressionSelector()``, and the default
    classifier has 100 extremely randomised trees.

    Parameters
    ----------
    folds : int, optional
        The number of folds for k-fold cross-validation, at most 1,000.
    holdouts : int, optional
        The number of random 90/10 splits, at most 1,000. Excludes ``folds``.
    test_families : "each" or sequence of str, optional
        Problem families, of ``data.families``, to test on. Each is the test part of one split, and
        the training part is the other families. With "each", every family is held out in turn.
        Excludes ``folds`` and ``holdouts``.
    trees : int, optional
        The number of trees, at most 100,000. If given, regressions use a forest too.
    forest : {"extra", "random"}, optional
        The kind of forest. If given, regressions use a forest too.
    candidates : int or None, default 24
        The maximum number of features tried at each node of a forest; None for all, as in the
        papers. It does not apply to the blends.
    rng : int, numpy.random.Generator or None, default 0
        The seed of the splits and models.
    n_jobs : int, optional
        The number of worker processes; by default one per core.
    progress : bool, default False
        Whether to show a progress bar on a terminal.

    Attributes
    ----------
    seed : int
        The integer seed that was drawn from ``rng``.

    Examples
    --------
    >>> import pandas as pd
    >>> data = Dataset(pd.DataFrame({"instance": range(20), "x": range(20)}))
    >>> Validation().describe(data)
    '5 folds, twice'
    >>> [len(test) for train, test in Validation(folds=4).splits(data)]
    [5, 5, 5, 5]
    """

    _: KW_ONLY
    folds: int | None = None
    holdouts: int | None = None
    test_families: str | Sequence[str] | None = None
    trees: int | None = None
    forest: str | None = None
    candidates: int | None = DEFAULT_CANDIDATES
    rng: Seed = 0
    n_jobs: int | None = None
    progress: bool = False
    seed: int = field(init=False, repr=False)
    _fit_cache: dict[tuple[str, bool], list[SplitFit]] = field(
        init=False, repr=False, default_factory=dict
    )
    # Keeps the models of ``_fit_cache`` and their parameters alive, so that no address is reused.
    _cached_objects: list[object] = field(init=False, repr=False, default_factory=list)

    def __post_init__(self) -> None:
        if self.folds is not None and self.holdouts is not None:
            raise ValueError("give folds or holdouts, not both")
        if (families := self.test_families) is not None:
            if self.folds is not None or self.holdouts is not None:
                raise ValueError("test_families defines the splits; omit folds and holdouts")
            names = [families] if isinstance(families, str) else families
            if not (isinstance(names, Collection) and len(names)):
                raise ValueError(
                    f"test_families must be {EACH_FAMILY!r} or a list of families, got {families!r}"
                )
        for name, bounds in _COUNT_BOUNDS.items():
            if (value := getattr(self, name)) is not None:
                validate_count(name, value, *bounds)
        validate_job_count(self.n_jobs)
        validate_names([self.forest or "extra"], list(FORESTS), "forest")
        self.seed = int(np.random.default_rng(self.rng).integers(2**31))

    def splits(self, data: Dataset) -> list[Split]:
        """Split the instances, with each of ``data.groups`` on one side of every split.

        Parameters
        ----------
        data : Dataset
            At least ten groups, and two per fold.

        Returns
        -------
        list of tuple of ndarray
            The training and test indices into ``data.instances`` of each split.
        """
        if self.test_families is not None:
            return list(split_families(data, self.test_families, MIN_INSTANCES).values())
        groups = encode_groups(data.groups)
        splitter, _ = self._make_splitter(data)
        return [
            (select_rows(groups, train), select_rows(groups, test))
            for train, test in splitter.split(np.unique(groups))
        ]

    def describe(self, data: Dataset) -> str:
        """Describe the splits for a caption.

        Parameters
        ----------
        data : Dataset
            The instances to split.

        Returns
        -------
        str
            A phrase such as "10 folds, over 40 groups".
        """
        if self.test_families is not None:
            splits = split_families(data, self.test_families, MIN_INSTANCES)
            return describe_family_splits(data, splits)
        group_count = count_groups(data.groups)
        _, description = self._make_splitter(data)
        return description + f", over {group_count:,} groups" * (group_count < len(data))

    def _make_splitter(self, data: Dataset) -> tuple[Any, str]:
        """Return a scikit-learn splitter of the group codes, and its description."""
        group_count = count_groups(data.groups)
        if group_count < (minimum := max(MIN_INSTANCES, 2 * (self.folds or 0))):
            raise NotSupported(
                f"cross-validation needs {minimum} instances, and there are {group_count}"
                + " if each group counts once (see --groups)" * (group_count < len(data))
            )
        if self.holdouts:
            test_size = max(2, round(group_count / 10))
            splitter = ShuffleSplit(self.holdouts, test_size=test_size, random_state=self.seed)
            return splitter, f"{self.holdouts} random 90/10 splits"
        if not self.folds and data.folds is not None:
            # A group goes to the fold of its first instance.
            group_folds = data.folds[~data.groups.duplicated()]
            if group_folds.nunique() > 1:
                return PredefinedSplit(group_folds), f"the scenario's {group_folds.nunique()} folds"
        if self.folds or group_count >= _MIN_GROUPS_FOR_TEN_FOLDS:
            folds, repeats = self.folds or 10, 1
        else:
            folds, repeats = 5, 2
        splitter = RepeatedKFold(n_splits=folds, n_repeats=repeats, random_state=self.seed)
        return splitter, f"{folds} folds" + ", twice" * (repeats > 1)

    @property
    def _uses_regression_forest(self) -> bool:
        return self.forest is not None or self.trees is not None

    def describe_models(self) -> str:
        """Describe the default models for a report.

        Returns
        -------
        str
            A phrase such as "500 extremely randomised trees".
        """
        kind = "random-forest" if self.forest == "random" else "extremely randomised"
        trees = f"{self.trees or DEFAULT_TREE_COUNT} {kind} trees"
        blend = "a blend of kernel regression and trees, weighted within each training part"
        return trees if self._uses_regression_forest else f"{blend}; to classify, {trees}"

    def models(self, model: Model, X: Floats, *, classify: bool = False) -> list[Model]:
        """Create the unfitted models of one task, whose outputs are to be averaged.

        Parameters
        ----------
        model : estimator or None
            A scikit-learn estimator, or None for the default.
        X : ndarray of shape (instance_count, feature_count)
            The features. Only their shape is used.
        classify : bool, default False
            Whether the default is a classifier.

        Returns
        -------
        list of estimator
            One model, or a large forest in several parts, which bounds the memory of a fit.
        """
        if model is not None:
            return [_validate_model(model, classify)]
        if not classify and not self._uses_regression_forest:
            return [BlendedRegressor(self.seed)]
        tree_count = self.trees or DEFAULT_TREE_COUNT
        part_count = min(tree_count, -(-tree_count * len(X) // _MAX_LEAVES_PER_FOREST))
        return [
            make_forest(
                X.shape[1],
                classify=classify,
                kind=self.forest or "extra",
                tree_count=len(trees),
                candidates=self.candidates,
                seed=self.seed + part_index,
            )
            for part_index, trees in enumerate(np.array_split(range(tree_count), part_count))
        ]

    def create_selectors(
        self, model: Model, X: Floats, level: float = DEFAULT_LEVEL
    ) -> list[RegressionSelector]:
        """Create the unfitted selectors of one task, whose scores are to be averaged.

        Parameters
        ----------
        model : regressor or None
            A scikit-learn regressor, or None for the default.
        X : ndarray of shape (instance_count, feature_count)
            The features. Only their shape is used.
        level : float in (0, 1], default 0.1
            The factor on each instance's mean in the target, as in ``RegressionSelector``.

        Returns
        -------
        list of RegressionSelector
            The default blend, or a selector for each of ``models``.
        """
        if model is None and not self._uses_regression_forest:
            return [RegressionSelector(level=level, random_state=self.seed)]
        return [RegressionSelector(each, level=level) for each in self.models(model, X)]

    def run(self, data: Dataset, jobs: Sequence[FitTask], title: str) -> list[list[SplitFit]]:
        """Fit each task on each split, unless the fit is cached. The analyses call this.

        Parameters
        ----------
        data : Dataset
            The instances to split.
        jobs : sequence of FitTask
            Models with their features and targets, a row per instance.
        title : str
            The label of the progress bar.

        Returns
        -------
        list of list of SplitFit
            The held-out outputs, by task and split.
        """
        splits, groups = self.splits(data), encode_groups(data.groups)
        digests = [joblib.hash((task.get_cache_key(), splits, groups)) for task in jobs]
        # A fit with importances also serves a task without them, but not the reverse.
        keys = [
            (digest, task.with_importances or (digest, True) in self._fit_cache)
            for digest, task in zip(digests, jobs, strict=True)
        ]
        uncached = {
            key: task for key, task in zip(keys, jobs, strict=True) if key not in self._fit_cache
        }
        arguments = [(task, groups, *split) for task in uncached.values() for split in splits]
        fits = self.map(_fit_split, arguments, title)
        for index, (key, task) in enumerate(uncached.items()):
            self._cached_objects += [(model, model.get_params()) for model in task.models]
            self._fit_cache[key] = fits[index * len(splits) : (index + 1) * len(splits)]
        return [self._fit_cache[key] for key in keys]

    def map[T](self, work: Callable[..., T], tasks: Sequence[Iterable[Any]], title: str) -> list[T]:
        """Call a function for each task, in ``n_jobs`` worker processes.

        Parameters
        ----------
        work : callable
            The function.
        tasks : sequence of tuple
            The positional arguments of each call.
        title : str
            The label of the progress bar.

        Returns
        -------
        list
            The return values, in the order of ``tasks``.
        """
        parallel = joblib.Parallel(validate_job_count(self.n_jobs), return_as="generator")
        results = parallel(joblib.delayed(PicklableCall(work, *task))() for task in tasks)
        disable = None if self.progress else True  # None: enabled only on a terminal
        return list(tqdm(results, title, len(tasks), leave=False, disable=disable, unit="fit"))


def average_by_instance(fits: list[SplitFit], values: list[Floats], instance_count: int) -> Floats:
    """Average ``values``, an array per test part, over the splits; NaN for an untested instance."""
    test_indices = np.concatenate([fit.test for fit in fits])
    sums = np.bincount(test_indices, np.concatenate(values), instance_count)
    with np.errstate(invalid="ignore"):
        return sums / np.bincount(test_indices, None, instance_count)


def _validate_model(model: Model, classify: bool) -> Model:
    kind, is_other_kind = ("classifier", is_regressor) if classify else ("regressor", is_classifier)
    if isinstance(model, type) or not hasattr(model, "get_params") or is_other_kind(model):
        raise ValueError(f"model must be an instance of a scikit-learn {kind}, got {model!r}")
    return model


def _fit_split(task: FitTask, groups: Indices, train: Indices, test: Indices) -> SplitFit:
    outputs, importances = [], []
    for model in task.models:
        fitted = clone(model).fit(task.X[train], task.y[train], groups[train])
        # A selector's ``predict`` returns names; its ``preferences`` can be averaged.
        outputs.append(getattr(fitted, "preferences", fitted.predict)(task.X[test]))
        if task.with_importances:
            values = get_fitted_attribute(fitted, "feature_importances_")
            importances += [] if values is None else [values]
    mean_importances = np.mean(importances, axis=0) if importances else None
    weights = get_fitted_attribute(fitted, "candidate_weights_") or {}
    return SplitFit(train, test, np.mean(outputs, axis=0), mean_importances, weights)

"""The ``Dataset``: features, parameters and performance of a set of instances."""

import copy
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pyela._io.csv_files import FilePath, read_table
from pyela.analysis.data.algorithm_table import build_configurations
from pyela.analysis.data.arguments import validate_count
from pyela.analysis.data.column_validation import (
    KEY_COLUMN_ALIASES,
    SIZE_COLUMNS,
    NotSupported,
    format_names,
    validate_names,
)
from pyela.analysis.data.dataset_notes import (
    describe_failures,
    describe_groups,
    describe_infeasible_runs,
)
from pyela.analysis.data.feature_table import (
    SampledFeatures,
    parse_sampling_settings,
    split_feature_table,
)
from pyela.analysis.data.instance_groups import (
    Groups,
    infer_groups,
    read_groups,
    split_group_column,
)
from pyela.analysis.data.instance_table import (
    find_complete_instances,
    merge_parameters,
    read_families,
)
from pyela.analysis.data.main_samplings import describe_missing_samplings, merge_samplings
from pyela.analysis.data.performance import Performance
from pyela.analysis.data.run_columns import find_non_algorithm_columns
from pyela.analysis.data.run_status import is_failure_marker, is_status_name
from pyela.analysis.data.run_table import build_performance
from pyela.analysis.data.studies.combination import combine_studies
from pyela.analysis.data.studies.source import StudyTables
from pyela.analysis.data.target_leakage import check_target_leakage

type Seed = int | np.random.Generator | None


class Dataset:
    """Validated tables of features and runs: the input of every analysis.

    The tables are reduced to one row per instance, sorted by id, so that no split can divide an
    instance. At least one of ``features`` and ``runs`` is required.

    Parameters
    ----------
    features : DataFrame, optional
        A row per ``instance``, or per instance and ``sampling``, with a column per feature and
        optionally the cost in ``evaluations``.
    runs : DataFrame, optional
        The columns ``instance``, ``algorithm``, the indicator, and optionally ``run``, ``status``,
        ``checkpoint`` and ``evaluations``; or else ``instance`` and a column per algorithm.
    instances : DataFrame, optional
        A row per ``instance``, with the sizes ``n`` and ``m`` and the generator parameters.
    samplings : DataFrame, optional
        A row per ``sampling``, with settings such as ``kind`` and ``length``.
    indicator : str, optional
        The result column of ``runs``. The default is the only one, or a study's first.
    maximise : bool, optional
        Whether a larger result is better. Required unless the indicator's name implies it.
    parameters : collection of str, optional
        The columns of ``features`` that are generator parameters; by default rho, k and k_n.
    penalty : float, optional
        The result of a run with a failure status or a blank result. By default it is worse than
        every successful result on the instance.
    groups : str, Series or dict, optional
        The instances that no split separates: a column name, or labels by instance id. By default,
        copies of one problem are detected from the tables.
    algorithms : DataFrame, optional
        A row per ``algorithm``, with its base ``name`` and a column per parameter. By default they
        are parsed from labels such as ``nsga2(population=20)``.

    Attributes
    ----------
    parameters : DataFrame
        The sizes and generator parameters, with a row per instance.
    samplings : dict of str to SampledFeatures
        The features and their cost, by sampling label.
    settings : DataFrame
        The table ``samplings``, indexed by label.
    groups : Series
        Each instance's group code.
    families : Series or None
        Each instance's problem family, from a column ``problem`` or ``family``. It may be replaced.
    folds : Series or None
        Each instance's predefined fold, as an ASlib scenario has.
    notes : list of str
        Messages about excluded data, failed runs and groups.

    Examples
    --------
    >>> features = pd.DataFrame({"instance": ["a", "b"], "ruggedness": [0.1, 0.9]})
    >>> runs = pd.DataFrame({"instance": ["a", "b"], "greedy": [1, 5], "anneal": [2, 3]})
    >>> data = Dataset(features, runs, maximise=False)
    >>> data.performance.single_best, data.performance.virtual_best
    ('anneal', 2.0)
    """

    def __init__(
        self,
        features: pd.DataFrame | None = None,
        runs: pd.DataFrame | None = None,
        instances: pd.DataFrame | None = None,
        samplings: pd.DataFrame | None = None,
        *,
        indicator: str | None = None,
        maximise: bool | None = None,
        parameters: Collection[str] | None = None,
        penalty: float | None = None,
        groups: Groups | None = None,
        algorithms: pd.DataFrame | None = None,
    ) -> None:
        family_tables = [each for each in (instances, features) if each is not None and len(each)]
        group_tables: list[pd.DataFrame] = []
        if isinstance(groups, str):
            (features, instances, runs), group_tables = split_group_column(
                {"features": features, "instances": instances, "runs": runs}, groups
            )
        self.samplings: dict[str, SampledFeatures] = {}
        self.settings = pd.DataFrame() if samplings is None else parse_sampling_settings(samplings)
        self.folds: pd.Series | None = None
        self.groups = pd.Series(dtype=np.intp)
        self._performance: Performance | None = None

        parameter_tables = [] if instances is None or instances.empty else [instances]
        if features is not None and len(features):
            validate_names(parameters or (), features.columns, "parameter")
            kinds = dict(self.settings["kind"].dropna()) if "kind" in self.settings else {}
            self.samplings, parameter_table = split_feature_table(features, kinds, parameters)
            parameter_tables.append(parameter_table)
        self.parameters, self.notes = merge_parameters(parameter_tables)
        self.families = read_families(family_tables)

        if runs is not None and len(runs):
            self._performance = build_performance(runs, indicator, maximise, penalty)
            if excluded := find_non_algorithm_columns(runs):
                self.notes.append(
                    "Excluded from the runs as parameters or summaries: the columns "
                    f"{format_names(excluded)}. If one is an algorithm, rename it."
                )
            self.notes += describe_infeasible_runs(runs)
            for source, table in {"features": features, "instances": instances}.items():
                if table is not None and len(table):
                    check_target_leakage(table, source, self._performance)

        self._configurations = build_configurations(self.algorithms, algorithms)

        ids, notes = find_complete_instances(
            self.parameters.index, self.samplings.values(), self._performance
        )
        self._select_instances(ids)
        self.notes += notes
        self.notes += describe_missing_samplings(self.samplings.values())
        if self._performance is not None:
            self.notes += describe_failures(self._performance)

        if groups is None:
            feature_tables = [sampling.values for sampling in self.main_samplings]
            sizes = self.parameters.filter(SIZE_COLUMNS)
            group_codes = infer_groups(self.instances, feature_tables, sizes, instances)
        else:
            group_codes = read_groups(self.instances, groups, group_tables)
        self.groups = pd.Series(group_codes, self.instances)
        self.notes += describe_groups(self.groups, is_inferred=groups is None)

    @classmethod
    def of(
        cls,
        study: StudyTables | Sequence[StudyTables],
        *,
        indicator: str | None = None,
        penalty: float | None = None,
        groups: Groups | None = None,
    ) -> Dataset:
        """Build a dataset from the tables of a study, or of several studies as one.

        Parameters
        ----------
        study : pyela.Study or sequence of pyela.Study
            The studies, which may be unfinished. They may share instances, samplings and runs,
            which then count once.
        indicator : str, optional
            An indicator that every study has; by default the first such.
        penalty : float, optional
            The result of a failed run, as in ``Dataset``.
        groups : str, Series or dict, optional
            As in ``Dataset``; by default ``study.instance_groups``, and copies across studies.

        Returns
        -------
        Dataset
            The complete instances. Its ``notes`` list what was renamed or excluded.

        Raises
        ------
        ValueError
            If the studies' scores are not comparable, or they share no algorithm or indicator.
        """
        tables = combine_studies(study if isinstance(study, Sequence) else [study], indicator)
        data = cls(
            tables.features,
            tables.runs,
            tables.instances,
            tables.samplings,
            indicator=tables.indicator,
            maximise=tables.maximise,
            penalty=penalty,
            groups=tables.groups if groups is None else groups,
            algorithms=tables.algorithms,
        )
        data.notes[:0] = tables.notes
        return data

    @classmethod
    def read_csv(
        cls,
        features: FilePath | None = None,
        runs: FilePath | None = None,
        instances: FilePath | None = None,
        samplings: FilePath | None = None,
        *,
        indicator: str | None = None,
        maximise: bool | None = None,
        parameters: Collection[str] | None = None,
        penalty: float | None = None,
        groups: Groups | None = None,
    ) -> Dataset:
        """Build a dataset from CSV files, which are read by ``read_table``.

        Parameters
        ----------
        features, runs, instances, samplings : str or path, optional
            The file of each table of ``Dataset``.
        indicator : str, optional
            The result column of ``runs``.
        maximise : bool, optional
            Whether a larger result is better.
        parameters : collection of str, optional
            The columns of ``features`` that are generator parameters.
        penalty : float, optional
            The result of a failed run.
        groups : str, Series or dict, optional
            The instances that no split separates.

        Returns
        -------
        Dataset
            The same as from DataFrames. Error messages name the file and line.
        """
        id_keys = ("instance", "algorithm", "sampling")
        id_columns = [alias for key in id_keys for alias in KEY_COLUMN_ALIASES[key]]
        tables: list[pd.DataFrame | None] = []
        for path, is_missing in (
            (features, None),
            (runs, lambda name, cell: not is_status_name(name) and is_failure_marker(cell)),
            (instances, None),
            (samplings, None),
        ):
            table = None
            if path is not None:
                table = read_table(path, text=id_columns, is_missing=is_missing)
                table.attrs["source"] = str(path)
            tables.append(table)
        return cls(
            *tables,
            indicator=indicator,
            maximise=maximise,
            parameters=parameters,
            penalty=penalty,
            groups=groups,
        )

    @property
    def instances(self) -> pd.Index:
        """The sorted ids of the instances that are complete in every given table."""
        return self.parameters.index

    @property
    def algorithms(self) -> list[str]:
        """The algorithms' names; empty without runs."""
        return [] if self._performance is None else list(self._performance.algorithms)

    @property
    def configurations(self) -> pd.DataFrame:
        """By algorithm: its base ``name``, and a column per parameter, missing where unset."""
        return self._configurations.reindex(self.algorithms)

    @property
    def performance(self) -> Performance:
        """The results of the runs. Raises ``NotSupported`` without runs."""
        if self._performance is None:
            raise NotSupported("this analysis needs runs, and the data has none")
        return self._performance

    @performance.setter
    def performance(self, performance: Performance) -> None:
        self._performance = performance

    @property
    def main_samplings(self) -> list[SampledFeatures]:
        """For each feature, the most expensive sampling that has it.

        An instance that lacks that sampling has the values of its most expensive other one. Every
        analysis except ``compare_samplings`` uses these values.
        """
        return merge_samplings(self.samplings.values())

    @property
    def table(self) -> pd.DataFrame:
        """A row per instance: sizes, parameters, k_n = k/n, and the main samplings' features."""
        parameters = self.parameters
        if {"k", "n"} <= set(parameters.columns) and "k_n" not in parameters:
            positive_n = parameters["n"].where(parameters["n"] > 0)
            parameters = parameters.assign(k_n=parameters["k"] / positive_n)
        feature_tables = [sampling.values for sampling in self.main_samplings]
        table = pd.concat([parameters, *feature_tables], axis="columns")
        return table.loc[:, ~table.columns.duplicated()]

    @property
    def standard_errors(self) -> pd.DataFrame:
        """The standard errors of the features in ``table`` that have a column ``{feature}_se``."""
        errors = [sampling.standard_errors for sampling in self.main_samplings]
        return pd.concat([self.parameters[[]], *errors], axis="columns").reindex(self.instances)

    def tidy(self) -> pd.DataFrame:
        """Convert the data to a long table, such as ``fit_effects`` takes.

        Returns
        -------
        DataFrame
            A row per run, with ``instance``, ``algorithm``, ``run``, the final ``performance``
            and the columns of ``table``.
        """
        runs = self.performance.runs
        instance, algorithm, run = np.nonzero(~np.isnan(runs))
        run_columns = {
            "instance": self.instances[instance],
            "algorithm": self.performance.algorithms[algorithm],
            "run": run + 1,
            "performance": runs[instance, algorithm, run],
        }
        table = self.table.rename(columns={name: f"{name}_feature" for name in run_columns})
        return pd.DataFrame(run_columns).join(table, on="instance")

    def sample(self, count: int, *, rng: Seed = None, by_family: bool = False) -> Dataset:
        """Draw instances at random, without replacement.

        Parameters
        ----------
        count : int
            The maximum number of instances.
        rng : int or numpy.random.Generator, optional
            The seed.
        by_family : bool, default False
            Whether to draw equally many of each family, as far as the families' sizes allow.

        Returns
        -------
        Dataset
            The drawn instances, in their original order.
        """
        ranks = pd.Series(np.random.default_rng(rng).permutation(len(self)), self.instances)
        if by_family and self.families is not None:
            ranks = ranks.groupby(self.families, dropna=False).rank().rank(method="first") - 1
        return self.subset(ranks < validate_count("count", count))

    def subset(self, keep: ArrayLike) -> Dataset:
        """Select instances by a mask, as in ``data.subset(data.table["m"] == 2)``.

        Parameters
        ----------
        keep : array-like of bool, shape (instance_count,)
            True for each instance to select, in the order of ``instances``. A Series is matched
            by its index, which must hold the instances' ids.

        Returns
        -------
        Dataset
            The selected instances.
        """
        if isinstance(keep, pd.Series):
            if len(missing := self.instances.difference(keep.index)):
                raise ValueError(
                    f"the index of keep lacks the instances {format_names(missing, 3)}; compute "
                    "the mask from data.table"
                )
            keep = keep.reindex(self.instances)
        mask = np.asarray(keep)
        if mask.dtype != bool or mask.shape != (len(self),):
            raise ValueError(
                f"keep must be {len(self)} booleans, one per instance, got dtype {mask.dtype} and "
                f"shape {mask.shape}"
            )
        subset = copy.copy(self)
        subset._select_instances(self.instances[mask])
        return subset

    def with_features(self, names: Collection[str]) -> Dataset:
        """Select features by name. Sizes and parameters remain.

        Parameters
        ----------
        names : collection of str
            The features to select. Unknown names are ignored.

        Returns
        -------
        Dataset
            The same instances, with only these features in each sampling.
        """
        names = [names] if isinstance(names, str) else names
        subset = copy.copy(self)
        subset.samplings = {
            label: each.select_features(names) for label, each in self.samplings.items()
        }
        return subset

    def with_samplings(self, labels: Collection[str]) -> Dataset:
        """Select samplings by label, for example to fit a selector to a cheaper one.

        Parameters
        ----------
        labels : collection of str
            Keys of ``samplings``.

        Returns
        -------
        Dataset
            The same instances, with the features of only these samplings.
        """
        labels = [labels] if isinstance(labels, str) else labels
        validate_names(labels, list(self.samplings), "sampling")
        subset = copy.copy(self)
        subset.samplings = {label: self.samplings[label] for label in labels}
        return subset

    def with_algorithms(self, names: Sequence[str]) -> Dataset:
        """Select algorithms by name. Their scores do not change.

        Parameters
        ----------
        names : sequence of str
            Items of ``algorithms``.

        Returns
        -------
        Dataset
            The same instances, with the runs of only these algorithms.
        """
        names = [names] if isinstance(names, str) else list(dict.fromkeys(names))
        validate_names(names, self.algorithms, "algorithm")
        subset, performance = copy.copy(self), self.performance
        indices = performance.algorithms.get_indexer(pd.Index(names))
        subset.performance = performance.take(indices, axis=1)
        return subset

    def _select_instances(self, ids: pd.Index) -> None:
        """Reindex every attribute by ``ids``. Attributes are replaced, never mutated."""
        self.parameters = self.parameters.reindex(ids)
        self.groups = self.groups.reindex(ids)
        self.samplings = {label: each.reindex(ids) for label, each in self.samplings.items()}
        if self._performance is not None:
            self._performance = self._performance.take(self._performance.instances.get_indexer(ids))
        if self.folds is not None:
            self.folds = self.folds.reindex(ids)
        if self.families is not None:
            self.families = self.families.reindex(ids)

    def __len__(self) -> int:
        return len(self.instances)

    def __repr__(self) -> str:
        features = sum(sampling.values.shape[1] for sampling in self.main_samplings)
        return f"<{len(self)} instances, {features} features, {len(self.algorithms)} algorithms>"

"""
Private bindings of the C++ engine. A ``thread_count`` of 0 means the default.
"""

from __future__ import annotations

import collections.abc
import typing

import numpy
import numpy.typing

__all__: list[str] = [
    "MAX_ARRAY_VALUE_COUNT",
    "MAX_BUDGET",
    "MAX_CHECKPOINTS",
    "MAX_INSTANCE_FILE_BYTES",
    "MAX_UNCHARGED_STREAK",
    "MAX_VALUE_COUNT",
    "MAX_VARIABLE_COUNT",
    "Archive",
    "ArgumentBuilder",
    "BitStrings",
    "BlackBox",
    "BudgetExhausted",
    "BudgetedProblem",
    "CodeStore",
    "CustomNeighbourhood",
    "EpsilonReference",
    "EvaluationStore",
    "FeatureLimitError",
    "FeaturesCommand",
    "History",
    "InputError",
    "Instance",
    "Integers",
    "MutationProposer",
    "Permutations",
    "Portfolio",
    "Problem",
    "RecordedProblem",
    "RunCommand",
    "RunConfig",
    "Sampling",
    "ScalarConstraints",
    "ScalarFunction",
    "SearchStopped",
    "Space",
    "Subsets",
    "Walker",
    "add_distances",
    "build_catalogue",
    "build_history",
    "build_optima_network",
    "compute_attainment_differences",
    "compute_attainment_surfaces",
    "compute_epsilon",
    "compute_features",
    "compute_hypervolume",
    "compute_hypervolume_contributions",
    "compute_igd_plus",
    "compute_parameter_interval",
    "compute_ranks",
    "compute_reference_point",
    "compute_walk_table",
    "derive_run_seed",
    "describe_families",
    "deserialise_history",
    "enumerate_pareto_set",
    "estimate_hypervolume",
    "flag_nondominated",
    "flag_supported",
    "flatten_instance_paths",
    "format_front_csv",
    "generate_instance",
    "get_algorithm_defaults",
    "get_default_thread_count",
    "group_instance_paths",
    "instruction_set",
    "is_all_below",
    "is_result_file",
    "is_result_or_front_file",
    "list_algorithm_names",
    "list_front_columns",
    "list_indicator_names",
    "list_solutions",
    "load_instance",
    "make_checkpoints",
    "make_even_checkpoints",
    "make_table_problem",
    "negate_minimised",
    "normalise_algorithm_label",
    "run_algorithm",
    "run_algorithms",
    "serialise_history",
    "split_budget",
    "sum_pair_terms",
    "trace_walks",
    "validate_instance_output_paths",
    "validate_output_paths",
    "write_file",
]

class InputError(ValueError):
    """
    An argument or an input file is invalid.
    """

class Space:
    """
    A set of solutions with a neighbourhood.
    """
    def list_neighbours(
        self, codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int64]
    ) -> numpy.typing.NDArray[numpy.uint16]:
        """
        Return the codes (rows, n) of the neighbours of the solution ``codes``.
        """
    def sample_solutions(
        self,
        count: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> numpy.typing.NDArray[numpy.uint16]:
        """
        Return the codes (count, n) of uniformly random solutions.
        """
    def validate_solutions(
        self, codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int64]
    ) -> None:
        """
        Raise InputError unless each row of ``codes`` (rows, n) is a solution.
        """
    @property
    def is_regular(self) -> bool:
        """
        Whether all solutions have the same moves.
        """
    @property
    def n(self) -> int:
        """
        The number of variables.
        """
    @property
    def neighbourhood_size(self) -> int:
        """
        The number of neighbours of a solution, or an estimate.
        """
    @property
    def size(self) -> float:
        """
        The number of solutions.
        """

class BitStrings(Space):
    """
    Bit strings; a move flips one bit.
    """
    def __init__(self, n: typing.SupportsInt | typing.SupportsIndex) -> None:
        """
        Create the space of ``n`` bits.
        """

class Integers(Space):
    """
    Integer vectors; a move changes one variable.
    """
    def __init__(
        self,
        sizes: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        has_steps: bool,
        is_ordered: collections.abc.Sequence[bool],
    ) -> None:
        """
        Create the space in which variable i has ``sizes[i]`` values.
        """

class Permutations(Space):
    """
    Permutations of 0 to n - 1.
    """
    def __init__(self, n: typing.SupportsInt | typing.SupportsIndex, neighbourhood: str) -> None:
        """
        Create the space whose moves are swap, 2-opt or insertion.
        """

class Subsets(Space):
    """
    Subsets of one size; a move exchanges an item.
    """
    def __init__(
        self,
        item_count: typing.SupportsInt | typing.SupportsIndex,
        k: typing.SupportsInt | typing.SupportsIndex,
    ) -> None:
        """
        Create the space of the subsets of ``k`` of ``item_count`` items.
        """

class CustomNeighbourhood(Space):
    """
    A space whose neighbours a Python callable lists.
    """
    def __init__(
        self,
        base: Space,
        function: collections.abc.Callable[
            [numpy.typing.NDArray[numpy.int64]],
            typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        ],
    ) -> None:
        """
        Wrap ``function``, which maps codes (n,) to codes (rows, n).
        """

class Problem:
    """
    A search space with m objective functions.
    """
    def evaluate(
        self,
        codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> numpy.typing.NDArray[numpy.float64]:
        """
        Return the objectives, of shape (rows, m), of encoded solutions of shape (rows, n).
        """
    @property
    def bounds(self) -> tuple[list[float], list[float]] | None:
        """
        The lower and the upper bounds of the objectives, if known.
        """
    @property
    def m(self) -> int:
        """
        The number of objectives.
        """
    @property
    def maximise(self) -> list[bool]:
        """
        Whether each objective is maximised.
        """
    @property
    def n(self) -> int:
        """
        The number of variables.
        """

class Instance:
    """
    A problem of a built-in family, with its data.
    """
    def __init__(
        self,
        family: str,
        parameters: collections.abc.Sequence[
            tuple[
                str,
                typing.SupportsInt
                | typing.SupportsIndex
                | typing.SupportsFloat
                | typing.SupportsIndex
                | str,
            ]
        ],
        arrays: collections.abc.Mapping[
            str, typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
        ],
    ) -> None:
        """
        Validate the data and build the problem.
        """
    def save_files(self, paths: collections.abc.Sequence[str | bytes]) -> None:
        """
        Write the instance's files.
        """
    def save_or_format(self, out_option: str | bytes) -> str:
        """
        Write the files that ``--out`` names, or return the file's text if it is empty.
        """
    @property
    def arrays(self) -> dict[str, numpy.typing.NDArray[numpy.float64]]:
        """
        Read-only views of the data arrays.
        """
    @property
    def family(self) -> str:
        """
        The name of the family.
        """
    @property
    def parameters(self) -> list[tuple[str, int | float | str]]:
        """
        The (name, value) pairs of the scalar data.
        """
    @property
    def problem(self) -> Problem:
        """
        The problem that evaluates this data.
        """

class EvaluationStore:
    """
    A row per call of a function.
    """
    def clear_rows(self) -> None:
        """
        Remove all rows.
        """
    def set_listener(self, listener: collections.abc.Callable[[], None] | None) -> None:
        """
        Set the function that a problem calls after it appends rows.
        """
    @property
    def appended_count(self) -> int:
        """
        The number of appended rows, stored or not.
        """
    @property
    def indexes_new_rows(self) -> bool:
        """
        Whether lookups find the rows that are appended from now on.
        """
    @indexes_new_rows.setter
    def indexes_new_rows(self, arg0: bool) -> None: ...
    @property
    def listener_interval(self) -> float:
        """
        The least number of seconds between two calls of the listener.
        """
    @listener_interval.setter
    def listener_interval(self, arg0: typing.SupportsFloat | typing.SupportsIndex) -> None: ...
    @property
    def max_row_count(self) -> int:
        """
        The number of rows past which new ones are counted, and not stored.
        """
    @max_row_count.setter
    def max_row_count(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    @property
    def row_count(self) -> int:
        """
        The number of stored rows.
        """

class CodeStore(EvaluationStore):
    """
    A store that converts codes.
    """
    def __init__(
        self, space: Space, output_count: typing.SupportsInt | typing.SupportsIndex
    ) -> None:
        """
        Create an empty store.
        """
    def append_rows(
        self,
        codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        outputs: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        violations: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        seconds: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    ) -> None:
        """
        Append rows, without notification.
        """
    def export_rows(
        self, rows: typing.Annotated[numpy.typing.ArrayLike, numpy.int64]
    ) -> tuple[
        numpy.typing.NDArray[numpy.uint16],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
    ]:
        """
        Return the codes, outputs, violations and seconds of ``rows``.
        """
    def export_violations(
        self, first_row: typing.SupportsInt | typing.SupportsIndex
    ) -> numpy.typing.NDArray[numpy.float64]:
        """
        Return the violations of the rows from ``first_row`` on.
        """
    def find_rows(
        self, codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int64]
    ) -> numpy.typing.NDArray[numpy.int64]:
        """
        Return each solution's last indexed row, or -1.
        """

class ArgumentBuilder:
    """
    Converts codes to an argument.
    """
    def __init__(
        self,
        n: typing.SupportsInt | typing.SupportsIndex,
        decode: collections.abc.Callable[..., typing.Any] | None,
        variables: collections.abc.Sequence[tuple[str, typing.Any]],
    ) -> None:
        """
        Pass ``decode(codes)``, a dict by the (name, values) pairs, or else the codes.
        """

class ScalarFunction:
    """
    A function of one solution.
    """
    def __init__(
        self,
        function: collections.abc.Callable[..., typing.Any],
        arguments: ArgumentBuilder,
        output_names: collections.abc.Sequence[str],
        accepts_sequence: bool,
        output_bounds: collections.abc.Sequence[
            tuple[
                typing.SupportsFloat | typing.SupportsIndex,
                typing.SupportsFloat | typing.SupportsIndex,
            ]
        ],
        convert_output: collections.abc.Callable[..., typing.Any],
        handle_exception: collections.abc.Callable[..., typing.Any] | None,
    ) -> None:
        """
        Wrap ``function``; unusual results go to ``convert_output(result, codes)``.
        """

class ScalarConstraints:
    """
    Constraints on one solution.
    """
    def __init__(
        self,
        function: collections.abc.Callable[..., typing.Any],
        arguments: ArgumentBuilder,
        convert_output: collections.abc.Callable[..., typing.Any],
    ) -> None:
        """
        Wrap ``function``; unusual results go to ``convert_output(result, codes)``.
        """

class BlackBox(Problem):
    """
    A problem that a Python callable evaluates.
    """
    def __init__(
        self,
        space: Space,
        maximise: collections.abc.Sequence[bool],
        bounds: collections.abc.Sequence[
            tuple[
                typing.SupportsFloat | typing.SupportsIndex,
                typing.SupportsFloat | typing.SupportsIndex,
            ]
        ]
        | None,
        function: ScalarFunction
        | collections.abc.Callable[
            [numpy.typing.NDArray[numpy.uint16]],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        ]
        | None,
        constraints: ScalarConstraints
        | collections.abc.Callable[
            [numpy.typing.NDArray[numpy.uint16]],
            typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        ]
        | None = None,
        output_limits: collections.abc.Sequence[
            tuple[
                typing.SupportsFloat | typing.SupportsIndex,
                typing.SupportsFloat | typing.SupportsIndex,
            ]
        ] = [],
        has_outcomes: bool = False,
        store: EvaluationStore | None = None,
    ) -> None:
        """
        Wrap ``function`` and ``constraints``; a plain callable gets a batch of codes.
        """
    def check_constraints(
        self, codes: typing.Annotated[numpy.typing.ArrayLike, numpy.uint16]
    ) -> numpy.typing.NDArray[numpy.float64]:
        """
        Return each solution's violation of ``constraints``.
        """
    def check_outputs(
        self, outputs: typing.Annotated[numpy.typing.ArrayLike, numpy.float64]
    ) -> numpy.typing.NDArray[numpy.float64]:
        """
        Return each row's violation of ``output_limits``; infinity if it is not finite.
        """

class EpsilonReference:
    """
    A reference set, indexed for repeated epsilon computations.
    """
    def __init__(
        self,
        reference: numpy.typing.NDArray[numpy.float64],
        minimise_mask: typing.SupportsInt | typing.SupportsIndex,
        multiplicative: bool,
    ) -> None:
        """
        Validate and index the reference set.
        """
    def compute_epsilon(
        self,
        points: numpy.typing.NDArray[numpy.float64],
        minimise_mask: typing.SupportsInt | typing.SupportsIndex,
        multiplicative: bool,
    ) -> float:
        """
        Return the epsilon indicator of ``points``; the mask must be the constructor's.
        """

class Archive:
    """
    An unbounded set of non-dominated points.
    """
    def __init__(self, m: typing.SupportsInt | typing.SupportsIndex, replaces_equal: bool) -> None:
        """
        Create an empty archive; with ``replaces_equal`` a point replaces an equal member.
        """
    def __len__(self) -> int:
        """
        Return the number of members.
        """
    def get_members(
        self,
    ) -> tuple[numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.int64]]:
        """
        Return the members' points and insertion indices, oldest first.
        """
    def insert_points(
        self,
        points: numpy.typing.NDArray[numpy.float64],
        minimise_mask: typing.SupportsInt | typing.SupportsIndex,
    ) -> numpy.typing.NDArray[numpy.bool_]:
        """
        Validate the points, insert them in order, and return whether each was accepted.
        """
    def restore_members(
        self,
        points: numpy.typing.NDArray[numpy.float64],
        insertion_indices: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        insertion_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None:
        """
        Fill a new archive with a result of ``get_members``.
        """
    @property
    def insertion_count(self) -> int:
        """
        The number of points passed to ``insert_points``, accepted or not.
        """

class Sampling:
    """
    An enumeration, random walks or adaptive walks.
    """
    def __init__(
        self,
        kind: str,
        walks: typing.SupportsInt | typing.SupportsIndex,
        length: typing.SupportsInt | typing.SupportsIndex | None,
        share: typing.SupportsFloat | typing.SupportsIndex | None,
        neighbours: typing.SupportsInt | typing.SupportsIndex | None,
        evaluations: typing.SupportsInt | typing.SupportsIndex | None,
        measures: collections.abc.Sequence[str],
        custom_measures: collections.abc.Sequence[
            tuple[
                str,
                collections.abc.Callable[
                    [numpy.typing.NDArray[numpy.float64], numpy.typing.NDArray[numpy.float64]],
                    typing.Any,
                ],
            ]
        ],
        standard_errors: bool,
    ) -> None:
        """
        Validate the fields; ``measures`` names built-in features.
        """
    def estimate_evaluations(self, problem: Problem) -> float:
        """
        Return the expected number of evaluations on ``problem``.
        """

class FeaturesCommand:
    """
    The options and the logic of ``features``.
    """
    def __init__(self) -> None:
        """
        Create the command with default options.
        """
    def run_command(
        self,
        path_groups: collections.abc.Sequence[collections.abc.Sequence[str | bytes]],
        problems: collections.abc.Sequence[Problem | collections.abc.Callable[[], Problem]],
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[bytes, list[bytes]]:
        """
        Measure each problem, or a loader's result, and return the output and the notes.
        """
    @property
    def adaptive_walks(self) -> int | None:
        """
        The option ``--adaptive-walks``.
        """
    @adaptive_walks.setter
    def adaptive_walks(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None: ...
    @property
    def enumerate(self) -> bool:
        """
        The flag ``--enumerate``.
        """
    @enumerate.setter
    def enumerate(self, arg0: bool) -> None: ...
    @property
    def evaluations(self) -> int | None:
        """
        The option ``--evaluations``.
        """
    @evaluations.setter
    def evaluations(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None: ...
    @property
    def is_terminal(self) -> bool:
        """
        Whether to format aligned columns instead of CSV.
        """
    @is_terminal.setter
    def is_terminal(self, arg0: bool) -> None: ...
    @property
    def length(self) -> int | None:
        """
        The option ``--length``.
        """
    @length.setter
    def length(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None: ...
    @property
    def lists_catalogue(self) -> bool:
        """
        The flag ``--list``.
        """
    @lists_catalogue.setter
    def lists_catalogue(self, arg0: bool) -> None: ...
    @property
    def lists_points(self) -> bool:
        """
        The flag ``--points``.
        """
    @lists_points.setter
    def lists_points(self, arg0: bool) -> None: ...
    @property
    def measures(self) -> list[str]:
        """
        The option ``--measures``.
        """
    @measures.setter
    def measures(self, arg0: collections.abc.Sequence[str]) -> None: ...
    @property
    def neighbours(self) -> int | None:
        """
        The option ``--neighbours``.
        """
    @neighbours.setter
    def neighbours(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None: ...
    @property
    def objective_names(self) -> list[str]:
        """
        The objectives' columns for ``--points``; empty for f1, f2, ...
        """
    @objective_names.setter
    def objective_names(self, arg0: collections.abc.Sequence[str]) -> None: ...
    @property
    def output_path(self) -> bytes:
        """
        The option ``--out``; empty for standard output.
        """
    @output_path.setter
    def output_path(self, arg1: bytes) -> None: ...
    @property
    def random_walk(self) -> bool:
        """
        The flag ``--random-walk``.
        """
    @random_walk.setter
    def random_walk(self, arg0: bool) -> None: ...
    @property
    def seed(self) -> int:
        """
        The option ``--seed``.
        """
    @seed.setter
    def seed(self, arg0: typing.SupportsInt | typing.SupportsIndex) -> None: ...
    @property
    def share(self) -> float | None:
        """
        The option ``--share``.
        """
    @share.setter
    def share(self, arg0: typing.SupportsFloat | typing.SupportsIndex | None) -> None: ...
    @property
    def standard_errors(self) -> bool:
        """
        The flag ``--standard-errors``.
        """
    @standard_errors.setter
    def standard_errors(self, arg0: bool) -> None: ...
    @property
    def walks(self) -> int | None:
        """
        The option ``--walks``.
        """
    @walks.setter
    def walks(self, arg0: typing.SupportsInt | typing.SupportsIndex | None) -> None: ...

class FeatureLimitError(InputError):
    """
    The network has too many edges; other features of the space can be computed.
    """

class RunConfig:
    """
    The settings that all runs of one call share.
    """
    def __init__(
        self,
        checkpoints: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        archive: bool,
        solutions: bool,
        seed: typing.SupportsInt | typing.SupportsIndex,
        deduplicate: bool = False,
    ) -> None:
        """
        Store the settings; ``solutions`` is whether histories keep the solutions.
        """
    def validate_run_count(self, run_count: typing.SupportsInt | typing.SupportsIndex) -> None:
        """
        Raise InputError if that many runs exceed a size limit.
        """
    @property
    def archive(self) -> bool:
        """
        Whether a front comes from all evaluated solutions, or from the population.
        """
    @property
    def checkpoints(self) -> list[int]:
        """
        Strictly ascending evaluation counts; the last is the budget.
        """
    @property
    def deduplicate(self) -> bool:
        """
        Whether a run counts only distinct solutions.
        """
    @property
    def seed(self) -> int:
        """
        The seed from which the runs' seeds are derived.
        """
    @property
    def solutions(self) -> bool:
        """
        Whether histories keep the solutions.
        """

class History:
    """
    A run's fronts: a row per point, with its first and last checkpoint.
    """
    def to_arrays(
        self, problem: Problem
    ) -> tuple[
        numpy.typing.NDArray[numpy.uint16],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.uint32],
        numpy.typing.NDArray[numpy.uint32],
    ]:
        """
        Return the final codes and objectives, then all rows' objectives, first and last.
        """
    @property
    def evaluations(self) -> int:
        """
        The run's number of evaluations.
        """
    @property
    def least_violation(self) -> float:
        """
        0 if a solution was feasible; infinity if all evaluations failed.
        """

class BudgetExhausted(Exception):
    """
    A custom algorithm requested more evaluations than its budget allows.
    """

class BudgetedProblem(Problem):
    """
    A problem that enforces a budget and records a run's fronts.
    """
    def __init__(self, problem: Problem, config: RunConfig, hides_bounds: bool) -> None:
        """
        Wrap ``problem``; with ``hides_bounds`` the wrapper has no bounds.
        """
    def add_initial_solutions(
        self,
        codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
        objectives: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        violations: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    ) -> None:
        """
        Add evaluated solutions at no cost; built-in algorithms then start from them.
        """
    def finish_run(self) -> History:
        """
        End the run and return its history.
        """
    def get_evaluation_count(self) -> int:
        """
        Return the number of evaluations so far.
        """
    def run_with_remaining_budget(self, algorithm: str) -> None:
        """
        Run a built-in algorithm, from the best solutions so far, to the end of the budget.
        """

class RunCommand:
    """
    The options and the logic of ``run``.
    """
    def __init__(
        self,
        algorithm: str | bytes,
        budget: str | bytes,
        repeats: str | bytes,
        checkpoints: str | bytes,
        format: str | bytes,
        output_path: str | bytes,
        solutions_path: str | bytes,
        instance_paths: collections.abc.Sequence[str | bytes],
        archive: bool,
        seed: typing.SupportsInt | typing.SupportsIndex,
        deduplicate: bool,
        columns: collections.abc.Sequence[str] = [],
        labels: collections.abc.Sequence[collections.abc.Sequence[str]] = [],
    ) -> None:
        """
        Parse and validate the options, which are given as typed.
        """
    def run_command(
        self, problem: Problem, thread_count: typing.SupportsInt | typing.SupportsIndex
    ) -> bytes:
        """
        Execute the runs, write the output files, and return the standard output.
        """
    def write_histories(
        self, problem: Problem, histories: collections.abc.Sequence[History]
    ) -> bytes:
        """
        As ``run_command``, for the finished runs ``histories``.
        """
    @property
    def config(self) -> RunConfig:
        """
        What the runs share.
        """
    @property
    def label(self) -> str:
        """
        The algorithm's label.
        """
    @property
    def run_count(self) -> int:
        """
        The number of runs.
        """

class SearchStopped(Exception):
    """
    A limit ends a search; every finished evaluation has been stored.
    """

class RecordedProblem(Problem):
    """
    A problem that looks solutions up in a store first.
    """
    def __init__(
        self,
        problem: Problem,
        store: EvaluationStore,
        is_recorded_by_inner: bool,
        charges_repeats: bool,
        max_appended_count: typing.SupportsInt | typing.SupportsIndex | None = None,
        stops_on_convergence: bool = False,
    ) -> None:
        """
        Wrap ``problem``, which then evaluates only what ``store`` lacks.
        """

class MutationProposer:
    """
    Draws solutions that a store lacks.
    """
    def __init__(
        self,
        problem: Problem,
        store: EvaluationStore,
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> None:
        """
        Create a proposer that follows the front of ``store``.
        """
    def draw_codes(
        self,
        count: typing.SupportsInt | typing.SupportsIndex,
        mutation_count: typing.SupportsInt | typing.SupportsIndex,
        uses_any_row: bool,
        attempt_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> numpy.typing.NDArray[numpy.uint16]:
        """
        Return up to ``count`` unseen mutants of the front; 0 mutations give random ones.
        """
    def list_parent_rows(self) -> list[int]:
        """
        Return the store's rows of the front, or else its least-violating row.
        """

class Portfolio:
    """
    Runs on one problem that are scored together.
    """
    def __init__(self, problem: Problem, config: RunConfig) -> None:
        """
        Create a portfolio without runs.
        """
    def add_history(self, history: History) -> None:
        """
        Append a run that was executed elsewhere with the same config.
        """
    def add_runs(
        self,
        requests: collections.abc.Sequence[tuple[str, typing.SupportsInt | typing.SupportsIndex]],
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> None:
        """
        Execute and append a run for each (algorithm, run number) pair.
        """
    def compute_front(
        self, thread_count: typing.SupportsInt | typing.SupportsIndex
    ) -> numpy.typing.NDArray[numpy.float64]:
        """
        Return the non-dominated union of the final fronts.
        """
    def get_evaluation_counts(self) -> numpy.typing.NDArray[numpy.int64]:
        """
        Return the number of evaluations of each run.
        """
    def get_history(self, run_index: typing.SupportsInt | typing.SupportsIndex) -> History:
        """
        Return a run's history, which repeats the run if it was dropped to save memory.
        """
    def get_least_violations(self) -> numpy.typing.NDArray[numpy.float64]:
        """
        Return the least violation of each run; 0 if it found a feasible solution.
        """
    def get_worst_point(self) -> numpy.typing.NDArray[numpy.float64]:
        """
        Return each objective's worst value in any final front, with shape (1, m).
        """
    def score_runs(
        self,
        indicator_names: collections.abc.Sequence[str],
        reference_front: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        reference_point: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
        thread_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[numpy.typing.NDArray[numpy.float64], list[str]]:
        """
        Return scores of shape (runs, checkpoints, indicators), and notes on them.
        """

class Walker:
    """
    The moves and the additive features of a space.
    """
    @staticmethod
    def create_for_permutations(
        n: typing.SupportsInt | typing.SupportsIndex,
        level_count: typing.SupportsInt | typing.SupportsIndex,
        has_positions: bool,
        has_edges: bool,
        has_directions: bool,
    ) -> Walker:
        """
        Create the walker of permutations.
        """
    @staticmethod
    def create_for_subsets(
        item_count: typing.SupportsInt | typing.SupportsIndex,
        k: typing.SupportsInt | typing.SupportsIndex,
        feature_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> Walker:
        """
        Create the walker of subsets.
        """
    @staticmethod
    def create_for_vectors(
        sizes: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
        is_ordered: collections.abc.Sequence[bool],
        level_count: typing.SupportsInt | typing.SupportsIndex,
    ) -> Walker:
        """
        Create the walker of bit strings or integer vectors.
        """
    def hash_solutions(
        self, codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32]
    ) -> numpy.typing.NDArray[numpy.uint64]:
        """
        Return a 64-bit hash of each row of ``codes``.
        """
    def mutate_solutions(
        self,
        codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        move_counts: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> numpy.typing.NDArray[numpy.int32]:
        """
        Return ``codes`` after ``move_counts[row]`` random moves.
        """
    def search_models(
        self,
        tables: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        starts: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
        start_outputs: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
        excluded: typing.Annotated[numpy.typing.ArrayLike, numpy.uint64],
        work_limit: typing.SupportsInt | typing.SupportsIndex,
        seed: typing.SupportsInt | typing.SupportsIndex,
    ) -> tuple[numpy.typing.NDArray[numpy.int32], numpy.typing.NDArray[numpy.uint64]]:
        """
        Return the codes of good, not ``excluded`` solutions, and the index of each one's start.
        """

def add_distances(
    metric: typing.SupportsInt | typing.SupportsIndex,
    columns: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    scales: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    queries: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    distances: numpy.typing.NDArray[numpy.float32],
) -> None:
    """
    Add the distances from the rows of ``queries`` to ``columns`` to ``distances``.
    """

def build_catalogue() -> tuple[list[str], list[list[str]]]:
    """
    Return the header and the rows of the table that describes every feature.
    """

def build_history(
    problem: Problem,
    store: EvaluationStore,
    row_counts: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
) -> tuple[History, list[int]]:
    """
    Return the fronts after each of ``row_counts``, and the last one's rows in ``store``.
    """

def build_optima_network(
    problem: Problem,
    with_global_features: bool,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    numpy.typing.NDArray[numpy.uint16],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.int64],
    numpy.typing.NDArray[numpy.int64],
    numpy.typing.NDArray[numpy.int64],
    tuple[list[str], numpy.typing.NDArray[numpy.float64], int, list[str]],
]:
    """
    Return the nodes' codes, objectives, violations and labels, the edges, and the features.
    """

def compute_attainment_differences(
    first: collections.abc.Sequence[numpy.typing.NDArray[numpy.float64]],
    second: collections.abc.Sequence[numpy.typing.NDArray[numpy.float64]],
    minimise_mask: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.float64]:
    """
    Return a row (x_low, y_low, x_high, y_high, difference) per rectangle.
    """

def compute_attainment_surfaces(
    fronts: collections.abc.Sequence[numpy.typing.NDArray[numpy.float64]],
    levels: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
    minimise_mask: typing.SupportsInt | typing.SupportsIndex,
) -> list[numpy.typing.NDArray[numpy.float64]]:
    """
    Return the best points that k fronts attain, for each k of the ascending ``levels``.
    """

def compute_epsilon(
    points: numpy.typing.NDArray[numpy.float64],
    reference: numpy.typing.NDArray[numpy.float64],
    minimise_mask: typing.SupportsInt | typing.SupportsIndex,
    multiplicative: bool,
) -> float:
    """
    Return the epsilon indicator of ``points`` against ``reference``.
    """

def compute_features(
    problems: collections.abc.Sequence[Problem],
    samplings: collections.abc.Sequence[Sampling],
    seed: typing.SupportsInt | typing.SupportsIndex,
    keep_fronts: bool,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> list[
    tuple[
        list[str],
        numpy.typing.NDArray[numpy.float64],
        int,
        list[str],
        numpy.typing.NDArray[numpy.float64] | None,
    ]
]:
    """
    Return (names, values, evaluations, notes, enumerated front) for each problem.
    """

def compute_hypervolume(
    points: numpy.typing.NDArray[numpy.float64],
    reference_point: numpy.typing.NDArray[numpy.float64],
    max_seconds: typing.SupportsFloat | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> float:
    """
    Return the exact hypervolume of maximised points.
    """

def compute_hypervolume_contributions(
    points: numpy.typing.NDArray[numpy.float64],
    reference_point: numpy.typing.NDArray[numpy.float64],
    ignore_dominated: bool,
    max_seconds: typing.SupportsFloat | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.float64]:
    """
    Return the hypervolume contribution of each maximised point.
    """

def compute_igd_plus(
    points: numpy.typing.NDArray[numpy.float64],
    reference: numpy.typing.NDArray[numpy.float64],
    minimise_mask: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> float:
    """
    Return the IGD+ indicator of ``points`` against ``reference``.
    """

def compute_parameter_interval(
    family: str,
    name: str,
    n: typing.SupportsFloat | typing.SupportsIndex,
    m: typing.SupportsFloat | typing.SupportsIndex,
) -> tuple[float, float] | None:
    """
    Return the open interval to which n and m restrict a generator parameter, if any.
    """

def compute_ranks(
    points: numpy.typing.NDArray[numpy.float64],
    max_seconds: typing.SupportsFloat | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.int64]:
    """
    Return the non-dominated rank of each maximised point.
    """

def compute_reference_point(
    problem: Problem,
    front: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    worst_point: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
) -> numpy.typing.NDArray[numpy.float64]:
    """
    Return the default reference point of the hypervolume, with shape (1, m).
    """

def compute_walk_table(
    problem: Problem,
    sampling: Sampling,
    seed: typing.SupportsInt | typing.SupportsIndex,
    objective_names: collections.abc.Sequence[str],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[list[str], numpy.typing.NDArray[numpy.float64], int, list[str]]:
    """
    Return (column names, a row of values per step, evaluations, notes) of a walk.
    """

def derive_run_seed(
    seed: typing.SupportsInt | typing.SupportsIndex,
    label: str,
    run_number: typing.SupportsInt | typing.SupportsIndex,
) -> int:
    """
    Return the seed of one run's random stream.
    """

def describe_families() -> list[tuple[str, str, list[tuple[str, str, int | float | str, bool]]]]:
    """
    Return (name, summary, options) tuples; an option is (name, help, default, required).
    """

def deserialise_history(
    problem: Problem,
    config: RunConfig,
    objectives: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    first_checkpoints: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
    last_checkpoints: typing.Annotated[numpy.typing.ArrayLike, numpy.uint32],
    evaluations: typing.SupportsInt | typing.SupportsIndex | None = None,
    least_violation: typing.SupportsFloat | typing.SupportsIndex | None = None,
) -> History:
    """
    Rebuild a history, without solutions, from a result of ``serialise_history``.
    """

def enumerate_pareto_set(
    problem: Problem, thread_count: typing.SupportsInt | typing.SupportsIndex
) -> tuple[numpy.typing.NDArray[numpy.uint16], numpy.typing.NDArray[numpy.float64], float]:
    """
    Return the Pareto set's codes and objectives, and the least violation.
    """

def estimate_hypervolume(
    points: numpy.typing.NDArray[numpy.float64],
    reference_point: numpy.typing.NDArray[numpy.float64],
    sample_count: typing.SupportsInt | typing.SupportsIndex,
    seed: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> float:
    """
    Return a Monte Carlo estimate of the hypervolume of maximised points.
    """

def flag_nondominated(
    points: numpy.typing.NDArray[numpy.float64],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.bool_]:
    """
    Return whether each maximised point is non-dominated.
    """

def flag_supported(
    points: numpy.typing.NDArray[numpy.float64],
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.bool_]:
    """
    Return whether each maximised point is non-dominated and optimal for a weighted sum.
    """

def flatten_instance_paths(arguments: collections.abc.Sequence[str | bytes]) -> list[str]:
    """
    Return the paths of the one instance that the arguments name.
    """

def format_front_csv(
    columns: collections.abc.Sequence[str],
    objectives: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    codes: typing.Annotated[numpy.typing.ArrayLike, numpy.uint16],
    value_labels: collections.abc.Sequence[collections.abc.Sequence[str]],
) -> bytes:
    """
    Return a front as CSV, with ``value_labels[i][code]`` for variable i if not empty.
    """

def generate_instance(
    family: str,
    parameters: collections.abc.Sequence[
        tuple[
            str,
            typing.SupportsInt
            | typing.SupportsIndex
            | typing.SupportsFloat
            | typing.SupportsIndex
            | str,
        ]
    ],
    seed: typing.SupportsInt | typing.SupportsIndex,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> Instance:
    """
    Generate a random instance of a family.
    """

def get_algorithm_defaults(name: str) -> dict[str, int | float | str | None]:
    """
    Return each parameter's default; None if it depends on the search space.
    """

def get_default_thread_count() -> int:
    """
    Return the number of threads that a ``thread_count`` of 0 selects.
    """

def group_instance_paths(
    arguments: collections.abc.Sequence[str | bytes],
    read_content: collections.abc.Callable[[bytes], bytes | None],
) -> list[list[str]]:
    """
    Return the paths of each instance that the command-line arguments name.
    """

def instruction_set() -> str:
    """
    Return the SIMD instruction set in use: ``avx512``, ``avx2`` or ``baseline``.
    """

def is_all_below(
    values: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    limit: typing.SupportsFloat | typing.SupportsIndex,
) -> bool:
    """
    Return whether every magnitude is less than ``limit``, which that of NaN is not.
    """

def is_result_file(path: str | bytes) -> bool:
    """
    Return whether the file is an output of ``features`` or ``run``.
    """

def is_result_or_front_file(path: str | bytes) -> bool:
    """
    Return whether the file is an output of ``features``, ``run`` or ``solve``.
    """

def list_algorithm_names() -> list[str]:
    """
    Return the names of the built-in algorithms.
    """

def list_front_columns(
    m: typing.SupportsInt | typing.SupportsIndex, n: typing.SupportsInt | typing.SupportsIndex
) -> list[str]:
    """
    Return the default column names of a front: f1 to fm, then x1 to xn.
    """

def list_indicator_names() -> list[str]:
    """
    Return the names that ``Portfolio.score_runs`` accepts.
    """

def list_solutions(
    space: Space,
    first: typing.SupportsInt | typing.SupportsIndex,
    count: typing.SupportsInt | typing.SupportsIndex,
) -> numpy.typing.NDArray[numpy.uint16]:
    """
    Return the codes of ``count`` solutions from index ``first``.
    """

def load_instance(
    paths: collections.abc.Sequence[str | bytes],
    read_content: collections.abc.Callable[[bytes], bytes | None],
) -> Instance:
    """
    Read one instance; ``read_content`` returns the bytes of a path, or None to open it.
    """

def make_checkpoints(
    budget: typing.SupportsInt | typing.SupportsIndex,
    evaluation_counts: collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex],
) -> list[int]:
    """
    Return ``evaluation_counts`` and ``budget``, sorted and without duplicates.
    """

def make_even_checkpoints(
    budget: typing.SupportsInt | typing.SupportsIndex,
    checkpoint_count: typing.SupportsInt | typing.SupportsIndex,
) -> list[int]:
    """
    Return the distinct values of ``split_budget``.
    """

def make_table_problem(
    space: Space,
    maximise: collections.abc.Sequence[bool],
    codes: typing.Annotated[numpy.typing.ArrayLike, numpy.int64],
    objectives: typing.Annotated[numpy.typing.ArrayLike, numpy.float64],
    groups: collections.abc.Sequence[
        collections.abc.Sequence[typing.SupportsInt | typing.SupportsIndex]
    ],
) -> Problem:
    """
    Return the problem of the distinct rows ``codes``; a move may change a whole group.
    """

def negate_minimised(
    points: numpy.typing.NDArray[numpy.float64],
    minimise_mask: typing.SupportsInt | typing.SupportsIndex,
    name: str,
) -> numpy.typing.NDArray[numpy.float64]:
    """
    Validate ``points``, called ``name`` in errors, and negate the masked columns.
    """

def normalise_algorithm_label(text: str) -> str:
    """
    Return the canonical form of a text such as ``NSGA-II(population=50)``.
    """

def run_algorithm(
    problem: Problem,
    algorithm: str,
    config: RunConfig,
    run_number: typing.SupportsInt | typing.SupportsIndex,
) -> History:
    """
    Execute one run of a built-in algorithm and return its history.
    """

def run_algorithms(
    problem: Problem,
    requests: collections.abc.Sequence[tuple[str, typing.SupportsInt | typing.SupportsIndex]],
    config: RunConfig,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> list[History]:
    """
    Return the history of a run for each (algorithm, run number) pair.
    """

def serialise_history(
    problem: Problem, history: History
) -> tuple[
    numpy.typing.NDArray[numpy.float64],
    numpy.typing.NDArray[numpy.uint32],
    numpy.typing.NDArray[numpy.uint32],
]:
    """
    Return the rows' flat objectives, first checkpoints and last checkpoints.
    """

def split_budget(
    budget: typing.SupportsInt | typing.SupportsIndex,
    checkpoint_count: typing.SupportsInt | typing.SupportsIndex,
) -> list[int]:
    """
    Return exactly ``checkpoint_count`` evenly spaced counts, which may repeat.
    """

def sum_pair_terms(
    metric: typing.SupportsInt | typing.SupportsIndex,
    columns: typing.Annotated[numpy.typing.ArrayLike, numpy.int32],
    scales: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
    pair_weights: typing.Annotated[numpy.typing.ArrayLike, numpy.float32],
) -> numpy.typing.NDArray[numpy.float64]:
    """
    Return each attribute's distance terms, summed with symmetric ``pair_weights``.
    """

def trace_walks(
    problem: Problem,
    sampling: Sampling,
    seed: typing.SupportsInt | typing.SupportsIndex,
    keeps_neighbour_codes: bool,
    thread_count: typing.SupportsInt | typing.SupportsIndex,
) -> tuple[
    tuple[
        numpy.typing.NDArray[numpy.uint16],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
    ],
    tuple[
        numpy.typing.NDArray[numpy.uint16],
        numpy.typing.NDArray[numpy.float64],
        numpy.typing.NDArray[numpy.float64],
    ],
    numpy.typing.NDArray[numpy.int64],
    numpy.typing.NDArray[numpy.int64],
    int,
]:
    """
    Return (points, neighbours, walk indices, neighbour counts, evaluations) of walks.
    """

def validate_instance_output_paths(family: str, out_option: str | bytes) -> None:
    """
    Raise InputError unless each file in ``--out`` is new or an instance of ``family``.
    """

def validate_output_paths(
    input_paths: collections.abc.Sequence[str | bytes],
    output_paths: collections.abc.Sequence[str | bytes],
    is_earlier_output: collections.abc.Callable[[bytes], bool],
) -> None:
    """
    Raise InputError if an output is not writable or would overwrite other data.
    """

def write_file(path: str | bytes, content: bytes) -> None:
    """
    Replace the file at ``path`` atomically.
    """

MAX_ARRAY_VALUE_COUNT: int = 268435456
MAX_BUDGET: int = 1000000000000
MAX_CHECKPOINTS: int = 100000
MAX_INSTANCE_FILE_BYTES: int = 8589934592
MAX_UNCHARGED_STREAK: int = 100000
MAX_VALUE_COUNT: int = 65536
MAX_VARIABLE_COUNT: int = 65535
__version__: str = "0.2.0"

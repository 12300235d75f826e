"""``run``: one run of one algorithm."""

from pyela import _core
from pyela._validation.arguments import Seed, validate_integer
from pyela.algorithms.base import AlgorithmLike, PythonAlgorithm, resolve_algorithm
from pyela.algorithms.budgeted_problem import (
    Checkpoints,
    make_run_config,
    run_python_algorithm,
)
from pyela.algorithms.run_result import Run, read_history
from pyela.evaluation.session import record_evaluations
from pyela.problems import to_problem


def run(
    problem: object,
    algorithm: AlgorithmLike,
    *,
    budget: int,
    checkpoints: Checkpoints = 10,
    archive: bool = True,
    deduplicate: bool = False,
    initial: object = None,
    number: int = 0,
    rng: Seed = None,
    n_jobs: int | None = None,
    client: object = None,
) -> Run:
    """Run an algorithm for ``budget`` evaluations.

    Parameters
    ----------
    problem : Problem or pymoo problem
        The problem to optimise.
    algorithm : str, mapping, Algorithm or callable
        A name such as ``"nsga2"``, a string such as ``"nsga2(population=50)"``, a mapping with the
        key ``name``, an object such as ``NSGA2()``, or a ``function(problem, budget, seed)``.
    budget : int
        The number of evaluations, including those of repeated solutions unless ``deduplicate``.
    checkpoints : int or iterable of int, default 10
        A number of evenly spaced checkpoints, or their evaluation counts. The last is ``budget``.
    archive : bool, default True
        Whether a front is the non-dominated set of all evaluated solutions, or of the population.
    deduplicate : bool, default False
        Whether to evaluate and count each distinct solution once, as ``solve`` does.
    initial : DataFrame or path, optional
        Earlier evaluations of a black box, such as an exception's ``history``. They are looked up
        in place of a call, and the run is the same as without them.
    number : int, default 0
        The run number. With the same ``rng``, the result is that run of ``compare``.
    rng : int or numpy.random.Generator, optional
        The seed; by default a random one.
    n_jobs : int, optional
        For a black box, the number of processes that evaluate each batch; by default one.
    client : distributed.Client or str, optional
        A Dask client or scheduler address, whose workers replace those processes.

    Returns
    -------
    Run
        The final front, and the front at each checkpoint.

    Examples
    --------
    >>> import pyela
    >>> problem = pyela.RMNK.generate(rho=0, m=2, n=32, k=2, rng=1)
    >>> result = pyela.run(problem, "gsemo", budget=1000, checkpoints=[100], rng=1)
    >>> result.evaluations, result.checkpoints, result.front(100).shape[1]
    (1000, (100, 1000), 2)
    """
    problem, algorithm = to_problem(problem), resolve_algorithm(algorithm)
    config = make_run_config(
        budget, checkpoints, archive, rng, solutions=True, deduplicate=deduplicate
    )
    number = validate_integer("number", number)
    with record_evaluations(problem, n_jobs, initial=initial, client=client) as problem:
        native_problem = problem.get_native_problem()
        if isinstance(algorithm, PythonAlgorithm):
            history = run_python_algorithm(problem, native_problem, algorithm, config, number)
        else:
            history = _core.run_algorithm(native_problem, algorithm.label, config, number)
        return read_history(history, problem, algorithm.label, config)

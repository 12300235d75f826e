"""pymoo's NSGA-II and SMS-EMOA, with duplicate elimination and its own constraint handling."""

from typing import Any

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.core.problem import Problem
from pymoo.core.termination import NoTermination

from solver_suite.instance import Integers
from solver_suite.peers.pymoo_operators import (
    Genotypes,
    UniformSampling,
    build_operators,
    decode_genotypes,
)
from solver_suite.recording import Recorder

_ALGORITHM_CLASSES = frozendict(nsga2=NSGA2, smsemoa=SMSEMOA)
# Violators of cheap constraints are free, so this bounds a run that proposes almost nothing else.
_MAX_PROPOSALS_PER_CALL = 50


class _RecordedProblem(Problem):
    def __init__(self, recorder: Recorder) -> None:
        instance, space = recorder.instance, recorder.instance.space
        sample = space.sample_solutions(1, np.random.default_rng(0))
        cheap_count = instance.compute_cheap_violations(sample).shape[1]
        sizes = np.array(space.sizes) if isinstance(space, Integers) else np.full(space.n, 2)
        super().__init__(
            n_var=space.n,
            n_obj=instance.m,
            n_ieq_constr=cheap_count + len(instance.output_limits),
            # Only SBX and polynomial mutation read the bounds. Each value gets an equal interval.
            xl=np.full(space.n, -0.499),
            xu=sizes - 0.501,
        )
        self.recorder = recorder

    def _evaluate(self, genotypes: Genotypes, out: dict[str, Any], *_: Any, **__: Any) -> None:
        solutions = decode_genotypes(self.recorder.instance.space, genotypes)
        out["F"], out["G"] = self.recorder.evaluate_with_constraints(solutions)


def run_pymoo(
    algorithm_name: str, population_size: int, recorder: Recorder, budget: int, seed: int
) -> None:
    """Run until `recorder` has `budget` calls. A longer run with the same seed extends the run."""
    space = recorder.instance.space
    crossover, mutation = build_operators(space)
    algorithm = _ALGORITHM_CLASSES[algorithm_name](
        pop_size=population_size,
        sampling=UniformSampling(space),
        crossover=crossover,
        mutation=mutation,
        eliminate_duplicates=True,
    )
    algorithm.setup(_RecordedProblem(recorder), termination=NoTermination(), seed=seed)
    while (
        recorder.call_count < budget
        and algorithm.evaluator.n_eval < _MAX_PROPOSALS_PER_CALL * budget
        and not algorithm.termination.force_termination
    ):
        algorithm.next()

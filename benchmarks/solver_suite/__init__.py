"""Solvers against pymoo and Optuna, by the evaluations that they need for a front.

Run it from `benchmarks/`::

    python -m solver_suite run                              # pyela.solve on the training families
    python -m solver_suite run rmnk tsp --budgets 300 --solver "nsga2(population=20)"
    python -m solver_suite run --solver my_module:my_solver --output runs.csv --plot curves.png
    python -m solver_suite run --test-families              # final measurements only
    python -m solver_suite score runs.csv                   # score saved runs again
    python -m solver_suite merit solve.csv annealing.csv    # solve against its own algorithms
    python -m solver_suite train                            # regenerate solve's training table
    python -m solver_suite peers                            # compute the missing peer curves

Each module's docstring has its part of the method:

- `families`: the instances, and the split into training and test families.
- `recording`: which calls are charged.
- `references`: each instance's normalisation and reference point.
- `curves`: the hypervolume of a run by number of calls, and its file format.
- `peers`: the peers' settings and run lengths.
- `scoring`: the deviation and the evaluation ratio.
- `merit`: the comparison of `solve` with the algorithms that it selects from.
- `training`: the table on which `solve` is trained, and its cross-validation.
- `runner`: the instances as pyela problems, and runs of solvers on them.
"""

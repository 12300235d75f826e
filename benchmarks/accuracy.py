"""Held-out R² of predicting ρ and k from walk features, on the 2022 paper's instance design.

Prints one of the tables of docs/features.md.
"""

import argparse
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from scipy.stats import qmc
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold, cross_val_predict

import pyela
from pyela import RandomWalk


def generate_problems(count: int, seed: int) -> list[pyela.RMNK]:
    """Return bi-objective ρMNK-landscapes from a Latin hypercube over n, k and ρ."""
    rng = np.random.default_rng(seed)
    return [
        pyela.RMNK.generate(rho=2 * rho - 1, m=2, n=50 + int(151 * n), k=int(9 * k), rng=rng)
        for n, k, rho in qmc.LatinHypercube(3, rng=rng).random(count)
    ]


def to_black_box(problem: pyela.RMNK, power: int = 1) -> pyela.BlackBox:
    """Hide the objectives' bounds, and raise the objectives to `power`."""
    return pyela.BlackBox(
        lambda x: problem.evaluate(x) ** power,
        problem.space,
        maximise=[True, True],
        vectorized=True,
    )


def compute_features(problems: Iterable[pyela.Problem], walk: RandomWalk) -> pd.DataFrame:
    return pd.DataFrame([pyela.features(each, walk, rng=i) for i, each in enumerate(problems)])


def compute_held_out_r2(
    features: pd.DataFrame, target: list[float], folds: int, trees: int
) -> float:
    model = ExtraTreesRegressor(trees, min_samples_leaf=5, random_state=0)
    splits = KFold(folds, shuffle=True, random_state=0)
    return float(r2_score(target, cross_val_predict(model, features, target, cv=splits, n_jobs=-1)))


def compare_feature_families(seed: int) -> Iterator[dict[str, object]]:
    """Score the paper's features, then add the families `step` and `link`."""
    problems = generate_problems(1000, seed)
    catalogue = pyela.catalogue().set_index("name")
    for share in (1.0, 0.05):
        table = compute_features(problems, RandomWalk(5, share=share))
        family = catalogue["family"].reindex(table.columns)
        is_paper = (
            catalogue["source"].str.contains("cosson2022").reindex(table.columns, fill_value=False)
        )
        is_paper["n"] = True
        for name, columns in {
            "the 2022 paper's, and n": is_paper,
            "with `step`": is_paper | (family == "step"),
            "with `step` and `link`": is_paper | family.isin(["step", "link"]),
        }.items():
            scores = {
                target: compute_held_out_r2(
                    table.loc[:, columns], [each.parameters[target] for each in problems], 10, 100
                )
                for target in ("rho", "k")
            }
            cost = round(table["evaluations"].mean())
            yield {"share": share, "evaluations": cost, "features": name, **scores}


def compare_link_features(seed: int) -> Iterator[dict[str, object]]:
    """Score k on black boxes without each link feature. Squared objectives link all moves."""
    problems = generate_problems(500, seed)
    for power in (1, 2):
        black_boxes = [to_black_box(each, power) for each in problems]
        table = compute_features(black_boxes, RandomWalk(5, measures=["step", "link"]))
        for excluded in ([], ["link_count_rws"], ["link_drift_rws"]):
            score = compute_held_out_r2(
                table.drop(columns=excluded), [each.k for each in problems], 5, 40
            )
            yield {"power": power, "excluded": "".join(excluded), "k": score}


def compare_budget_allocations(seed: int) -> Iterator[dict[str, object]]:
    """Score each division of a budget between the walk's length and its neighbours per point."""
    problems = generate_problems(500, seed)
    rho, k = ([each.parameters[name] for each in problems] for name in ("rho", "k"))
    for evaluations in (60, 300, 1500):
        for points in (2, 4, 8, 16, 50):
            walk = RandomWalk(evaluations=evaluations, neighbours=(evaluations - 1) // points)
            bounded = compute_features(problems, walk)
            unbounded = compute_features([to_black_box(each) for each in problems], walk)
            yield {
                "budget": evaluations,
                "points": points,
                "rho": compute_held_out_r2(bounded, rho, 3, 40),
                "k": compute_held_out_r2(bounded, k, 3, 40),
                "rho, no bounds": compute_held_out_r2(unbounded, rho, 3, 40),
                "k, no bounds": compute_held_out_r2(unbounded, k, 3, 40),
            }


def main() -> None:
    tables = {
        "features": compare_feature_families,
        "links": compare_link_features,
        "budget": compare_budget_allocations,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=tables)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print(pd.DataFrame(tables[arguments.table](arguments.seed)).round(3).to_string(index=False))


if __name__ == "__main__":
    main()

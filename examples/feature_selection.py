"""Feature selection with scikit-learn: the fewest features for the lowest cross-validated error.

The classifier raises on collinear features, so many evaluations fail. The script can be killed and
started again, also with a larger budget: it continues from its log. The search minimises the error
on fixed folds, so the front's errors are optimistic; to report one, measure it on other samples.
"""

import argparse

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.model_selection import cross_val_score

import pyela

features, labels = load_breast_cancer(return_X_y=True, as_frame=True)
# Scaling all samples together leaks nothing: this classifier's predictions do not depend on it.
SAMPLES, LABELS = ((features - features.mean()) / features.std()).to_numpy(), labels.to_numpy()


def evaluate_subset(mask: NDArray[np.int64]) -> dict[str, float]:
    """Return the five-fold error of a classifier on the features where `mask` is 1."""
    classifier = QuadraticDiscriminantAnalysis()
    scores = cross_val_score(classifier, SAMPLES[:, mask == 1], LABELS, error_score="raise")
    return {"error": 1 - scores.mean(), "feature_count": mask.sum()}


space = pyela.BitStrings(len(features.columns), names=list(features.columns))
problem = pyela.BlackBox(evaluate_subset, space, minimise=["error", "feature_count"])

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--budget", type=int, default=1000)
    budget = parser.parse_args().budget

    result = pyela.solve(problem, budget=budget, n_jobs=4, timeout=60, log="feature_selection.csv")
    print(result)
    knee = result.select_knee()
    selected = [name for name in features.columns if knee[name]]
    print(f"knee: error {knee['error']:.3f} with {', '.join(selected)}")
    result.plot_front().figure.savefig("feature_selection.png")

"""scikit-learn's forests, with the default settings of the analyses."""

from sklearn import ensemble

from pyela.analysis.models.adapters import Model

# The regressor and the classifier of each kind.
FORESTS = frozendict(
    extra=(ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier),
    random=(ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
)
DEFAULT_CANDIDATES = 24
DEFAULT_TREE_COUNT = 100


def make_forest(
    feature_count: int,
    *,
    classify: bool = False,
    kind: str = "extra",
    tree_count: int = DEFAULT_TREE_COUNT,
    candidates: int | None = DEFAULT_CANDIDATES,
    seed: object = None,
) -> Model:
    """Return a forest of unpruned trees that try up to ``candidates`` features at each node."""
    max_features = min(feature_count, candidates or feature_count)
    return FORESTS[kind][classify](tree_count, max_features=max_features, random_state=seed)

"""Statistical analysis of tables of features and runs: tables in, tables and figures out.

The package imports no engine module. Its layers are ``methods`` > ``models``, ``output`` >
``data``. The imports below are lazy, so reading a table loads neither scikit-learn nor matplotlib.
"""

lazy from pyela._io.csv_files import read_table, write_table
lazy from pyela.analysis.data.aslib import read_aslib
lazy from pyela.analysis.data.aslib_writer import write_aslib
lazy from pyela.analysis.data.column_validation import NotSupported
lazy from pyela.analysis.data.dataset import Dataset
lazy from pyela.analysis.data.feature_sets import standard_sets
lazy from pyela.analysis.data.feature_table import SampledFeatures
lazy from pyela.analysis.data.performance import Performance
lazy from pyela.analysis.methods.algorithm_comparison import Comparison, compare_algorithms
lazy from pyela.analysis.methods.anytime_curves import AnytimeCurves, compute_anytime_curves
lazy from pyela.analysis.methods.classification_selection import (
    Classification,
    select_by_classification,
)
lazy from pyela.analysis.methods.configuration import Configuration, compare_configurations
lazy from pyela.analysis.methods.critical_difference import (
    CriticalDifference,
    compute_critical_difference,
)
lazy from pyela.analysis.methods.effect_sizes import Effects, fit_effects, main_effects
lazy from pyela.analysis.methods.feature_clustering import Association, associate
lazy from pyela.analysis.methods.feature_importances import Importance, feature_importance
lazy from pyela.analysis.methods.feature_stability import (
    FeatureStability,
    compute_feature_stability,
)
lazy from pyela.analysis.methods.instance_space import InstanceSpace, project_instances
lazy from pyela.analysis.methods.partial_dependence import (
    PartialDependence,
    compute_partial_dependence,
)
lazy from pyela.analysis.methods.performance_prediction import Prediction, predict_performance
lazy from pyela.analysis.methods.rank_correlation import kendall_matrix
lazy from pyela.analysis.methods.regression_selection import Selection, select_by_regression
lazy from pyela.analysis.methods.sampling_cost import SamplingCost, compare_samplings
lazy from pyela.analysis.methods.selection_tree import DecisionTree, decision_tree
lazy from pyela.analysis.methods.significance_ranking import significance_ranks
lazy from pyela.analysis.models.blended_regression import BlendedRegressor
lazy from pyela.analysis.models.cross_validation import Validation
lazy from pyela.analysis.models.kernel_regressor import KernelRegressor
lazy from pyela.analysis.models.selectors import ClassificationSelector, RegressionSelector
lazy from pyela.analysis.output.result import Result

__all__ = [
    "AnytimeCurves",
    "Association",
    "BlendedRegressor",
    "Classification",
    "ClassificationSelector",
    "Comparison",
    "Configuration",
    "CriticalDifference",
    "Dataset",
    "DecisionTree",
    "Effects",
    "FeatureStability",
    "Importance",
    "InstanceSpace",
    "KernelRegressor",
    "NotSupported",
    "PartialDependence",
    "Performance",
    "Prediction",
    "RegressionSelector",
    "Result",
    "SampledFeatures",
    "SamplingCost",
    "Selection",
    "Validation",
    "associate",
    "compare_algorithms",
    "compare_configurations",
    "compare_samplings",
    "compute_anytime_curves",
    "compute_critical_difference",
    "compute_feature_stability",
    "compute_partial_dependence",
    "decision_tree",
    "feature_importance",
    "fit_effects",
    "kendall_matrix",
    "main_effects",
    "predict_performance",
    "project_instances",
    "read_aslib",
    "read_table",
    "select_by_classification",
    "select_by_regression",
    "significance_ranks",
    "standard_sets",
    "write_aslib",
    "write_table",
]

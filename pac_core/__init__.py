"""Co-clustering with a proven bound on its error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pac_core.bounds.certificate import Certificate as Certificate
    from pac_core.bounds.holdout import compare_certificate as compare_certificate
    from pac_core.bounds.holdout import holdout_certificate as holdout_certificate
    from pac_core.bounds.lists import ListCertificate as ListCertificate
    from pac_core.core.vocabulary import UnknownIdWarning as UnknownIdWarning
    from pac_core.evaluation.cross_validation import evaluate as evaluate
    from pac_core.io.storage import load as load
    from pac_core.models.density.estimator import CoClusterDensity as CoClusterDensity
    from pac_core.models.ensemble.estimator import CoClusterEnsemble as CoClusterEnsemble
    from pac_core.models.graph.estimator import GraphClustering as GraphClustering
    from pac_core.models.grid.estimator import CoClusterClassifier as CoClusterClassifier
    from pac_core.models.grid.estimator import CoClusterRegressor as CoClusterRegressor
    from pac_core.models.recommender.estimator import CoClusterRecommender as CoClusterRecommender
    from pac_core.models.recommender.quality import score_lists as score_lists
    from pac_core.models.selection.estimator import BoundFeatureSelector as BoundFeatureSelector
    from pac_core.models.selection.ranking import rank_features as rank_features
    from pac_core.models.tree.classifier import ClusterTreeClassifier as ClusterTreeClassifier
    from pac_core.models.tree.density import ClusterTreeDensity as ClusterTreeDensity
    from pac_core.report.page import write_report as write_report

# Each name is imported on first use, since every workflow job and command pays for this file.
_MODULES = {
    "BoundFeatureSelector": "models.selection.estimator",
    "Certificate": "bounds.certificate",
    "ClusterTreeClassifier": "models.tree.classifier",
    "ClusterTreeDensity": "models.tree.density",
    "CoClusterClassifier": "models.grid.estimator",
    "CoClusterDensity": "models.density.estimator",
    "GraphClustering": "models.graph.estimator",
    "CoClusterEnsemble": "models.ensemble.estimator",
    "CoClusterRecommender": "models.recommender.estimator",
    "CoClusterRegressor": "models.grid.estimator",
    "ListCertificate": "bounds.lists",
    "UnknownIdWarning": "core.vocabulary",
    "compare_certificate": "bounds.holdout",
    "evaluate": "evaluation.cross_validation",
    "holdout_certificate": "bounds.holdout",
    "load": "io.storage",
    "score_lists": "models.recommender.quality",
    "write_report": "report.page",
    "rank_features": "models.selection.ranking",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pac_core' has no attribute {name!r}")
    return getattr(import_module(f"pac_core.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

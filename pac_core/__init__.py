"""Co-clustering with a proven bound on its error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pac_core.bounds.certificate import Certificate as Certificate
    from pac_core.bounds.holdout import compare_certificate as compare_certificate
    from pac_core.bounds.holdout import holdout_certificate as holdout_certificate
    from pac_core.estimators.cocluster import CoClusterClassifier as CoClusterClassifier
    from pac_core.estimators.cocluster import CoClusterRegressor as CoClusterRegressor
    from pac_core.estimators.density import CoClusterDensity as CoClusterDensity
    from pac_core.estimators.ensemble import CoClusterEnsemble as CoClusterEnsemble
    from pac_core.estimators.graph import GraphClustering as GraphClustering
    from pac_core.estimators.ranking import BoundFeatureSelector as BoundFeatureSelector
    from pac_core.estimators.ranking import rank_features as rank_features
    from pac_core.estimators.tree_classifier import ClusterTreeClassifier as ClusterTreeClassifier
    from pac_core.estimators.tree_density import ClusterTreeDensity as ClusterTreeDensity
    from pac_core.estimators.vocabulary import UnknownIdWarning as UnknownIdWarning
    from pac_core.report import write_report as write_report
    from pac_core.storage import load as load

# Each name is imported on first use, since every workflow job and command pays for this file.
_MODULES = {
    "BoundFeatureSelector": "estimators.ranking",
    "Certificate": "bounds.certificate",
    "ClusterTreeClassifier": "estimators.tree_classifier",
    "ClusterTreeDensity": "estimators.tree_density",
    "CoClusterClassifier": "estimators.cocluster",
    "CoClusterDensity": "estimators.density",
    "GraphClustering": "estimators.graph",
    "CoClusterEnsemble": "estimators.ensemble",
    "CoClusterRegressor": "estimators.cocluster",
    "UnknownIdWarning": "estimators.vocabulary",
    "compare_certificate": "bounds.holdout",
    "holdout_certificate": "bounds.holdout",
    "load": "storage",
    "write_report": "report",
    "rank_features": "estimators.ranking",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'pac_core' has no attribute {name!r}")
    return getattr(import_module(f"pac_core.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

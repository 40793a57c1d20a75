"""scikit-learn's own checks. All of them pass, with no exception."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from pac_core import BoundFeatureSelector, CoClusterClassifier, CoClusterDensity, CoClusterRegressor


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [
        CoClusterRegressor(),
        CoClusterClassifier(),
        BoundFeatureSelector(),
        CoClusterDensity(n_init=2),
    ]
)
def test_estimator_check(estimator, check):
    check(estimator)

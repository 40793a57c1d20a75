"""For a new user or item, the ensemble is no worse than a constant, whatever the data's shape."""

import numpy as np
import pytest

from pac_core import CoClusterEnsemble

pytestmark = pytest.mark.filterwarnings("ignore::pac_core.UnknownIdWarning")

N = 1500
ROWS = np.arange(N)
SHAPES = {
    "one rating each": lambda rng: (ROWS, rng.integers(50, size=N)),
    "ten ratings each": lambda rng: (ROWS // 10, ROWS * 7 % 60),
    "a full matrix": lambda rng: (ROWS // 30, ROWS % 30),
    "one item": lambda rng: (ROWS, 0 * ROWS),
    "no id twice": lambda rng: (ROWS, ROWS),
    "blocks": lambda rng: (ROWS % 100, ROWS % 4 * 20 + rng.integers(20, size=N)),
    "heavy users": lambda rng: (np.where(ROWS % 3, ROWS % 2, ROWS), rng.integers(900, size=N)),
}
TARGETS = {
    "stars": lambda score: np.clip(np.round(3.8 + score), 1, 5),
    "rare clicks": lambda score: 1.0 * (score > 2),
    "Pareto counts": lambda score: np.floor(np.exp(np.maximum(score + 1, 0) ** 2 / 4)),
}


@pytest.mark.parametrize("certify", ["holdout", "none"])
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("shape", SHAPES)
def test_new_ids_are_no_worse_than_a_constant(shape, target, certify):
    rng = np.random.default_rng(0)
    X = np.stack(SHAPES[shape](rng), axis=1)
    offsets = rng.normal(0, 0.4, (2, 10 * N))

    def rate(pairs):
        scores = offsets[0, pairs[:, 0]] + offsets[1, pairs[:, 1]]
        return TARGETS[target](scores + rng.normal(0, 0.8, len(pairs)))

    y, power = rate(X), 2 if target == "rare clicks" else 1
    loss, constant = ("quadratic", y.mean()) if power == 2 else ("absolute", np.median(y))
    model = CoClusterEnsemble(n_components=4, n_iter=60, loss=loss, certify=certify).fit(X, y)
    for is_new in [(True, False), (False, True), (True, True)]:
        pairs = np.where(is_new, rng.integers(N, 10 * N, size=(4 * N, 2)), np.tile(X, (4, 1)))
        truth = rate(pairs)
        own, flat = (np.mean(abs(truth - p) ** power) for p in (model.predict(pairs), constant))
        # The known id of a pair has its own error, which a few rare clicks make largest.
        assert own < (1.02 if all(is_new) else 1.05) * flat


def test_a_new_item_is_not_taken_for_an_unpopular_one():
    rng = np.random.default_rng(0)
    items = np.where(ROWS % 5, rng.integers(20, size=N), 20 + ROWS)
    y = np.where(items < 20, 4, 1) + rng.integers(2, size=N)
    model = CoClusterEnsemble(n_components=4, n_iter=60, predictor="mean")
    model.fit(np.stack([rng.integers(100, size=N), items], axis=1), y)
    new = model.predict([(user, -1) for user in range(100)])
    assert new.mean() == pytest.approx(y.mean(), abs=0.15)

import pytest

from pac_core.bounds import costs


@pytest.mark.parametrize(("n", "m"), [(1, 10_001), (7, 20_000), (6000, 30_000), (200_000, 10_500)])
def test_the_sum_over_items_agrees_with_the_recurrence(n, m, monkeypatch):
    summed = costs.log_normaliser.__wrapped__(n, m)
    monkeypatch.setattr(costs, "LONG_RECURRENCE", m)
    assert summed == pytest.approx(costs.log_normaliser.__wrapped__(n, m), rel=1e-10)

import pandas as pd
import pytest

from pac_core.experiments.chapter7 import claims, features, sweep
from pac_core.experiments.comparison import compare_table


def fits(**columns):
    shared = {
        "m1": 50,
        "m2": 50,
        "n1": 900,
        "n2": 900,
        "n_labels": 5,
        "n_train": 80_000,
        "max_loss": 4.0,
    }
    shared |= {
        "split": 1,
        "seed": 0,
        "objective": 1.0,
        "information": 100.0,
        "train_loss": 0.6,
        "constant_loss": 0.9,
    }
    return pd.DataFrame(shared | columns)


def test_the_lowest_objective_is_kept_whatever_its_test_loss():
    best = sweep.best_restarts(
        fits(protocol="thesis", beta=1.0, seed=[0, 1], objective=[2.0, 1.0], test_loss=[0.7, 0.8]),
        0.05,
    )
    assert best.test_loss.tolist() == [0.8]


@pytest.mark.parametrize(("loss", "verdict"), [(0.724, "holds"), (0.726, "does not hold")])
def test_verdicts_follow_the_measurements(loss, verdict):
    rows = fits(
        protocol=["thesis"] * 2 + ["validation"] * 2,
        beta=[0.5, 1] * 2,
        test_loss=[loss, 0.8, 0.9, 0.7],
    )
    best = sweep.best_restarts(rows, 0.05)
    found = list(claims.sweep_claims(sweep.curves(best), sweep.chosen_betas(best)))
    table = claims.verdicts(found, comparable=True).set_index("claim")
    assert table.verdict["50x50: best test MAE"] == verdict
    assert table.measured["50x50: test MAE, beta chosen by validation"] == "0.800"
    assert claims.verdicts(found, comparable=False).verdict.str.startswith("not tested").all()


@pytest.mark.parametrize(
    ("curve", "optima"),
    [
        ([3, 2, 1, 2], 1),
        ([1, 1, 1], 1),
        ([2, 1, 2, 1.5, 2], 2),
        ([1, 2, 1], 2),
        ([2, 2 + 1e-8, 2, 1], 1),
    ],
)
def test_count_optima(curve, optima):
    assert claims.count_optima(pd.Series(curve, dtype=float)) == optima


def test_agreement_counts_ties_on_the_test_set():
    rules = pd.DataFrame(
        {
            "dataset": "d",
            "split": 1,
            "test_loss_ml": [0.1, 0.1, 0.3, 0.4],
            "correlation": [0, 1, 2, 3],
        }
    )
    rules = rules.assign(
        mutual_information=[2, 3, 1, 0], occam_bound=[1, 2, 3, 4], pac_bayes_bound=[1, 3, 2, 4]
    )
    table = features.agreement(rules).set_index(["ranked_by", "top"]).agreement
    assert (
        table["mutual_information", 1],
        table["correlation", 2],
        table["pac_bayes_bound", 2],
    ) == (1, 0, 0.5)


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("a,0.72,0.01,9", None),
        ("a,0.8,0.01,1", "loss differs"),
        ("b,0.7,0.01,1", "name differs"),
        ("a,,0.01,1", "loss differs"),
    ],
)
def test_comparison_with_the_reference(tmp_path, row, problem):
    for name, line in [("new", row), ("reference", "a,0.7,0.01,1")]:
        (tmp_path / name).write_text(f"name,loss,loss_sd,seconds\n{line}\n")
    found = compare_table(tmp_path / "new", tmp_path / "reference")
    assert found is None if problem is None else problem in found

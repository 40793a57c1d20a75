import json

import pandas as pd
import pytest

from pac_core.workflow.ranges import cover, cover_betas

SWEEP = {"collect_sweep": 1, "summarise_sweep": 1, "plot_sweep": 1, "check_claims": 1}
BOUNDED = {
    "summarise_sweep": 1,
    "plot_sweep": 1,
    "summarise_features": 1,
    "plot_features": 1,
    "check_claims": 1,
}


def test_a_run_delivers_a_row_for_each_fit_and_records_itself(finished):
    results = finished.folder / "results/small"
    fits = pd.read_csv(results / "tables/fits.csv")
    assert fits.protocol.value_counts().to_dict() == {"thesis": 8, "validation": 4, "mdl": 4}
    assert len(list(results.glob("figures/figure_7_*"))) == 8
    assert pd.read_csv(results / "tables/claims.csv").verdict.str.startswith("not tested").all()
    record = json.loads((results / "provenance.json").read_text())
    assert record["config"]["sweep"]["seeds"] == 2
    assert record["packages"]["pandas"] == pd.__version__
    assert len(record["code"]["sha256"]) == 64


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({"delta": "1e-2"}, BOUNDED),
        ({"sweep": {"betas": [0.25, 1, 2]}}, SWEEP | {"fit_sweep": 1}),
        ({"sweep": {"seeds_per_job": 1}}, {}),
    ],
)
def test_a_change_of_config_reruns_only_what_it_affects(finished, changes, expected):
    assert finished.plan(**changes) == expected


def test_an_added_seed_runs_alone(finished):
    plan = finished.run("--dry-run", sweep={"seeds": 3})
    assert plan.count("seeds=2-2") == plan.count("rule fit_sweep:") == 2


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("experiments/chapter7/plots.py", {"plot_sweep": 1, "plot_features": 1}),
        ("bounds/costs.py", BOUNDED),
        ("models/grid/kernels.py", SWEEP | {"fit_sweep": 2}),
    ],
)
def test_an_edit_reruns_only_what_imports_it(finished, module, expected):
    path = finished.folder / "pac_core" / module
    original = path.read_text()
    try:
        path.write_text(original + "\nEDITED = True\n")
        assert finished.plan() == expected
    finally:
        path.write_text(original)


def test_results_do_not_depend_on_cores_or_on_which_fits_share_a_job(finished, project):
    project.run("--cores", "1", sweep={"seeds_per_job": 1, "splits_per_job": 1, "betas_per_job": 1})
    assert project.tables() == finished.tables()


@pytest.mark.parametrize(
    ("finished_ranges", "expected"),
    [
        ([], ["0-3", "4-7", "8-9"]),
        (["0-6", "7-7"], ["0-6", "7-7", "8-9"]),
        (["0-11", "2-2"], ["0-1", "2-2", "3-6", "7-9"]),
    ],
)
def test_cover(finished_ranges, expected):
    assert (
        cover(range(10), 4, finished_ranges)
        == expected
        == cover(range(10), 4, finished_ranges + expected)
    )


def test_betas_that_have_run_keep_their_jobs():
    assert cover_betas([1, 2, 3, 4, 5], 3) == ["1.0_3.0_5.0", "2.0_4.0"]
    finished = ["1.0", "1.0_3.0", "2.0_9.0"]
    planned = cover_betas([4, 3, 2, 1], 3, finished)
    assert planned == ["1.0_3.0", "2.0_4.0"] == cover_betas([1, 2, 3, 4], 1, finished + planned)


@pytest.mark.system
def test_an_edit_reruns_trials_that_are_given_files(project):
    config = {
        "splits": 1,
        "accuracy": {"datasets": ["generated-ratings"], "ours": ["constant"], "peers": []},
    }
    targets = [
        "--",
        "results/small/trials/accuracy/generated-ratings/ours/constant/split1.rows",
        "results/small/trials/factorisation/generated-ratings/viewers_1.rows",
    ]
    project.run(*targets, **config)
    with (project.folder / "pac_core/models/grid/kernels.py").open("a") as solver:
        solver.write("\nEDITED = True\n")
    assert project.plan(*targets, **config) == {"score_predictor": 1, "fit_new_viewers": 1}

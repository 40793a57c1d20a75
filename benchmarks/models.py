"""Every model beside a peer, small and large, through each interface."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score

import pac_core
from benchmarks import inputs, peers
from benchmarks.measuring import OUR_COMMAND, PEER_COMMAND, through_each_interface
from pac_core.cli.kinds import MODELS

MEASURES: dict[str, Callable[[Any, pd.DataFrame], float]] = {
    "MAE": lambda found, test: np.abs(found.round() - test.target).mean(),
    "error rate": lambda found, test: (found != test.target).mean(),
    "true top 3 missed": lambda found, test: 1 - found[:3].isin(["f0", "f1", "f2"]).mean(),
    "log loss": lambda found, test: -np.mean(found),
    "1 - NMI": lambda found, test: 1 - normalized_mutual_info_score(found.index % 10, found),
}


class Case(NamedTuple):
    """`kind` is the command's name for the model. `quick` holds the settings of a second row."""

    kind: str
    make: Callable[[int], pd.DataFrame]
    sizes: tuple[int, int]
    peer: Callable[[pd.DataFrame], peers.Predictor]
    measure: str
    quick: dict[str, Any] | None = None

    def fit(self, table: pd.DataFrame, **settings: Any) -> peers.Predictor:
        X = table.drop(columns="target", errors="ignore")
        if self.kind == "ranking":
            ranking = pac_core.rank_features(X, table.target)
            return lambda _: ranking.index
        model = getattr(pac_core, MODELS[self.kind])(**settings)
        if self.kind == "graph":
            labels = model.fit(X).clusters()
            return lambda _: labels
        return (
            model.fit(X, table.target).predict
            if "target" in table
            else model.fit_events(X).score_events
        )

    def program(self, table: pd.DataFrame, **settings: Any) -> list[str]:
        fit = ["fit", "--threads", "1", "--output", "model.pac", "--model", self.kind]
        return [
            OUR_COMMAND,
            *(["rank", "--threads", "1"] if self.kind == "ranking" else fit),
            *(["--target", "target"] if "target" in table else []),
            *(f"--set={name}={json.dumps(value)}" for name, value in settings.items()),
            "data.csv",
        ]


CASES = [
    Case("regressor", inputs.ratings, (10**5, 10**6), peers.coclustering, "MAE"),
    Case(
        "ensemble",
        inputs.ratings,
        (10**5, 10**6),
        peers.svd,
        "MAE",
        {"n_components": 8, "n_iter": 25},
    ),
    Case("classifier", inputs.likes, (10**5, 10**6), peers.logistic_regression, "error rate"),
    Case("ranking", inputs.features, (10**4, 10**6), peers.mutual_information, "true top 3 missed"),
    Case(
        "tree",
        partial(inputs.features, n_features=20),
        (10**4, 10**5),
        peers.boosting,
        "error rate",
        {"n_rounds": 1},
    ),
    Case(
        "density",
        inputs.tokens,
        (10**5, 10**6),
        peers.kl_nmf,
        "log loss",
        {"n_clusters": 12, "beta": np.inf, "n_init": 4},
    ),
    Case("tree-density", inputs.survey, (10**4, 10**5), peers.chow_liu, "log loss"),
    Case("graph", inputs.edges, (10**4, 10**6), peers.leiden, "1 - NMI"),
]


def models(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for case in CASES:
        variants: dict[str, dict[str, Any]] = {case.kind: {}}
        variants |= {f"{case.kind}, quick": case.quick} if case.quick else {}
        fits: list[Any] = [
            *(partial(case.fit, **settings) for settings in variants.values()),
            case.peer,
        ]
        for fit in fits:
            fit(case.make(2000))  # Imports and compiles; the other interfaces pay the imports.
        for size in case.sizes[: 1 if quick else 2]:
            table = case.make(size + size // 10)
            train, test = table[:size], table[size:]
            programs = [case.program(train, **settings) for settings in variants.values()]
            with tempfile.TemporaryDirectory() as folder:
                train.to_csv(Path(folder) / "data.csv", index=False)
                predictors, times = through_each_interface(
                    [partial(fit, train) for fit in fits],
                    [*programs, [PEER_COMMAND, case.peer.__name__, "data.csv"]],
                    folder,
                )
            X = test.drop(columns="target", errors="ignore")
            *errors, peers_error = (MEASURES[case.measure](use(X), test) for use in predictors)
            for name, error, row in zip(variants, errors, times, strict=True):
                yield {
                    "model": name,
                    "generated rows": f"{size:,}",
                    "peer": case.peer.__name__.replace("_", " "),
                    "measure (lower is better)": case.measure,
                    "ours": error,
                    "peer's": peers_error,
                } | row

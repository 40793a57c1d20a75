"""Models at their defaults beside tuned peers, in the library and as commands."""

import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import pac_core
from benchmarks import inputs, peers
from benchmarks.measuring import OUR_COMMAND, PEER_COMMAND, race, run_python
from pac_core.cli.kinds import MODELS
from pac_core.data.datasets import load
from pac_core.experiments.recommendations.peers import climbed
from pac_core.experiments.timing import timed
from pac_core.models.recommender.quality import score_lists

Settings = dict[str, Any]

GENERATED_ROWS = 10**6
PATIENCE = 1.0

# A sampler gains a trace for ever, so twice the time must lower the loss this much.
WORTH_TWICE_THE_TIME = 0.002


def _error_with_best_five(ranked: pd.Index, train: pd.DataFrame, test: pd.DataFrame) -> float:
    predict = peers.lightgbm(train[[*ranked[:5], "target"]][:20_000])
    return float((predict(test) != test.target).mean())


# Each is of what a predictor found for the test rows, the training rows, and the test rows.
MEASURES: dict[str, Callable[[Any, pd.DataFrame, pd.DataFrame], float]] = {
    "MAE": lambda found, _, test: np.abs(found.round() - test.target).mean(),
    "error rate": lambda found, _, test: (found != test.target).mean(),
    "error with the top 5": _error_with_best_five,
    "log loss": lambda found, *_: -np.mean(found),
    "1 - NDCG@10": lambda found, _, test: 1 - score_lists(found, test).ndcg.mean(),
}


class Rival(NamedTuple):
    """A peer, with the settings that `peer_settings` finds for its aim."""

    fit: Callable[..., peers.Predictor]
    aim: str
    settings: Settings


def best(fit: Callable[..., peers.Predictor], **settings: Any) -> Rival:
    return Rival(fit, "best", settings)


def level(fit: Callable[..., peers.Predictor], **settings: Any) -> Rival:
    """The quickest settings that are as good as ours, or the best if none is."""
    return Rival(fit, "level", settings)


class Case(NamedTuple):
    """`kind` is the command's name for the model, and `source` a data set's name or a generator."""

    kind: str
    source: str | Callable[[int], pd.DataFrame]
    measure: str
    rivals: list[Rival]

    @property
    def name(self) -> str:
        return self.source if isinstance(self.source, str) else "generated"

    def table(self, data: Path) -> pd.DataFrame:
        if not isinstance(self.source, str):
            return self.source(GENERATED_ROWS * 5 // 4)
        table = load(self.source, data / self.source).rename(columns=str)
        if self.kind in ("recommender", "density"):
            return table[["user", "item"]]
        if self.kind == "tree-density":
            return table.apply(lambda column: pd.factorize(column)[0]).add_prefix("x")
        table = table.rename(columns={table.columns[-1]: "target"})
        if self.kind == "classifier" and "user" in table:
            return table.assign(target=np.where(table.target >= 4, "like", "dislike"))
        return table

    def split(self, table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A random fifth is tested. Densities are compared on the values that both know."""
        is_tested = np.random.default_rng(len(table)).random(len(table)) < 0.2
        train, test = table[~is_tested], table[is_tested]
        if self.measure == "log loss":
            test = test[np.all([test[name].isin(train[name]) for name in table], axis=0)]
        return train, test

    def loss(self, predict: peers.Predictor, train: pd.DataFrame, test: pd.DataFrame) -> float:
        found = predict(test.drop(columns="target", errors="ignore"))
        return float(MEASURES[self.measure](found, train, test))

    def fit(self, table: pd.DataFrame) -> peers.Predictor:
        X = table.drop(columns="target", errors="ignore")
        if self.kind == "ranking":
            ranking = pac_core.rank_features(X, table.target)
            return lambda _: ranking.index
        model = getattr(pac_core, MODELS[self.kind])()
        if self.kind == "recommender":
            model.fit(X)
            return lambda asked: model.recommend(asked.user.unique(), 10)
        if "target" in table:
            return model.fit(X, table.target).predict
        return model.fit_events(X).score_events

    def program(self, table: pd.DataFrame) -> list[str]:
        fit = ["fit", "--threads", "1", "--output", "model.pac", "--model", self.kind]
        return [
            OUR_COMMAND,
            *(["rank", "--threads", "1"] if self.kind == "ranking" else fit),
            *(["--target", "target"] if "target" in table else []),
            "data.csv",
        ]


_features = partial(inputs.features, n_features=20)

CASES = [
    Case("regressor", "ml-100k", "MAE", [level(peers.myfm, rank=1, n_iter=16)]),
    Case("regressor", "ml-1m-pmf", "MAE", [level(peers.myfm, rank=1, n_iter=64)]),
    Case(
        "classifier",
        "ml-100k",
        "error rate",
        [level(peers.myfm, rank=2, n_iter=32), best(peers.myfm, rank=8, n_iter=512)],
    ),
    Case("classifier", "ml-1m-pmf", "error rate", [level(peers.myfm, rank=1, n_iter=128)]),
    Case(
        "recommender",
        "lastfm",
        "1 - NDCG@10",
        [
            level(peers.implicit_als, factors=128, alpha=16.0, penalty=4.0, iterations=8),
            best(peers.ease, penalty=64.0),
        ],
    ),
    Case(
        "recommender",
        "ml-1m-pmf",
        "1 - NDCG@10",
        [
            level(peers.implicit_als, factors=32, alpha=4.0, penalty=8.0, iterations=8),
            best(peers.ease, penalty=1024.0),
        ],
    ),
    Case(
        "ranking",
        "splice",
        "error with the top 5",
        [best(peers.mutual_information), level(peers.lightgbm_gain, n_estimators=1, num_leaves=16)],
    ),
    Case("ranking", _features, "error with the top 5", [best(peers.mutual_information)]),
    Case(
        "tree",
        _features,
        "error rate",
        [level(peers.lightgbm, n_estimators=2, num_leaves=8, learning_rate=0.4)],
    ),
    Case("density", "ml-100k", "log loss", [level(peers.kl_nmf, rank=8, max_iter=128, share=0.1)]),
    Case(
        "density",
        inputs.tokens,
        "log loss",
        [level(peers.kl_nmf, rank=24, max_iter=16, share=0.025)],
    ),
    Case("tree-density", "letter", "log loss", [best(peers.chow_liu, prior=0.03125)]),
    Case("tree-density", inputs.survey, "log loss", [best(peers.chow_liu, prior=0.5)]),
]


def models(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    for case, train, test in _prepared(data, quick):
        fits: list[Any] = [
            case.fit,
            *(partial(rival.fit, **rival.settings) for rival in case.rivals),
        ]
        ours, *theirs = race([partial(fit, train) for fit in fits], PATIENCE)
        our_loss = case.loss(ours.result, train, test)
        commands = _as_commands(case, train)
        for rival, peer in zip(case.rivals, theirs, strict=True):
            yield _described(case, rival) | {
                "rows": f"{len(train):,}",
                "loss": case.measure,
                "ours": our_loss,
                "peer's": case.loss(peer.result, train, test),
                "library (s)": ours.seconds,
                "library speed-up": peer.seconds / ours.seconds,
                "command (s)": commands[0],
                "command speed-up": commands.pop(1) / commands[0],
            }


def peer_settings(data: Path, quick: bool) -> Iterator[dict[str, Any]]:
    """Search from the recorded settings, on training rows only. Any that differ go into CASES."""
    for case, train, _ in _prepared(data, quick):
        parts = case.split(train)
        goal = case.loss(case.fit(parts[0]), *parts)
        for rival in case.rivals:
            found = _tuned(case, rival, goal, *parts)
            yield _described(case, rival) | {"found": found, "recorded": rival.settings}


def _tuned(
    case: Case, rival: Rival, goal: float, train: pd.DataFrame, test: pd.DataFrame
) -> Settings:
    """Halve or double one setting at a time, so that the search meets no edge but 1."""

    def quality(settings: Settings) -> float:
        try:
            predict, seconds = timed(partial(rival.fit, train, **settings))
        except ValueError:  # Beyond what the peer allows.
            return -np.inf
        loss = case.loss(predict, train, test)
        doublings = round(4 * np.log2(seconds)) / 4  # So that the clock's noise moves little.
        if rival.aim == "level" and round(loss, 3) <= round(goal, 3):
            return 100 - doublings
        return -loss - WORTH_TWICE_THE_TIME * doublings

    ladders = {
        name: [type(value)(value * 2.0**power) or 1 for power in range(-10, 11)]
        for name, value in rival.settings.items()
    }
    return climbed(quality, ladders)


def _prepared(data: Path, quick: bool) -> Iterator[tuple[Case, pd.DataFrame, pd.DataFrame]]:
    for case in CASES:
        if quick and case.name in ("generated", "ml-1m-pmf"):
            continue
        train, test = case.split(case.table(data))
        # Imports and compiles, off the library's clock.
        case.fit(train[:2000])
        for rival in case.rivals:
            rival.fit(train[:2000], **rival.settings)
        yield case, train, test


def _as_commands(case: Case, train: pd.DataFrame) -> list[float]:
    """Our seconds, then each peer's. EASE has none, as it would pay for importing pac_core."""
    programs = [
        [PEER_COMMAND, rival.fit.__name__, "data.csv", json.dumps(rival.settings)]
        for rival in case.rivals
        if rival.fit is not peers.ease
    ]
    with tempfile.TemporaryDirectory() as folder:
        train.to_csv(Path(folder) / "data.csv", index=False)
        runs = [partial(run_python, own, folder) for own in (case.program(train), *programs)]
        return [*(timing.seconds for timing in race(runs, PATIENCE)), np.nan]


def _described(case: Case, rival: Rival) -> dict[str, str]:
    peer = rival.fit.__name__.replace("_", " ")
    return {"model": case.kind, "data": case.name, "peer": f"{peer}, {rival.aim}"}

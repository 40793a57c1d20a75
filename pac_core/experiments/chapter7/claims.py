"""Each checkable claim of the thesis's chapter 7, beside our measurement and a computed verdict."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import find_peaks

from pac_core.data.catalog import MOVIELENS, title_of
from pac_core.experiments.chapter7.features import FEATURE, describe_datasets

THESIS_SIZES = [(13, 6), (50, 50), (283, 283)]

# Table 7.1 as printed: cardinalities, labels and training size.
PRINTED_TABLE = {
    "cmc": ("34, 4, 4, 15, 2, 2, 4, 4, 2", 3, 1178),
    "mushroom": ("6, 4, 10, 2, 9, 2, 2, 2, 12, 2, 5, 4, 4, 9, 9, 1, 4, 3, 5, 9, 6, 7, 2", 2, 6499),
    "letter": (", ".join(["16"] * 16), 26, 16000),
    "nursery": ("3, 5, 4, 4, 3, 2, 3, 3", 5, 10368),
}

# A dip in a bound's curve shallower than this is numerical noise.
NOISE = 1e-5


class Claim(NamedTuple):
    claim: str
    thesis: str
    measured: str
    holds: bool
    rule: str


def verdicts(claims: Iterator[Claim], comparable: bool) -> pd.DataFrame:
    """The claims as a table. Data or a loss other than the thesis's can give no verdict."""
    table = pd.DataFrame(claims, columns=Claim._fields)
    words = {True: "holds", False: "does not hold"}
    table["holds"] = table.holds.map(words) if comparable else "not tested: not the thesis's set-up"
    return table.rename(columns={"holds": "verdict"})


def is_thesis_sweep(dataset: str, loss: str) -> bool:
    return dataset == MOVIELENS and loss == "absolute"


def is_thesis_ranking(datasets: list[str]) -> bool:
    return set(datasets) == set(PRINTED_TABLE)


def sweep_claims(curves: pd.DataFrame, chosen: pd.DataFrame) -> Iterator[Claim]:
    """Section 7.1, for those of the thesis's sizes that were run."""
    for m1, m2 in THESIS_SIZES:
        rows = curves[(curves.protocol == "thesis") & (curves.m1 == m1) & (curves.m2 == m2)]
        if rows.empty:
            continue
        size, best = f"{m1}x{m2}", rows.iloc[rows.test_loss.argmin()]
        choices = chosen[chosen["size"] == size].set_index("beta_chosen_by")
        yield _reaches_072(f"{size}: best test MAE", best.test_loss)
        if "validation on training data" in choices.index:
            validated = choices.test_loss["validation on training data"]
            yield _reaches_072(f"{size}: test MAE, beta chosen by validation", validated)
        thesis, rule, holds = {
            13: ("close to 1", "within a factor of 2 of 1", 0.5 <= best.beta <= 2),
            50: ("below 1", "below 1", best.beta < 1),
            283: ("about 0.5, clearly below 1", "from 0.35 to 0.71", 0.35 <= best.beta <= 0.71),
        }[m1]
        yield Claim(f"{size}: best beta", thesis, f"{best.beta:g}", holds, rule)
        if m1 == 13:
            yield from _smallest_size_claims(rows, best, choices)
        else:
            yield Claim(
                f"{size}: bound (4.6) at the best beta",
                "still meaningful",
                f"{best.bound_4_6:.2f}",
                best.bound_4_6 < 2,
                "under 2 stars, which always answering 3 guarantees without data",
            )


def _reaches_072(claim: str, loss: float) -> Claim:
    return Claim(claim, "0.72", f"{loss:.3f}", loss <= 0.725, "at most 0.725")


def _near(claim: str, thesis: float, measured: float, tolerance: float) -> Claim:
    holds = abs(measured - thesis) <= tolerance
    return Claim(claim, f"{thesis}", f"{measured:.3f}", holds, f"within {tolerance}")


def _at_most(claim: str, thesis: str, measured: float, limit: float, what: str) -> Claim:
    return Claim(claim, thesis, f"{measured:.4f}", measured <= limit, f"{what} at most {limit}")


def _smallest_size_claims(
    rows: pd.DataFrame, best: pd.Series, choices: pd.DataFrame
) -> Iterator[Claim]:
    yield _near("13x6: training loss at the best beta", 0.67, best.train_loss, 0.01)
    yield _near("One cluster: training loss", 0.89, best.constant_loss, 0.01)
    yield _near("13x6: bound (4.6) at the best beta", 1.25, best.bound_4_6, 0.1)
    gaps = rows.bound_4_6 / rows.test_loss - 1
    yield Claim(
        "13x6: distance of the bound from the test error",
        "25% to 75%",
        f"{gaps.min():.0%} to {gaps.max():.0%}",
        abs(gaps.min() - 0.25) <= 0.05 and abs(gaps.max() - 0.75) <= 0.05,
        "both ends, over all beta, within 5 points",
    )
    lowest = rows.iloc[rows.bound_4_6.argmin()]
    gain = lowest.constant_loss - lowest.train_loss
    yield Claim(
        "13x6: the bound prefers one big cluster",
        "yes",
        f"lowest at beta {lowest.beta:g}, which gains {gain:.3f} over one cluster",
        gain <= 0.01,
        "training loss at the lowest bound within 0.01 of one cluster's",
    )
    if (beyond := rows.test_loss[rows.beta >= 1]).size > 1:
        rise = beyond.max() - beyond.iloc[0]
        yield _at_most("13x6: test MAE beyond beta 1", "no significant rise", rise, 0.01, "rise")
    if "hard assignments at beta 1" in choices.index:
        mdl = choices.loc["hard assignments at beta 1"].to_dict()
        yield _reaches_072("13x6: test MAE of MDL (hard, beta 1)", mdl["test_loss"])
        yield _at_most(
            "13x6: spread of MDL over splits",
            "below 0.01",
            mdl["test_loss_sd"],
            0.01,
            "standard deviation",
        )


def table_claims(rules: pd.DataFrame) -> Iterator[Claim]:
    """Table 7.1."""
    found = describe_datasets(rules).set_index("dataset").drop(columns="features")
    for name, printed in PRINTED_TABLE.items():
        if name in found.index:
            ours = tuple(found.loc[name].to_numpy())
            texts = [
                f"{str(sizes).count(',') + 1} cardinalities, {k} labels, N = {n}"
                for sizes, k, n in (printed, ours)
            ]
            yield Claim(
                f"Table 7.1: {title_of(name)}",
                texts[0],
                texts[1],
                ours == printed,
                "every number equal",
            )


def count_optima(bounds: pd.Series) -> int:
    """The number of separate dips in a curve, its two ends included."""
    padded = np.pad(-bounds.to_numpy(), 1, constant_values=-np.inf)
    # A tilt far below the noise keeps equal peaks on one plateau from counting separately.
    return len(find_peaks(padded + 1e-13 * np.arange(len(padded)), prominence=NOISE)[0])


def feature_claims(paths: pd.DataFrame, means: pd.DataFrame) -> Iterator[Claim]:
    """Figures 7.4 and 7.5."""
    scans = paths[np.isfinite(paths.beta)].groupby([*FEATURE, "split"], sort=False)
    single = scans.bound.agg(count_optima) == 1
    first = single.groupby(level=FEATURE, sort=False).ngroup() == 0
    for claim, curves, share, rule in [
        ("Figure 7.4: (5.4) has a single optimum in beta", single[first], 1, "on every split"),
        ("Other features have a single optimum too", single[~first], 0.9, "on 90% of curves"),
    ]:
        measured = f"{curves.sum()} of {len(curves)} curves"
        yield Claim(
            claim, "yes", measured, curves.mean() >= share, f"one dip deeper than {NOISE:g} {rule}"
        )

    bounds = means[["occam_bound", "pac_bayes_bound"]].to_numpy()
    errors = means[["test_loss_ml", "test_loss_best"]].to_numpy()
    with np.errstate(divide="ignore"):
        readings = {"absolute": np.abs(bounds - errors), "relative": np.abs(bounds / errors - 1)}
    for reading, gaps in readings.items():
        within = gaps.max(axis=1) < 0.15
        yield Claim(
            f"Bounds within 15% of the test error, {reading}",
            "in all cases",
            f"{within.sum()} of {len(within)} features; largest gap {gaps.max():.1%}",
            within.all(),
            "both bounds of every feature, mean over splits",
        )
    for claim, pairs in [("The two rules' test losses", errors), ("The two bounds", bounds)]:
        yield _at_most(claim, "similar", np.ptp(pairs, axis=1).max(), 0.02, "largest difference")


def ranking_claims(agreement: pd.DataFrame) -> Iterator[Claim]:
    """Figure 7.6. The bounds' agreement is the mean of Occam's and the PAC-Bayesian one's."""
    table = agreement.pivot(index=["top", "dataset"], columns="ranked_by", values="agreement")
    table["bounds"] = table[["occam_bound", "pac_bayes_bound"]].mean(axis=1)
    means = table.groupby("top").mean()
    rules = {
        "clearly better": ("ahead by at least 0.1", 0.1, 1),
        "slightly better": ("ahead by at least 0.01", 0.01, 1),
        "similar": ("within 0.1", -0.1, 0.1),
    }
    for top, rival, thesis in [
        (1, "mutual_information", "clearly better"),
        (1, "correlation", "clearly better"),
        (2, "mutual_information", "slightly better"),
        (2, "correlation", "clearly better"),
        (3, "mutual_information", "similar"),
        (3, "correlation", "clearly better"),
    ]:
        (rule, least, most), ours, theirs = rules[thesis], means.bounds[top], means[rival][top]
        yield Claim(
            f"Top {top}: bounds against {rival.replace('_', ' ')}",
            thesis,
            f"{ours:.2f} against {theirs:.2f}",
            least <= ours - theirs <= most,
            f"mean agreement {rule}",
        )
    first = table.xs(1)
    rescued = int(
        ((first.correlation == 0) & (first.mutual_information == 0) & (first.bounds > 0)).sum()
    )
    yield Claim(
        "Top 1: data sets where only the bounds succeed",
        "2",
        str(rescued),
        rescued >= 2,
        "at least 2",
    )
    if (2, "mushroom") in table.index:
        score = table.correlation[2, "mushroom"]
        yield _at_most("Top 2: correlation on Mushrooms", "fails completely", score, 0, "agreement")
    gap = (table.occam_bound - table.pac_bayes_bound).groupby("top").mean().abs().max()
    yield _at_most(
        "Ranking by Occam's and by the PAC-Bayes bound",
        "comparable",
        gap,
        0.1,
        "largest gap in mean agreement",
    )

"""From the table of fits to the curves of Figures 7.1 to 7.3."""

from typing import Any

import pandas as pd

from pac_core.bounds.printed import grid_bound, grid_bound_explicit, grid_divergence

SIZE = ["m1", "m2"]
POINT = ["protocol", *SIZE, "beta"]
MEASURES = ["train_loss", "test_loss", "bound_4_6", "bound_4_7", "constant_loss"]


def best_restarts(fits: pd.DataFrame, delta: float) -> pd.DataFrame:
    """For each split and point, the seed with the lowest objective, and its printed bounds."""
    best = fits.sort_values(["objective", "seed"]).groupby([*POINT, "split"]).head(1)
    best = best.sort_values([*POINT, "split"], ignore_index=True)
    return best.join(pd.DataFrame([printed_bounds(fit, delta) for fit in best.itertuples()]))


def printed_bounds(fit: Any, delta: float) -> dict[str, float]:
    """The printed bounds charge for the clusters asked for."""
    sizes = min(fit.m1, fit.n1), min(fit.m2, fit.n2)
    divergence = grid_divergence(fit.information, (fit.n1, fit.n2), sizes, fit.n_labels)
    return printed_pair(fit.train_loss, fit.max_loss, divergence, fit.n_train, delta)


def printed_pair(
    loss: float, maximum: float, divergence: float, sample_size: int, delta: float
) -> dict[str, float]:
    """Bounds (4.6) and (4.7) in the loss's units."""
    arguments = loss / maximum, divergence, sample_size, delta
    return {
        "bound_4_6": maximum * grid_bound(*arguments),
        "bound_4_7": maximum * grid_bound_explicit(*arguments),
    }


def over_splits(rows: pd.DataFrame, keys: list[str], measures: list[str]) -> pd.DataFrame:
    """Each measure's mean over splits, with its standard deviation in the column `*_sd`."""
    groups = rows.groupby(keys, sort=False)[measures]
    return groups.mean().join(groups.std().fillna(0).add_suffix("_sd")).reset_index()


def curves(best: pd.DataFrame) -> pd.DataFrame:
    """Every point's measures over splits."""
    return over_splits(best, POINT, MEASURES)


def chosen_betas(best: pd.DataFrame) -> pd.DataFrame:
    """Each size's test loss at the test curve's minimum, and with beta from validation."""
    rows = []
    for (m1, m2), fits in best.groupby(SIZE):
        thesis = fits[fits.protocol == "thesis"]
        validation = fits[fits.protocol == "validation"]
        picks = validation.loc[validation.groupby("split").test_loss.idxmin(), ["split", "beta"]]
        lowest = thesis.groupby("beta").test_loss.mean().idxmin()
        choices = {
            "minimum of the test curve": thesis[thesis.beta == lowest],
            "validation on training data": thesis.merge(picks),
            "hard assignments at beta 1": fits[fits.protocol == "mdl"],
        }
        for name, chosen in choices.items():
            betas = ", ".join(f"{beta:g}" for beta in sorted(set(chosen.beta)))
            rows.append(chosen.assign(size=f"{m1}x{m2}", beta_chosen_by=name, betas=betas))
    measures = ["test_loss", "train_loss", "bound_4_6"]
    return over_splits(pd.concat(rows), ["size", "beta_chosen_by", "betas"], measures)

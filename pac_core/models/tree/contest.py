"""Cross-validation on the fitting rows: the price of a split, and whether boxes beat tables.

The certificate holds for any tree, however it was found.
"""

import math
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.core.grouping import contingency
from pac_core.core.observations import Observations
from pac_core.models.grid.grids import cell_probabilities
from pac_core.models.tree.boxes import Boxes
from pac_core.models.tree.fitting import TreeSolver
from pac_core.runtime.threads import in_background, in_threads

# In nats of log loss. The first is taken that trails the best by at most so many standard errors.
PRICES = 2.0 ** np.arange(7, -2.5, -0.5)
SLACK = 0.5

NEGLIGIBLE_ERROR = 0.002

# A smaller sample has no contest, and gets tables.
FEWEST_ROWS = 50

# Further folds are skipped once this many rows have been scored.
N_FOLDS = 5
ENOUGH_ROWS = 10_000

# Tables are slower to find, so they play fewer folds, and are searched for on fewer rows.
TABLE_FOLDS = 3
TABLE_ROWS = 6000

# The lead that tables need, in standard errors. They play with a quick search, so they may trail,
# but not where most columns are numbers, on which the full one is slow and gains little.
LEAD_ON_CATEGORIES, LEAD_ON_NUMBERS = -2.0, 1.0

# A lead of this many, either way, ends the contest.
DECISIVE = 6.0


@dataclass(frozen=True)
class Fold:
    """Rows `asked`, and the squared `errors[price, row]` of the boxes of the `fitting` ones."""

    fitting: Integers
    asked: Integers
    errors: Floats


def winning_boxes(
    data: Observations, solver: TreeSolver, has_rival: bool, is_priced: bool
) -> tuple[Boxes, float] | None:
    """Boxes for all the rows and the best price of a split, or None if rival tables do better.

    If the tree's description `is_priced` in its certificate, tables always get their turn.
    """
    if len(data) < (FEWEST_ROWS if has_rival else N_FOLDS):
        return None
    rows = np.random.default_rng(solver.seed).permutation(len(data))
    turns = np.arange(len(data)) % N_FOLDS

    def play(turn: int) -> Fold:
        fitting, asked = rows[turns != turn], rows[turns == turn]
        boxes = solver.boxes(data.take(np.sort(fitting)))
        smallest, truths = boxes.smallest(data.codes[asked]), data.classes[asked]
        estimates = cell_probabilities(boxes.counts.T).T
        homes = (boxes.pruned(price)[0] for price in PRICES)
        errors = [_squared_errors(estimates, home[smallest], truths) for home in homes]
        return Fold(fitting, asked, np.array(errors))

    n_folds = min(N_FOLDS, math.ceil(N_FOLDS * ENOUGH_ROWS / len(data)))
    whole = cache(in_background(partial(solver.boxes, data)))  # One thread grows it only if asked.
    folds = list(in_threads(play, range(n_folds)))
    errors = np.hstack([fold.errors for fold in folds])
    lags = errors - errors[errors.sum(axis=1).argmin()]
    best = int(np.argmax(lags.mean(axis=1) <= SLACK * _standard_error(lags)))
    price = float(PRICES[best])
    # Tables gain by sharing what boxes repeat, and these boxes would make the shorter rules.
    is_settled = (
        not is_priced and errors[best].mean() < NEGLIGIBLE_ERROR and whole().reads_once(price)
    )
    if has_rival and not is_settled and _tables_win(data, solver, folds[:TABLE_FOLDS], best):
        return None
    return whole(), price


def _tables_win(data: Observations, solver: TreeSolver, folds: list[Fold], price: int) -> bool:
    leads = np.zeros(0)
    for fold in folds:
        fitting, asked = data.take(fold.fitting), data.take(fold.asked)
        root = solver.draft(data.take(fold.fitting[:TABLE_ROWS]))
        cells = root.cells(fitting.codes)
        counts = contingency(fitting.classes, cells, data.n_outcomes, len(root.table))
        estimates = cell_probabilities(counts).T
        errors = _squared_errors(estimates, root.cells(asked.codes), asked.classes)
        leads = np.append(leads, fold.errors[price] - errors)
        if abs(leads.mean()) > DECISIVE * _standard_error(leads):
            break
    are_numbers = 2 * len(solver.cut_prices) > len(solver.names)
    needed = LEAD_ON_NUMBERS if are_numbers else LEAD_ON_CATEGORIES
    return bool(leads.mean() >= needed * _standard_error(leads) - 1e-12)


def _standard_error(values: Floats) -> Floats:
    return values.std(axis=-1) / math.sqrt(values.shape[-1])


def _squared_errors(estimates: Floats, cells: Integers, truths: Integers) -> Floats:
    """These tell models apart more surely than counts of mistakes."""
    return np.square(estimates).sum(axis=1)[cells] - 2 * estimates[cells, truths] + 1

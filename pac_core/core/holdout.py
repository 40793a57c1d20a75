"""Every hold-out: how much is set aside, and in which units. docs/bounds.md has the proofs.

Single rows or events are always drawn first, blind to their values, so their bound is a theorem
for independent data. If what is left shows copies or bursts, whole units are set aside too.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pac_core.core import inputs
from pac_core.core.arrays import Floats, Integers
from pac_core.core.columns import as_pandas
from pac_core.core.events import Events, drawn_from
from pac_core.core.grouping import row_keys
from pac_core.core.observations import split_positions
from pac_core.core.repeats import LONGEST_BURST, SHORT_BURST, are_bursty, find_copies, first_copies
from pac_core.core.vocabulary import Vocabulary

CERTIFY = ("auto", "holdout", "sample", "none")

# The fit loses in proportion to n / N and the bound to n^-1/2, so n grows as N^(2/3).
GROWTH = 3.5
MOST_SHARE = 0.2

# A smaller sample has no rows to spare, so `certify="auto"` certifies it on itself.
FEWEST_UNITS = 20

# If this many rows of a large table hold no two alike, it has too few copies to matter.
SCREENED_ROWS = 100_000

# So many columns tell most rows apart, and then the others need not be read.
SCREENED_COLUMNS = 16

# More held-out events than this would tighten a certificate by very little.
MOST_EVENTS = 1_000_000

# The share of a matrix's rows that certify new rows, and the fewest that are worth it.
DOCUMENT_SHARE, FEWEST_DOCUMENTS = 0.05, 10


@dataclass(frozen=True)
class Held:
    """Held-out `rows`, of a kind of `unit`; those with the same one of `groups` are one unit."""

    unit: str
    rows: Integers
    groups: Integers | None = None

    def means(self, losses: Floats, counts: Floats | None = None) -> Floats:
        """Each unit's mean of the rows' losses, which occurred `counts` times."""
        if self.groups is None:
            return losses
        totals = np.bincount(self.groups, losses if counts is None else losses * counts)
        return totals / np.bincount(self.groups, counts)

    def one_each(self, seed: int) -> Integers:
        """The place in `rows` of a random row of each unit."""
        if self.groups is None:
            return np.arange(len(self.rows))
        order = np.random.default_rng(seed).permutation(len(self.rows))
        return order[np.unique(self.groups[order], return_index=True)[1]]


@dataclass(frozen=True)
class RowSplit:
    """The rows to fit, and each sample to bound on; the last has the largest units."""

    fitting: Integers | slice
    held: tuple[Held, ...] = ()


@dataclass(frozen=True)
class HeldEvents:
    """Held-out `events`, whose entries are the rows of `units`, with any `weights` up to 1.

    Their bound is an `aside` if it is to be stated beside the main one.
    """

    events: Events
    units: Held
    weights: Floats | None = None
    aside: bool = False


def resolved(certify: str, n_units: float, groups: Any, choices: tuple[str, ...] = CERTIFY) -> str:
    """`certify`, with "auto" settled from the sample's size alone."""
    if certify == "sample" and groups is not None:
        raise ValueError("certify='sample' needs independent rows; leave it out to use groups.")
    if certify != "auto":
        return certify
    is_tiny = n_units < FEWEST_UNITS and groups is None
    return "sample" if is_tiny and "sample" in choices else "holdout"


def held_share(fraction: float | None, n_units: float) -> float:
    """The user's `holdout_fraction`, or else one chosen from the sample's size alone."""
    if fraction is not None:
        return inputs.check_fraction(fraction)
    return min(MOST_SHARE, GROWTH / n_units ** (1 / 3))


def group_numbers(groups: Any, n_rows: int) -> Integers:
    if isinstance(groups, str):
        raise ValueError(f"groups needs a value for each row, such as X[{groups!r}], not a name.")
    values = as_pandas(groups)
    if not isinstance(values, pd.Series | pd.DataFrame):
        values = pd.DataFrame(values) if isinstance(values, np.ndarray) else pd.Series(list(values))
    if isinstance(values, pd.DataFrame):
        values = values.groupby(list(values.columns), sort=False).ngroup()
    if len(values) != n_rows:
        raise ValueError(f"There are {n_rows} rows but {len(values)} groups; give one for each.")
    numbers = pd.factorize(values)[0]
    if (numbers < 0).any():
        raise ValueError(f"Row {numbers.argmin()} of groups is missing (NaN).")
    return numbers


def split_rows(
    codes: Integers, y: np.ndarray, fraction: float | None, seed: int, pairs: bool = False
) -> RowSplit:
    """Set rows aside, and if the rest has copies then whole units too, each fitted only once.

    With `pairs`, the rows are a graph's edges, with each pair's nodes in sorted order.
    """
    if len(y) < 2:
        raise ValueError("Data can be held out only from 2 or more rows, not from 1 sample.")
    share = held_share(fraction, len(y))
    rest, held = split_positions(len(y), share, inputs.holdout_seed(seed))
    singly = Held("rows", held)
    if (copies := find_copies(codes[rest], y[rest], pairs)) is None:
        return RowSplit(rest, (singly,))

    # Numbered from the rest alone, so that the fit cannot depend on the single rows.
    order = np.concatenate([rest, held])
    units = np.empty(len(y), np.int64)
    units[order] = pd.factorize(row_keys(codes[order][:, copies.columns]))[0]
    left = np.bincount(units[rest], minlength=units.max() + 1)
    unit_share = held_share(fraction, np.count_nonzero(left) / (1 - share))
    # Whatever its size, a unit is then wholly out of the fit with probability `unit_share`.
    probabilities = unit_share + (1 - unit_share) * (-min(1, share / (1 - share))) ** left
    is_held = (_stream(seed).random(len(left)) < probabilities) | (left == 0)
    is_held[units[rest[copies.popular]]] = False
    fitting = rest[copies.originals & ~is_held[units[rest]]]
    if len(fitting) == 0 or not is_held.any():
        raise ValueError("holdout_fraction leaves no distinct rows to fit, or none to score.")
    whole = units_of("pairs" if pairs else "distinct rows", np.flatnonzero(is_held[units]), units)
    if not pairs:
        whole = Held(whole.unit, whole.rows[whole.one_each(seed)])
    return RowSplit(fitting, (singly, whole))


def split_groups(groups: Integers, fraction: float | None, seed: int, unit: str) -> RowSplit:
    """Set whole groups aside; they are numbered from 0."""
    if (n_groups := int(groups.max()) + 1) < 2:
        raise ValueError("Whole groups can be held out only from 2 or more, and there is 1.")
    is_held = np.zeros(n_groups, bool)
    share = held_share(fraction, n_groups)
    is_held[split_positions(n_groups, share, inputs.holdout_seed(seed))[1]] = True
    held = units_of(unit, np.flatnonzero(is_held[groups]), groups)
    return RowSplit(np.flatnonzero(~is_held[groups]), (held,))


def without_copies(split: RowSplit, codes: Integers, y: np.ndarray) -> RowSplit:
    rows = np.arange(len(y))[split.fitting]
    copies = find_copies(codes[rows], y[rows])
    return split if copies is None else RowSplit(rows[copies.originals], split.held)


def independent_share(codes: Integers, y: np.ndarray) -> float:
    """The share of its size that a sample with copies is worth, by Kish's formula."""
    copies = find_copies(codes, y)
    if copies is None:
        return 1.0
    sizes = np.unique(row_keys(codes[:, copies.columns]), return_counts=True)[1]
    return len(y) / float(sizes @ sizes)


def independent_share_of(table: pd.DataFrame, y: np.ndarray) -> float:
    """`independent_share` of a table, which is 1 as soon as some columns tell all rows apart."""
    if len(table) > 2 * SCREENED_ROWS:
        rows = np.sort(np.random.default_rng(0).choice(len(table), SCREENED_ROWS, replace=False))
        for width in (SCREENED_COLUMNS, table.shape[1]):
            rows = rows[table.iloc[:, :width].iloc[rows].duplicated(keep=False).to_numpy()]
            if len(rows) == 0:
                return 1.0
    columns: list[Integers] = []
    for _, column in table.items():
        columns.append(Vocabulary.learn(column)[0])
        is_time_to_look = len(columns).bit_count() == 1
        if is_time_to_look and np.diff(np.sort(row_keys(np.stack(columns, axis=1)))).all():
            return 1.0
    return independent_share(np.stack(columns, axis=1), y)


def are_reserved(keys: Integers, share: float, seed: int) -> np.ndarray:
    """Membership of a random `share` of all keys, which are too many to list."""
    return pd.util.hash_array(keys + _stream(seed).integers(2**62)) < share * 2.0**64


def split_events(
    events: Events, fraction: float | None, seed: int, documents: Integers
) -> tuple[Events, list[HeldEvents]]:
    """Set events aside, and if the rest are bursty then whole bursts too.

    The rows `documents` of a matrix have no say in that, as they certify the fit of the others.
    """

    def share(n_units: float) -> float:  # An event tells a fit less than a row, so spare fewer.
        usual = held_share(fraction, n_units) / (2 if fraction is None else 1)
        return min(usual, MOST_EVENTS / n_units)

    rest, held = events.split(share(events.total), inputs.holdout_seed(seed))
    codes = held.codes.repeat(held.counts.astype(int), axis=0)
    singly = Events(codes, np.ones(len(codes)), events.shape)
    samples = [HeldEvents(singly, Held("events", np.arange(len(codes))))]
    judged = rest.without_rows(documents) if len(documents) else rest
    if are_bursty(judged, SHORT_BURST):
        usual, large = np.quantile(judged.counts, [0.5, 0.9])
        rest, bursts = split_bursts(rest, share(len(judged.counts)), usual, seed)
        # A limit on the weights keeps the bound tight, and favours the rare cells, which lose more.
        weights = np.minimum(bursts.counts / large, 1)
        units = Held("bursts", np.arange(len(weights)))
        samples.append(HeldEvents(bursts, units, weights, not are_bursty(judged)))
    return rest, samples


def split_matrix(
    events: Events, fraction: float | None, seed: int
) -> tuple[Events, list[HeldEvents], Integers]:
    """`split_events`, and some whole rows which the fit of the columns may not see.

    A row and its copies have the same events set aside, which are scored once.
    """
    origins = first_copies(events)
    copies = np.flatnonzero(origins != np.arange(len(origins)))
    distinct = events.without_rows(copies) if len(copies) else events
    rows, documents = np.flatnonzero(distinct.marginal(0)), np.arange(0)
    if DOCUMENT_SHARE * len(rows) >= FEWEST_DOCUMENTS:
        share = min(DOCUMENT_SHARE, held_share(None, len(rows)) / 2)
        documents = rows[split_positions(len(rows), share, inputs.holdout_seed(seed) + 2**42)[1]]
    rest, held = split_events(distinct, fraction, seed, documents)
    if len(copies):
        entries = rest.matrix()[origins].tocoo()
        rest = Events(np.stack(entries.coords, axis=1), entries.data, events.shape).compacted()
    return rest, held, np.flatnonzero(np.isin(origins, documents))


def split_event_groups(
    events: Events, groups: Integers, fraction: float | None, seed: int
) -> tuple[Events, list[HeldEvents]]:
    """Set aside whole groups of the entries of `events`."""
    occurred = events.counts > 0
    events, numbers = events.with_counts(events.counts), pd.factorize(groups[occurred])[0]
    split = split_groups(numbers, fraction, seed, "groups")
    rest, held = (
        Events(events.codes[rows], events.counts[rows], events.shape)
        for rows in (split.fitting, split.held[0].rows)
    )
    return rest.compacted(), [HeldEvents(held, split.held[0])]


def split_bursts(events: Events, share: float, usual: float, seed: int) -> tuple[Events, Events]:
    """The rest, and a random `share` of the bursts, with an entry for each.

    A cell is one burst, unless its count is far above the `usual` one.
    """
    counts = events.counts.astype(np.int64)
    n_bursts = -(-counts // int(LONGEST_BURST * usual))
    taken = drawn_from(n_bursts, share, _stream(seed))
    each = counts // n_bursts
    bursts = Events(events.codes.repeat(taken, axis=0), each.repeat(taken) * 1.0, events.shape)
    return events.with_counts((counts - each * taken) * 1.0), bursts


def units_of(unit: str, rows: Integers, numbers: Integers) -> Held:
    """These `rows` as units, where `numbers` gives the unit of every row."""
    groups, distinct = pd.factorize(numbers[rows])
    return Held(unit, rows, groups if len(distinct) < len(rows) else None)


def _stream(seed: int) -> np.random.Generator:
    """Random numbers that neither the fit nor the first draw uses."""
    return np.random.default_rng(inputs.holdout_seed(seed) + 2**41)

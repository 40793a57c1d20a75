"""The compiled loops that split a sample into boxes, and then undo the splits that do not pay."""

import math

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import compiled, inlined

MAX_LEVELS = 64

# A few rows fit many splits by chance. So a box also consults the rows of its own classes in the
# nearest box around it that is this many times as large, or a sample of them.
SURROUNDINGS = 16
MOST_CONSULTED = 512

# This share of the bins beside a cut counts on its far side, which favours a wide margin. But a
# cut is ruled out if, with no blur, it trails the column's best by so many nats.
BLUR, SURE_NATS = 0.25, 3.0

# The nats that a choice of sets gains by chance, for each value beyond two.
CHANCE = 0.5

# Categories are put in order by their share of a class, for each of this many common classes.
N_ORDERS = 4


@compiled
def split_all(
    codes: Integers,
    sizes: Integers,
    is_ordered: np.ndarray,
    classes: Integers,
    k: int,
    fewest: int,
    most: int,
) -> tuple[Integers, np.ndarray, Integers, Floats, Floats]:
    """Split each box of mixed classes and at least `fewest` rows, up to `most` boxes in all.

    `codes[column, row]` is below `sizes[column]`, and an ordered column's last code is the blank.
    For each box this returns its column (-1 if it is whole), the codes that go to its second part,
    the number of its first part, the gain that is put down to chance, and its classes' counts.
    """
    rows = np.arange(len(classes))
    starts, ends = np.zeros(most, np.intp), np.full(most, len(rows))
    parents, levels = np.zeros(most, np.intp), np.zeros(most, np.intp)
    columns, firsts, chances = np.full(most, -1), np.zeros(most, np.intp), np.zeros(most)
    sides, counts = np.zeros((most, sizes.max()), np.bool_), np.zeros((most, k))
    n_boxes = 1
    for box in range(most):
        if box == n_boxes:
            break
        own = rows[starts[box] : ends[box]]
        for row in own:
            counts[box, classes[row]] += 1
        n_present = np.count_nonzero(counts[box])
        if n_present < 2 or len(own) < fewest or levels[box] == MAX_LEVELS or n_boxes + 2 > most:
            continue
        outer = box
        while outer and ends[outer] - starts[outer] < SURROUNDINGS * len(own):
            outer = parents[outer]
        step = 1 + (ends[outer] - starts[outer]) // MOST_CONSULTED
        around = rows[starts[outer] : ends[outer] : step]
        columns[box], chances[box] = _best_split(
            codes, sizes, is_ordered, classes, counts[box], own, around, sides[box]
        )
        if columns[box] < 0:
            continue
        middle = starts[box] + _partition(own, codes[columns[box]], sides[box])
        firsts[box] = n_boxes
        for start, end in (starts[box], middle), (middle, ends[box]):
            starts[n_boxes], ends[n_boxes] = start, end
            parents[n_boxes], levels[n_boxes] = box, levels[box] + 1
            n_boxes += 1
    return columns[:n_boxes], sides[:n_boxes], firsts[:n_boxes], chances[:n_boxes], counts[:n_boxes]


@inlined
def _best_split(
    codes: Integers,
    sizes: Integers,
    is_ordered: np.ndarray,
    classes: Integers,
    counts: Floats,
    own: Integers,
    around: Integers,
    sides: np.ndarray,
) -> tuple[int, float]:
    """The best column for a box and its gain by chance. `sides` receives the split."""
    # Only the classes in the box get a slot. Each borrows the root of its count in rows.
    slots, slot_of, borrowed = 0, np.zeros(len(counts), np.intp), np.zeros(len(counts))
    for row in around:
        borrowed[classes[row]] += 1
    for label in range(len(counts)):
        borrowed[label] = math.sqrt(counts[label]) / max(borrowed[label], 1.0)
        if counts[label] > 0:
            slot_of[label], slots = slots, slots + 1
    own_slots = np.empty(len(own), np.uint8)
    for place in range(len(own)):
        own_slots[place] = slot_of[classes[own[place]]]
    common = _ascending(-counts)[: 1 if slots == 2 else min(slots, N_ORDERS)]

    best, best_column, best_chance = -np.inf, -1, 0.0
    for column in range(len(codes)):
        values, n = codes[column], sizes[column]
        joint, real = np.zeros((n, slots)), np.zeros(n)
        for place in range(len(own)):
            value = values[np.uint64(own[place])]
            joint[value, own_slots[place]] += 1
            real[value] += 1
        n_seen = np.count_nonzero(real)
        if n_seen < 2:
            continue
        for row in around:
            joint[values[row], slot_of[classes[row]]] += borrowed[classes[row]]
        ordered = is_ordered[column]
        chance = 0.0 if ordered else CHANCE * (n_seen - 2)
        for turn in range(1 + (real[-1] > 0) if ordered else len(common)):
            if ordered:  # The blank comes last, and then first.
                order = (np.arange(n - (real[-1] == 0)) + turn * (n - 1)) % n
            else:
                order = _by_share(joint, slot_of[common[turn]])
            score, cut = _best_cut(joint, real, order, n - 1 if ordered else 0)
            if score - chance > best:
                best, best_column, best_chance = score - chance, column, chance
                # A value that is out of the order goes with the majority.
                sides[:] = 2 * real[order[cut:]].sum() > len(own)
                for place in range(len(order)):
                    sides[order[place]] = place >= cut
    return best_column, best_chance


@inlined
def _by_share(joint: Floats, slot: int) -> Integers:
    """The values that have any weight, by the share of it that is in the slot."""
    shares, n_empty = np.zeros(len(joint)), 0
    for value in range(len(joint)):
        total = joint[value].sum()
        shares[value] = joint[value, slot] / total if total else -1.0
        n_empty += total == 0
    return _ascending(shares)[n_empty:]


@inlined
def _ascending(keys: Floats) -> Integers:
    """A stable `argsort` of a few keys, which compiles much sooner than NumPy's."""
    order = np.empty(len(keys), np.intp)
    for one in range(len(keys)):
        place = one
        while place and keys[order[place - 1]] > keys[one]:
            order[place], place = order[place - 1], place - 1
        order[place] = one
    return order


@inlined
def _best_cut(joint: Floats, real: Floats, order: Integers, n_bins: int) -> tuple[float, int]:
    """The score of the best cut in `order` that has `real` rows on both sides, and its place.

    Values below `n_bins` are bins, which blur across a cut.
    """
    totals, below = np.zeros(joint.shape[1]), np.zeros(joint.shape[1])
    for value in order:
        _add(totals, joint, value)
    n_rows, n_below = real.sum(), 0.0
    sharp, blurred = np.full(len(order), -np.inf), np.full(len(order), -np.inf)
    for cut in range(1, len(order)):
        left, right = order[cut - 1], order[cut]
        n_below += real[left]
        _add(below, joint, left)
        if 0 < n_below < n_rows:
            blur = BLUR * (max(left, right) < n_bins)
            sharp[cut] = _score(below, totals, joint[left], joint[right], 0.0)
            blurred[cut] = _score(below, totals, joint[left], joint[right], blur)
    best, first, last, least = -np.inf, 0, 0, sharp.max() - SURE_NATS
    for cut in range(1, len(order)):
        if sharp[cut] < least:
            continue
        if blurred[cut] > best + 1e-9:
            best, first, last = blurred[cut], cut, cut
        elif blurred[cut] > best - 1e-9 and last == cut - 1:
            last = cut
    return best, (first + last) // 2


@inlined
def _add(totals: Floats, joint: Floats, value: int) -> None:
    for slot in range(len(totals)):
        totals[slot] += joint[value, slot]


@inlined
def _score(below: Floats, totals: Floats, left: Floats, right: Floats, blur: float) -> float:
    """Minus the code length of the classes, for a reader who knows each row's side."""
    score = n_below = n_above = 0.0
    for slot in range(len(totals)):
        part = below[slot] + blur * (right[slot] - left[slot])
        n_below, n_above = n_below + part, n_above + totals[slot] - part
        score += _x_log_x(part) + _x_log_x(totals[slot] - part)
    return score - _x_log_x(n_below) - _x_log_x(n_above)


@inlined
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 1e-9 else 0.0


@inlined
def _partition(rows: Integers, values: Integers, sides: np.ndarray) -> int:
    """Move the first part's rows to the front, keeping each part in order, and count them."""
    seconds, n_first = np.empty(len(rows), np.intp), 0
    for place in range(len(rows)):
        row = rows[place]
        rows[n_first] = seconds[place - n_first] = row
        n_first += not sides[values[row]]
    for place in range(n_first, len(rows)):
        rows[place] = seconds[place - n_first]
    return n_first


@compiled
def prune(firsts: Integers, lengths: Floats, prices: Floats) -> tuple[Integers, float]:
    """For each box, the one that it lies in once only splits worth their `prices` are left.

    Also the least sum of the whole boxes' code `lengths` and the splits' prices.
    """
    least, is_split = lengths.copy(), np.zeros(len(firsts), np.bool_)
    for box in range(len(firsts) - 1, -1, -1):
        first = firsts[box]
        if first:
            parts = least[first] + least[first + 1] + prices[box]
            is_split[box], least[box] = parts < least[box], min(parts, least[box])
    homes = np.arange(len(firsts))
    for box in range(len(firsts)):
        first = firsts[box]
        if first and not (is_split[box] and homes[box] == box):
            homes[first] = homes[first + 1] = homes[box]
    return homes, least[0]

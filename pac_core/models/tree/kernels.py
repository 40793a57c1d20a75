"""The compiled inner loops of the tree solver."""

import math

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.runtime.compiling import compiled, inlined


@compiled
def tally(keys: Integers, costs: Floats, n_keys: int) -> Floats:
    """The rows of `costs`, summed by key."""
    totals = np.zeros((n_keys, costs.shape[1]))
    for row in range(len(keys)):
        key = np.uint64(keys[row])
        for cluster in range(costs.shape[1]):
            totals[key, cluster] += costs[row, cluster]
    return totals


@compiled
def count(keys: Integers, outcomes: Integers, weights: Floats, n_keys: int, k: int) -> Floats:
    """The weight on each (key, outcome)."""
    counts = np.zeros((n_keys, k))
    for row in range(len(keys)):
        counts[np.uint64(keys[row]), np.uint64(outcomes[row])] += weights[row]
    return counts


@compiled
def total_cost(costs: Floats, table: Integers, inputs: Integers) -> float:
    """What the rows cost in the clusters that `table` gives their inputs."""
    total = 0.0
    for row in range(len(inputs)):
        total += costs[row, np.uint64(table[np.uint64(inputs[row])])]
    return total


@compiled
def pass_down(
    costs: Floats,
    table: Integers,
    firsts: Integers,
    steps: Integers,
    own: Floats,
    outcomes: Integers,
    weights: Floats,
) -> Floats:
    """Each row's cost in the cells `firsts[row] + steps`: `own` there, and `costs` further up."""
    result = np.empty((len(firsts), len(steps)))
    for cluster in range(len(steps)):
        for row in range(len(firsts)):
            cell, outcome = np.uint64(firsts[row] + steps[cluster]), np.uint64(outcomes[row])
            above = costs[row, np.uint64(table[cell])]
            result[row, cluster] = above + weights[row] * own[cell, outcome]
    return result


@inlined
def _union_cost(
    costs: Floats, counts: Floats, prior: Floats, smoothing: float, a: int, b: int
) -> float:
    """What groups a and b cost as one cluster, when the parent treats it as well as it can."""
    total = 0.0
    for cell in range(costs.shape[1]):
        least = np.inf
        for cluster in range(costs.shape[2]):
            least = min(least, costs[a, cell, cluster] + costs[b, cell, cluster] + prior[cluster])
        total += least
    absent = smoothing * math.log(smoothing)
    for cell in range(counts.shape[1]):
        mass = 0.0
        for outcome in range(counts.shape[2]):
            count = counts[a, cell, outcome] + counts[b, cell, outcome] + smoothing
            mass += count
            total -= count * math.log(count) if count > smoothing else absent
        total += mass * math.log(mass)
    return total


@compiled
def agglomerate(
    order: Integers,
    costs: Floats,
    counts: Floats,
    prior: Floats,
    smoothing: float,
    names: Floats,
    prices: Floats,
    thrift: float,
) -> Integers:
    """Merge the inputs in `order`, cheapest pair first, and return the best grouping on the way.

    `costs[u, cell, c]` is linear in the parent's cluster c, and `counts[u, cell, outcome]` pays
    its entropy. `prices[m - 1]` is the price of m clusters, and there may be no more than it
    lists. `thrift` scales what the table itself costs. Only a few groups are open at once, so
    the work is linear in the number of inputs. An input not in `order` gets -1.
    """
    room = min(len(order), 2 * len(prices))
    # The last slot stays empty, to pair with a group that is priced alone.
    group_costs = np.zeros((room + 1, costs.shape[1], costs.shape[2]))
    group_counts = np.zeros((room + 1, counts.shape[1], counts.shape[2]))
    sizes, named, alone = np.zeros(room), np.zeros(room), np.zeros(room)
    rises = np.full((room, room), np.inf)
    heads, merged_into = np.zeros(room, np.intp), np.arange(len(costs))
    best, least = merged_into.copy(), np.inf
    taken = n_groups = 0
    while taken < len(order) or n_groups > 1:
        if taken < len(order) and n_groups < room:
            slot, u = int(sizes.argmin()), order[taken]
            group_costs[slot], group_counts[slot] = costs[u], counts[u]
            sizes[slot], named[slot], heads[slot] = 1, names[u], u
            taken, n_groups = taken + 1, n_groups + 1
        else:
            slot, gone = divmod(int(rises.argmin()), room)
            group_costs[slot] += group_costs[gone]
            group_counts[slot] += group_counts[gone]
            sizes[slot] += sizes[gone]
            named[slot] += named[gone]
            merged_into[heads[gone]] = heads[slot]
            sizes[gone] = named[gone] = alone[gone] = 0
            rises[gone, :] = rises[:, gone] = np.inf
            n_groups -= 1

        alone[slot] = _union_cost(group_costs, group_counts, prior, smoothing, slot, room)
        alone[slot] -= thrift * sizes[slot] * math.log(sizes[slot])
        for other in range(room):
            if other != slot and sizes[other] > 0:
                size = sizes[slot] + sizes[other]
                union = _union_cost(group_costs, group_counts, prior, smoothing, slot, other)
                rise = union - thrift * size * math.log(size) - alone[slot] - alone[other]
                rises[slot, other] = rises[other, slot] = rise
        if taken == len(order) and n_groups <= len(prices):
            total = alone.sum() + thrift * (prices[n_groups - 1] - named.max())
            if total <= least:
                best, least = merged_into.copy(), total

    groups = np.full(len(costs), -1)
    for u in order:
        head = u
        while best[head] != head:
            head = best[head]
        groups[u] = head
    return groups


@compiled
def segment(
    costs: Floats, counts: Floats, prior: Floats, smoothing: float, prices: Floats
) -> Integers:
    """The best grouping of ordered inputs into intervals, numbered from the left.

    The arguments are `agglomerate`'s. The last input is the blank, which has no place in the
    order: it joins any interval, or is a cluster of its own, the last.
    """
    n, most = len(costs) - 1, min(len(prices), len(costs))
    has_blank = costs[n].any() or counts[n].any()
    # Slot 0 is the interval so far, slot 1 is empty and slot 2 is the blank.
    open_costs = np.zeros((3, costs.shape[1], costs.shape[2]))
    open_counts = np.zeros((3, counts.shape[1], counts.shape[2]))
    open_costs[2], open_counts[2] = costs[n], counts[n]
    # least[blank, end, m] covers the inputs before `end` with m intervals, and maybe the blank.
    least = np.full((2, n + 1, most + 1), np.inf)
    starts, takes_blank = np.zeros(least.shape, np.intp), np.zeros(least.shape, np.bool_)
    least[0, 0, 0] = 0.0
    for start in range(n):
        open_costs[0], open_counts[0] = 0.0, 0.0
        for end in range(start + 1, n + 1):
            _add(open_costs, costs, end - 1)
            _add(open_counts, counts, end - 1)
            for takes in range(1 + has_blank):
                cost = _union_cost(open_costs, open_counts, prior, smoothing, 0, 1 + takes)
                for blank in range(takes, 1 + has_blank):
                    for m in range(1, min(most, start + 1) + 1):
                        total = least[blank - takes, start, m - 1] + cost
                        if total < least[blank, end, m]:
                            least[blank, end, m] = total
                            starts[blank, end, m], takes_blank[blank, end, m] = start, takes

    joined = least[int(has_blank), n, 1:] + prices[:most]
    apart = least[0, n, :-1] + prices[:most]
    apart += _union_cost(open_costs, open_counts, prior, smoothing, 1, 2)
    is_apart = has_blank and apart.min() < joined.min()
    m, blank = (apart.argmin(), 0) if is_apart else (joined.argmin() + 1, int(has_blank))
    groups, end = np.full(n + 1, m if is_apart else 0), n
    while m:
        start = starts[blank, end, m]
        groups[start:end] = m - 1
        if takes_blank[blank, end, m]:
            groups[n], blank = m - 1, 0
        end, m = start, m - 1
    return groups


@inlined
def _add(totals: Floats, parts: Floats, u: int) -> None:
    for cell in range(parts.shape[1]):
        for place in range(parts.shape[2]):
            totals[0, cell, place] += parts[u, cell, place]


@compiled
def dependences(
    clusters: Integers, m: int, others: Integers, sizes: Integers, chosen: Integers, weights: Floats
) -> Floats:
    """The nats saved by coding m `clusters` together with each chosen row of `others`."""
    own = np.zeros(m)
    for row in range(len(clusters)):
        own[clusters[row]] += weights[row]
    savings = np.full(len(chosen), _sum_x_log_x(np.array([own.sum()])) - _sum_x_log_x(own))
    for place, other in enumerate(chosen):
        joint, partners = np.zeros((sizes[other], m)), others[other]
        for row in range(len(clusters)):
            joint[partners[row], np.uint64(clusters[row])] += weights[row]
        savings[place] += _sum_x_log_x(joint.ravel()) - _sum_x_log_x(joint.sum(axis=1))
    return savings


@inlined
def _sum_x_log_x(counts: Floats) -> float:
    total = 0.0
    for count in counts:
        if count > 0:
            total += count * math.log(count)
    return total


@compiled
def count_below(cuts: Floats, numbers: Floats) -> Integers:
    """How many of a few cuts lie below each number; one more than all of them for NaN.

    With no branch to mispredict, this is several times faster than `searchsorted`.
    """
    counts = np.empty(len(numbers), np.intp)
    for row in range(len(numbers)):
        number, count = numbers[row], 0
        for place in range(len(cuts)):
            count += cuts[place] < number
        counts[row] = len(cuts) + 1 if math.isnan(number) else count
    return counts

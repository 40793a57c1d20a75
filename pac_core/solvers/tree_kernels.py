"""The compiled inner loops of the tree solver."""

import math

import numpy as np

from pac_core.arrays import Floats, Integers
from pac_core.solvers.compiling import compiled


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


@compiled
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

"""The compiled inner loop of the search for communities."""

import numpy as np

from pac_core.core.arrays import Floats, Integers
from pac_core.models.density.kernels import rise
from pac_core.runtime.compiling import compiled

# A move must gain more than this, or rounding could make nodes swap for ever.
LEAST_GAIN = 1e-9


@compiled
def join_neighbours(
    starts: Integers,
    neighbours: Integers,
    weights: Floats,
    degrees: Floats,
    sizes: Floats,
    order: Integers,
    groups: Integers,
    price: float,
    pull: float,
    known: Floats,
    most_visits: int,
) -> None:
    """Move each node to the group where its links most exceed `price` times the degrees' product.

    `pull` weighs n H of the groups' sizes, where a node stands for `sizes` of them.
    Nodes wait in the queue `order`, and rejoin it when a neighbour moves to another group.
    """
    n = len(groups)
    volumes, members, links = np.zeros(n), np.zeros(n), np.zeros(n)
    for node in range(n):
        volumes[groups[node]] += degrees[node]
        members[groups[node]] += sizes[node]
    met, waits = np.empty(n + 1, np.uint32), np.ones(n, np.bool_)
    head, tail = 0, n
    while head < min(tail, most_visits * n):
        node = order[head % n]
        head, waits[node] = head + 1, False
        first, last, n_met = np.uint64(starts[node]), np.uint64(starts[node + 1]), 0
        for i in range(first, last):
            if neighbours[i] != node:
                group = np.uint32(groups[np.uint32(neighbours[i])])
                met[n_met] = group
                n_met += links[group] == 0
                links[group] += weights[i]
        old, cost = groups[node], price * degrees[node]
        volumes[old] -= degrees[node]
        members[old] -= sizes[node]
        new, best = old, links[old] - cost * volumes[old] + LEAST_GAIN
        best += pull * rise(members[old], sizes[node], known)
        for group in met[:n_met]:
            gain, links[group] = links[group] - cost * volumes[group], 0
            if pull:
                gain += pull * rise(members[group], sizes[node], known)
            if gain > best:
                new, best = np.int32(group), gain
        volumes[new] += degrees[node]
        members[new] += sizes[node]
        if new != old:
            groups[node] = new
            for i in range(first, last):
                other = np.uint32(neighbours[i])
                if not waits[other] and groups[other] != new:
                    order[tail % n], waits[other] = other, True
                    tail += 1

"""Which groups of a network to show: its communities, or else blocks of nodes that link alike."""

from operator import attrgetter

import numpy as np
from scipy.sparse.csgraph import connected_components

from pac_core.core.arrays import Integers
from pac_core.models.graph.blocks import MOST_DIRECTIONS, MOST_GROUPS, Blocks, merged
from pac_core.models.graph.communities import at_own_resolution, communities, settled
from pac_core.models.graph.network import Grouping, Network

BLOCK_COUNTS = (2, 3, 4, 5, 6, 8, 12, 16)

by_blocks, by_communities = attrgetter("block_saving"), attrgetter("community_saving")


def find_groups(
    network: Network, n_groups: int | None, n_starts: int, rng: np.random.Generator
) -> Grouping:
    """Exactly `n_groups` groups, or with None those that describe the links most briefly."""
    blocks = Blocks(network, rng)
    if n_groups is None:
        return _chosen(blocks, n_starts)
    if n_groups == 1 or n_groups >= network.n_nodes:
        return network.grouped(np.arange(network.n_nodes) % n_groups)
    return _told(blocks, n_groups, n_starts)


def carried_over(network: Network, labels: Integers, rng: np.random.Generator) -> Grouping:
    """The groups of most of a network's links, mended for the rest. None of them is lost."""
    grouping = network.grouped(labels)
    if grouping.is_assortative or grouping.n_groups == 1:
        return settled(grouping, rng, merges=False)
    refined = Blocks(network, rng).refined(grouping)
    is_better = refined.n_groups == grouping.n_groups and refined.saving > grouping.saving
    return refined if is_better else grouping


def in_components(grouping: Grouping) -> Grouping:
    """Communities, parted wherever no path in the network joins their nodes."""
    # The links are symmetric, so this is the same as "weak" and spares a transpose.
    count, components = connected_components(grouping.network.both_ways, connection="strong")
    if count == 1 or not (grouping.is_assortative or grouping.n_groups == 1):
        return grouping
    keys = components.astype(np.int64) * grouping.n_groups + grouping.labels
    return grouping.network.grouped(np.unique(keys, return_inverse=True)[1])


def _chosen(blocks: Blocks, n_starts: int) -> Grouping:
    network, rng = blocks.network, blocks.rng
    found = [each for _ in range(-(-n_starts // 2)) for each in at_own_resolution(network, rng)]
    best = max(found, key=by_communities)

    sides = blocks.sides()
    starts = [network.grouped(sides), network.grouped(2 * best.labels + sides)]
    if n_starts == 1 and best.saving > max(0, *map(by_blocks, starts)):
        return best

    counts = [m for m in BLOCK_COUNTS if m <= network.n_nodes]
    positions = blocks.positions(counts[-1])
    starts += [
        blocks.from_positions(positions, m) for m in counts for _ in range(1 + n_starts // 4)
    ]
    starts = sorted(starts, key=by_blocks, reverse=True)[: 2 + n_starts**2]
    starts += [blocks.refined(start) for start in starts]

    rivals = sorted((each for each in starts if each.is_assortative), key=by_communities)
    best = max([best, *(settled(each, rng) for each in rivals[-n_starts:])], key=by_communities)
    other = _tidied(blocks, max(starts, key=by_blocks))
    # Blocks nearly always say more, by parting a community's core from its fringe; that is no
    # reason to show them.
    is_needed = not other.is_assortative or best.community_saving <= 0
    if is_needed and other.n_groups > 1 and other.block_saving > best.saving:
        best = other
    return best if best.beats_chance else network.grouped(np.zeros(network.n_nodes, np.int32))


def _tidied(blocks: Blocks, grouping: Grouping) -> Grouping:
    """Merge blocks for as long as that shortens the description."""
    while 2 < grouping.n_groups <= 2 * BLOCK_COUNTS[-1]:
        fewer = blocks.refined(merged(grouping, grouping.n_groups - 1))
        if fewer.block_saving <= grouping.block_saving:
            break
        grouping = fewer
    return grouping


def _told(blocks: Blocks, n_groups: int, n_starts: int) -> Grouping:
    network, rng = blocks.network, blocks.rng
    starts: list[Grouping] = []
    resolution = 1.0
    while len(starts) < 2 * n_starts - 1:
        if (fine := communities(network, resolution, rng)).n_groups < n_groups:
            resolution *= max(1.5, (n_groups / fine.n_groups) ** 0.5)
        else:
            starts.append(merged(fine, n_groups))
    if n_groups <= MOST_GROUPS:
        positions = blocks.positions(min(n_groups, MOST_DIRECTIONS))
        starts += [blocks.from_positions(positions, n_groups) for _ in range(-(-n_starts // 2))]
    if n_groups == 2:
        starts.append(network.grouped(blocks.sides()))
    refined = [blocks.refined(start) for start in starts]
    candidates = [each for each in starts + refined if each.n_groups == n_groups]
    best = max(candidates, key=by_blocks)
    if not best.is_assortative and best.block_saving > max(map(by_communities, candidates)):
        return best
    return max((settled(each, rng, merges=False) for each in candidates), key=by_communities)

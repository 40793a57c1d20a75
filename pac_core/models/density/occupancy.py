"""Clustering only the values that occur, where most of a domain is empty."""

import numpy as np

from pac_core.core.arrays import Integers
from pac_core.core.events import Events
from pac_core.core.grouping import occupied
from pac_core.models.density.sequential import Partition


class Occupancy:
    """`events` is the sample, renumbered without the empty values of any mostly empty axis."""

    def __init__(self, whole: Events) -> None:
        self.numbers = [_numbers(whole.marginal(axis) > 0) for axis in range(len(whole.shape))]
        codes = np.stack(list(map(np.take, self.numbers, whole.codes.T)), axis=1)
        shape = tuple(int(numbers.max()) + 1 for numbers in self.numbers)
        self.events = Events(codes.astype(np.int32), whole.counts, shape)

    def widened(self, partition: Partition, rng: np.random.Generator | None = None) -> Partition:
        """A partition of `events`, extended to the whole domain.

        The values left out resemble the rarest, and with `rng` each joins one of those at random.
        Otherwise all join the cluster that has most of them, which adds least to a bound.
        """
        clusters = []
        for axis, assignments in enumerate(partition.clusters):
            counts, numbers = self.events.marginal(axis), self.numbers[axis]
            homes = assignments[counts == counts[counts > 0].min()]
            wide, left_out = assignments[numbers], numbers < 0
            wide[left_out] = (
                np.bincount(homes).argmax() if rng is None else rng.choice(homes, left_out.sum())
            )
            clusters.append(wide)
        return Partition(tuple(clusters), partition.counts)


def _numbers(occurs: np.ndarray) -> Integers:
    """A few empty values cost little, and a mixture gains from their lying in any cluster."""
    return occupied(occurs) if occurs.mean() < 0.5 else np.arange(len(occurs))

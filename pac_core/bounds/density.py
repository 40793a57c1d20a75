"""Certificates on the log loss of a density built from clusterings, in a grid or a tree.

Each node turns its input (a variable, or the tuple of its children's clusters) into a cluster.
The density's log loss is at most a sum of one term for each node, a function of that node's
input, and each term's mean is bounded through the empirical distribution of that input.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from pac_core.bounds.certificate import Certificate
from pac_core.bounds.costs import log_normaliser
from pac_core.bounds.inversion import check_sample_size, confidence_cost, worst_mean
from pac_core.core.arrays import Floats

METHOD = "PAC-Bayes bound on each node's input"
DECLARED_DOMAIN = (
    "Only the declared values (a matrix's rows and columns, or a column's categories) can occur, "
    "and they were fixed before the sample was drawn."
)


@dataclass(frozen=True)
class NodeTerm:
    """The frequency in the sample and the loss in nats of a node's `n_inputs` input values.

    Of the values that never occurred, only the costliest matters, and the rest are left out.
    `cost` is the full price of the tables strictly below the node, and of any choice of shape.
    """

    name: str
    frequencies: Floats
    losses: Floats
    n_inputs: int
    cost: float = 0.0


def node_term(
    name: str, frequencies: Floats, estimate: Floats, table: Floats | None = None, cost: float = 0.0
) -> NodeTerm:
    """The term of a node whose input the density models by the positive `estimate`.

    `table` is q(cluster | input), with no empty cluster; the root has none.
    """
    losses = -np.log(estimate)
    if table is not None:
        losses = losses + table @ np.log(estimate @ table)
    kept = frequencies > 0
    kept[losses.argmax()] = True
    return NodeTerm(name, frequencies[kept], losses[kept], len(losses), cost)


@dataclass(frozen=True)
class DensityEvidence:
    """The nodes of each member of an equal mixture. By Jensen, their mean bound covers it."""

    members: tuple[tuple[NodeTerm, ...], ...]
    sample_size: int
    uniform_loss: float
    independent_loss: float | None = None

    def certificate(self, delta: float = 0.05, gibbs: bool = False) -> Certificate:
        if gibbs:
            raise ValueError("A density has no Gibbs predictor.")
        check_sample_size(self.sample_size)
        share, names = 1 / len(self.members), [node.name for node in self.members[0]]
        confidence = confidence_cost(delta) + math.log(len(names))
        bound = empirical = maximum = 0.0
        terms: dict[str, float] = defaultdict(float)
        for node in (node for member in self.members for node in member):
            sampling = log_normaliser(self.sample_size, node.n_inputs)
            epsilon = (node.cost + sampling + confidence) / self.sample_size
            bound += share * worst_mean(node.frequencies, node.losses, epsilon)
            empirical += share * float(node.frequencies @ node.losses)
            maximum += share * float(node.losses.max())
            if node.cost:
                terms[f"tables below {node.name}"] += share * node.cost
            terms[f"sampling of {node.name}"] += share * sampling
            terms["confidence"] += share * confidence
        has_baseline = self.independent_loss is not None
        certificate = Certificate(
            bound=bound,
            empirical=empirical,
            maximum=maximum,
            loss="log",
            predictor="density",
            method=METHOD,
            sample_size=self.sample_size,
            delta=delta,
            delta_spent=dict.fromkeys(names, delta / len(names)),
            terms=dict(terms),
            constant_loss=self.independent_loss if has_baseline else self.uniform_loss,
            uniform_loss=self.uniform_loss if has_baseline else None,
        )
        return certificate.about("events").assuming(DECLARED_DOMAIN)

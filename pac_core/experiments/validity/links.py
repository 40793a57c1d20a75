"""The certificate on how a graph ranks the links that its list lacks."""

from dataclasses import replace

import numpy as np

from pac_core.experiments.validity.checks import Outcome, Outcomes, some_links
from pac_core.experiments.validity.twins import REAL
from pac_core.experiments.validity.worlds import World
from pac_core.models.graph.edges import read_edges
from pac_core.models.graph.estimator import GraphClustering
from pac_core.models.graph.links import ranking_evidence
from pac_core.models.graph.sample import pair_sample

UNOBSERVED = 0.5


def missing_links(world: World, rng: np.random.Generator, delta: float) -> Outcomes:
    """The risk is over every link that the fit lacks, against every pair but those it has."""
    links, listed = some_links(world, rng, UNOBSERVED)
    model, pairs = GraphClustering().fit(world.ids[listed]), world.ids.to_numpy()
    edges = read_edges(world.ids[listed], None, None, "auto", None)
    sample = pair_sample(edges, model.certify, None, model.random_state, may_correct=True)
    codes = np.stack([edges.nodes.get_indexer(ends) for ends in pairs.T], axis=1)
    fitted = listed & ~np.isin(edges.keys(codes), edges.keys(sample.held_links))

    lacked = (codes >= 0).all(axis=1) & ~fitted
    scores = model.predict(world.ids[lacked])
    below = (np.searchsorted(np.sort(scores), scores[links[lacked]], s) for s in ("left", "right"))
    risk = 1 - float(np.mean(list(below))) / len(scores)

    seen = ranking_evidence(
        lambda codes: model.predict(edges.nodes.to_numpy()[codes]),
        replace(sample, held_links=codes[fitted]),
    )
    assert seen is not None
    return {
        REAL: Outcome.of(model.link_certificate(delta).bound, risk),
        "scored on the links of the fit": Outcome.of(seen.certificate(delta).bound, risk),
    }

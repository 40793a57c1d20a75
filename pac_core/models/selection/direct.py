"""Algorithm 6.3: the best rule q(y|x) for a single feature, for many values of beta at once."""

from collections.abc import Iterator

import numpy as np

from pac_core.core.arrays import Floats

# The scan over beta, in units of one over the largest loss. No single optimum is assumed.
BETAS = 2.0 ** np.arange(-14, 4.01, 0.25)

MAX_ITERATIONS = 2000


def direct_rules(
    costs: Floats, betas: Floats, repeats: Floats | None = None, gap: float = 1e-6
) -> Iterator[Floats]:
    """For each beta, the rule that minimises beta N L + n I(X; Y), equation (6.13).

    `costs[x, y]` is the summed loss of predicting y for x, which is `contingency @ loss`. Row x
    stands for `repeats[x]` values. The problem is convex, and the search stops once the
    objective is provably within `gap` nats of its minimum, or after `MAX_ITERATIONS`.
    """
    repeats = np.ones(len(costs)) if repeats is None else repeats
    n_values = repeats.sum()
    excess = costs - costs.min(axis=1, keepdims=True)
    for batch in np.array_split(betas, min(len(betas), 1 + len(betas) * costs.size // 2**21)):
        likelihoods = np.exp(-np.minimum(batch[:, None, None] * excess, 600))
        mean_rows = _fixed_points(likelihoods, repeats / n_values, gap / n_values)
        rules = likelihoods * mean_rows[:, None, :]
        yield from rules / rules.sum(axis=2, keepdims=True)


def _fixed_points(likelihoods: Floats, shares: Floats, gap: float) -> Floats:
    """Iterate the mean row alone, since it determines the rule."""
    n_betas, _, k = likelihoods.shape
    result = np.empty((n_betas, k))
    mean_rows, running = np.full((n_betas, 1, k), 1 / k), np.arange(n_betas)

    def gains(rows: Floats) -> Floats:
        return (shares / (rows @ likelihoods.mT)) @ likelihoods

    def fitness(rows: Floats) -> Floats:
        return (np.log(rows @ likelihoods.mT) @ shares)[..., None]

    steps = np.ones((n_betas, 1, 1))
    for _ in range(MAX_ITERATIONS):
        log_gains = np.log(gains(mean_rows))
        # The plain step crawls when beta is small, so a longer one is taken while it is better.
        plain = mean_rows * np.exp(log_gains)
        longer = mean_rows * np.exp(
            np.maximum(2 * steps * (log_gains - log_gains.max(2, keepdims=True)), -2)
        )
        longer = np.maximum(longer / longer.sum(axis=2, keepdims=True), 1e-30)
        better = fitness(longer) >= fitness(plain)
        mean_rows = np.where(better, longer, plain)
        steps = np.where(better, np.minimum(2 * steps, 2.0**30), np.maximum(steps / 4, 1))
        result[running] = mean_rows[:, 0]
        unfinished = log_gains.max(axis=(1, 2)) > gap
        if not unfinished.all():
            running, likelihoods = running[unfinished], likelihoods[unfinished]
            mean_rows, steps = mean_rows[unfinished], steps[unfinished]
            if len(running) == 0:
                break
    return result


def likeliest_rule(costs: Floats) -> Floats:
    """Each value's label of least loss. Ties and unseen values go to the label best overall."""
    overall = costs.sum(axis=0)
    return np.eye(costs.shape[1])[(costs + 1e-9 * overall / (overall.max() or 1)).argmin(axis=1)]

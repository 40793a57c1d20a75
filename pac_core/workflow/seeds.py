"""Which seeds share a job."""

from collections.abc import Iterable


def seed_blocks(n_seeds: int, per_job: int, finished: Iterable[str] = ()) -> list[str]:
    """Cover seeds 0..n_seeds-1 with ranges such as "0-9", reusing the `finished` ones.

    Reuse is what lets an added seed run alone when it would fit in an earlier job's range.
    """
    longest = dict(
        sorted((seeds[0], seeds[-1]) for seeds in map(seeds_in, finished) if seeds[-1] < n_seeds)
    )
    blocks, first = [], 0
    while first < n_seeds:
        limit = min(first + per_job, n_seeds, *(start for start in longest if start > first))
        last = longest.get(first, limit - 1)
        blocks.append(f"{first}-{last}")
        first = last + 1
    return blocks


def seeds_in(block: str) -> range:
    first, last = map(int, block.split("-"))
    return range(first, last + 1)

"""Which betas, splits and seeds share a job."""

from collections.abc import Iterable


def cover(wanted: range, per_job: int, finished: Iterable[str] = ()) -> list[str]:
    """Cover `wanted` with ranges such as "0-9", reusing the `finished` ones.

    Reuse is what lets an added seed run alone when it would fit in an earlier job's range.
    """
    usable = (done for done in map(numbers_in, finished) if done[-1] < wanted.stop)
    longest = dict(sorted((done[0], done[-1]) for done in usable))
    ranges, first = [], wanted.start
    while first < wanted.stop:
        limit = min(first + per_job, wanted.stop, *(start for start in longest if start > first))
        last = longest.get(first, limit - 1)
        ranges.append(f"{first}-{last}")
        first = last + 1
    return ranges


def cover_betas(wanted: Iterable[float], per_job: int, finished: Iterable[str] = ()) -> list[str]:
    """Likewise with lists such as "0.25_4.0". Each mixes low and high betas, which are slower."""
    left, lists = set(map(float, wanted)), []
    for done in sorted(finished, key=lambda done: (-done.count("_"), done)):
        if left.issuperset(betas_in(done)):
            left.difference_update(betas_in(done))
            lists.append(done)
    n_jobs = -(-len(left) // per_job)
    lists += ["_".join(map(str, sorted(left)[job::n_jobs])) for job in range(n_jobs)]
    return sorted(lists)


def betas_in(text: str) -> list[float]:
    return list(map(float, text.split("_")))


def numbers_in(text: str) -> range:
    first, last = map(int, text.split("-"))
    return range(first, last + 1)

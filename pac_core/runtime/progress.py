"""How long-running code tells whoever is listening how far it has come."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Step = TypeVar("Step")
Tracker = Callable[[Sequence[Any], str], Iterable[Any]]

_tracker: ContextVar[Tracker | None] = ContextVar("tracker", default=None)


def tracked(steps: Sequence[Step], description: str) -> Iterable[Step]:
    tracker = _tracker.get()
    return tracker(steps, description) if tracker else steps


@contextmanager
def tracking(tracker: Tracker) -> Iterator[None]:
    """Pass each long loop through `tracker`, which may be `tqdm`."""
    token = _tracker.set(tracker)
    try:
        yield
    finally:
        _tracker.reset(token)

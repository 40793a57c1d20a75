"""Settings for a process that is ours alone: a command or a workflow job."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Searching the libraries' objects for cycles would take a sixth of a short run."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

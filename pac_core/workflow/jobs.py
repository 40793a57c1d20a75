"""What every script does."""

import csv
import gzip
import io
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.io.files import atomic, naming_damage
from pac_core.runtime.process import collect_garbage_rarely

if TYPE_CHECKING:
    import pandas as pd


def log_to(path: str) -> None:
    """Begin a job, whose warnings and errors go to its log."""
    collect_garbage_rarely()
    sys.stderr = Path(path).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115


def write_rows(path: str, rows: Iterable[Mapping[str, object]], **shared: object) -> None:
    """Write rows for another job, without the cost of importing pandas. Gzip adds a checksum."""
    records = [{**shared, **row} for row in rows]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]))
    writer.writeheader()
    writer.writerows(records)
    with atomic(path) as temporary:
        temporary.write_bytes(gzip.compress(text.getvalue().encode(), mtime=0))


def read_rows(*paths: str) -> "pd.DataFrame":
    """The rows of several jobs as one table. Names stay text, even "7" or "NA"."""
    import pandas as pd

    def read(path: str) -> pd.DataFrame:
        names = {"dataset": str, "feature": str}
        with naming_damage(path):
            return pd.read_csv(
                path, dtype=names, keep_default_na=False, float_precision="round_trip"
            )

    return pd.concat(map(read, paths), ignore_index=True)

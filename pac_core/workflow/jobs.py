"""What every script does."""

import csv
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def log_to(path: str) -> None:
    """Send this job's warnings and errors to its log."""
    sys.stderr = Path(path).open("w", buffering=1, encoding="utf-8")  # noqa: SIM115


def write_rows(path: str, rows: Iterable[Mapping[str, object]], **shared: object) -> None:
    """Write rows for another job to read, without the cost of importing pandas."""
    records = [{**shared, **row} for row in rows]
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(records[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(records)


def read_rows(*paths: str) -> "pd.DataFrame":
    """The rows of several jobs as one table. Names stay text, even "7" or "NA"."""
    import pandas as pd

    names = {"dataset": str, "feature": str}
    return pd.concat(
        [
            pd.read_csv(path, dtype=names, keep_default_na=False, float_precision="round_trip")
            for path in paths
        ],
        ignore_index=True,
    )

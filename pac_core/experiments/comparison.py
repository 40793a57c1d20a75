"""Whether a new run's tables agree with the reference ones."""

from pathlib import Path

import pandas as pd

# Another processor rounds differently, and a descent can then end in another local optimum.
# A mean may move by this much plus twice its standard deviation over splits.
TOLERANCE = 0.005

# Free text that quotes measurements; the numbers behind it are compared in the other tables.
UNCOMPARED = ["measured", "betas"]


def compare_table(new_path: Path, reference_path: Path) -> str | None:
    """What differs, or None if the tables agree."""
    new, reference = (
        pd.read_csv(path, keep_default_na=False).drop(columns=UNCOMPARED, errors="ignore")
        for path in (new_path, reference_path)
    )
    if list(new.columns) != list(reference.columns) or len(new) != len(reference):
        return f"has other columns or rows: {new.shape} against the reference's {reference.shape}"
    for column in reference.columns:
        if column.endswith("_sd"):
            continue
        if f"{column}_sd" in reference:
            allowed = TOLERANCE + 2 * reference[f"{column}_sd"]
            differs = ~(
                (pd.to_numeric(new[column], errors="coerce") - reference[column]).abs() <= allowed
            )
        else:
            differs = new[column] != reference[column]
        if differs.any():
            row = int(differs.to_numpy().argmax())
            return (
                f"{column} differs in {differs.sum()} rows, first on line {row + 2}: "
                f"{new[column][row]} against the reference's {reference[column][row]}"
            )
    return None

"""Whether a new run's tables agree with the reference ones."""

from pathlib import Path

import pandas as pd

# Another processor rounds differently, and a descent can then end in another local optimum.
# A number may move by this share, plus twice its standard deviation over splits.
TOLERANCE = 0.01

# Spreads, times and memory, and text that quotes numbers which are compared in other tables.
UNCOMPARED = r".*(_sd|seconds|memory).*|measured|betas"


def compare_table(new_path: Path, reference_path: Path) -> str | None:
    """What differs, or None if the tables agree."""
    new, reference = (pd.read_csv(path) for path in (new_path, reference_path))
    if list(new.columns) != list(reference.columns) or len(new) != len(reference):
        return f"has other columns or rows: {new.shape} against the reference's {reference.shape}"
    for column in reference.columns[~reference.columns.str.fullmatch(UNCOMPARED)]:
        found, expected = new[column], reference[column]
        agrees = (found == expected) | (found.isna() & expected.isna())
        if pd.api.types.is_float_dtype(expected):
            allowed = TOLERANCE * expected.abs() + 2 * reference.get(f"{column}_sd", 0)
            agrees |= (pd.to_numeric(found, errors="coerce") - expected).abs() <= allowed
        if not agrees.all():
            row = int(agrees.to_numpy().argmin())
            return (
                f"{column} differs in {(~agrees).sum()} rows, first on line {row + 2}: "
                f"{found[row]} against the reference's {expected[row]}"
            )
    return None

"""What the summaries of the experiments share."""

import pandas as pd

from pac_core.data.catalog import title_of
from pac_core.experiments.chapter7.sweep import over_splits


def bounds(evidence: pd.Series, delta: float) -> pd.Series:
    """Each row's certified bound; NaN where a method has no evidence."""
    return evidence.map(lambda item: item.certificate(delta).bound, na_action="ignore").astype(
        float
    )


def by_dataset(rows: pd.DataFrame, keys: list[str], measures: list[str]) -> pd.DataFrame:
    """`over_splits` for each data set, under its title, which says if it is generated."""
    titled = rows.assign(dataset=rows.dataset.map(title_of)).reindex(
        columns=["dataset", *keys, *measures]
    )
    titled = titled.sort_values("dataset", key=lambda names: names.factorize()[0], kind="stable")
    table = over_splits(titled, ["dataset", *keys], measures)
    return table.assign(**{f"{m}_sd": table[f"{m}_sd"].where(table[m].notna()) for m in measures})

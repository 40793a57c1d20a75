"""How often each certificate's bound fell below the true risk."""

from typing import Any

import pandas as pd

from pac_core.plots.guarantees import violations


def summary(rows: pd.DataFrame, delta: float) -> dict[str, Any]:
    rows = rows.assign(violated=rows.risk > rows.bound + 1e-9)
    table = (
        rows.groupby(["certificate", "world"], sort=False)
        .agg(
            samples=("violated", "size"),
            rate=("violated", "mean"),
            bound=("bound", "mean"),
            risk=("risk", "mean"),
        )
        .reset_index()
    )
    table["within_delta"] = table.rate <= delta
    return {"validity": table.assign(data="generated"), "violations": violations(table, delta)}

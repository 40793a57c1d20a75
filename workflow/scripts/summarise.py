import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

import pandas as pd

from pac_core.bounds.records import EVIDENCE_RECORDS
from pac_core.io import archive
from pac_core.io.files import naming_damage
from pac_core.io.writing import write_table
from pac_core.plots.style import save
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
call = snakemake.params.call
rows = []
for path in snakemake.input:
    with naming_damage(path):
        rows += archive.read(path, EVIDENCE_RECORDS)
results = resolve_name(call["function"])(pd.DataFrame(rows), **call["arguments"])
for path in snakemake.output:
    if (name := Path(path).stem) not in results:
        sys.exit(f"{call['function']} returned {list(results)}, and no {name!r}.")
    result = results[name]
    (write_table if isinstance(result, pd.DataFrame) else save)(result, path)

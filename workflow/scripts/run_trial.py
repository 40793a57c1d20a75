from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pac_core.data.datasets import whole
from pac_core.data.split import Split
from pac_core.io import archive
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
wildcards, call = dict(snakemake.wildcards.items()), snakemake.params.call
dataset, split = wildcards.pop("dataset", None), int(wildcards.pop("split"))
if path := snakemake.input.get("split"):
    data = Split.load(path)
else:
    source = snakemake.input.get("source")
    data = dataset and whole(dataset, Path(source) if source else None, split)
settings = wildcards | call["arguments"] | snakemake.params.files
rows = resolve_name(call["function"])(data, split, **settings)
archive.write(
    snakemake.output[0], {}, [{"dataset": dataset, "split": split, **row} for row in rows]
)

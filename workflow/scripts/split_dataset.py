from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.data.datasets import built_in_split
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
source = Path(snakemake.input.source) if snakemake.input.source else None
number, is_ratings = int(snakemake.wildcards.split), snakemake.params.is_ratings
split = built_in_split(snakemake.wildcards.dataset, source, number, is_ratings)
split.save(snakemake.output.split)

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.data.datasets import built_in_split
from pac_core.experiments.own_data import own_split
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
number, params = int(snakemake.wildcards.split), snakemake.params
try:
    if params.own:
        split = own_split(params.own, number, params.is_ratings)
    else:
        folder = Path(snakemake.input.source) if snakemake.input.source else None
        split = built_in_split(snakemake.wildcards.dataset, folder, number)
except (ValueError, OSError) as error:
    sys.exit(str(error))
split.save(snakemake.output.split)

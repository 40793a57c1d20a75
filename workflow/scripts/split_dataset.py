import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.data.datasets import split_of
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
job, source = snakemake.wildcards, snakemake.input.source
try:
    split = split_of(job.dataset, Path(source) if source else None, int(job.split))
except (ValueError, OSError) as error:
    sys.exit(str(error))
split.save(snakemake.output.split)

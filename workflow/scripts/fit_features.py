from typing import TYPE_CHECKING

from pac_core.data.split import Split
from pac_core.experiments.chapter7.feature_fits import feature_fits
from pac_core.workflow.jobs import log_to, write_rows

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
job = snakemake.wildcards
rows = feature_fits(Split.load(snakemake.input.split))
write_rows(snakemake.output.rows, rows, dataset=job.dataset, split=job.split)

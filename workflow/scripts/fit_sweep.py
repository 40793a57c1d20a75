from typing import TYPE_CHECKING

from pac_core.data.split import Split
from pac_core.experiments.sweep_fits import sweep_fits
from pac_core.workflow.jobs import log_to, write_rows
from pac_core.workflow.seeds import seeds_in
from pac_core.workflow.settings import parse_size

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
job = snakemake.wildcards
point = (
    Split.load(snakemake.input.split),
    parse_size(job.size),
    float(job.beta),
    snakemake.params.loss,
)
rows = [
    *sweep_fits(*point, "mdl" if job.assignments == "hard" else "thesis", seeds_in(job.seeds)),
    *sweep_fits(*point, "validation", snakemake.params.validated_seeds),
]
write_rows(snakemake.output.rows, rows, dataset=job.dataset, split=job.split)

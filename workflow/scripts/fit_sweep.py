from typing import TYPE_CHECKING

from pac_core.data.split import Split
from pac_core.experiments.chapter7.sweep_fits import sweep_fits
from pac_core.workflow.jobs import log_to, write_rows
from pac_core.workflow.ranges import betas_in, numbers_in
from pac_core.workflow.settings import parse_size

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
job, params = snakemake.wildcards, snakemake.params
protocol = "mdl" if job.assignments == "hard" else "thesis"
rows = []
for number, path in zip(numbers_in(job.splits), snakemake.input.splits, strict=True):
    split = Split.load(path)
    for beta in betas_in(job.betas):
        point = split, parse_size(job.size), beta, params.loss
        fits = [
            *sweep_fits(*point, protocol, numbers_in(job.seeds)),
            *sweep_fits(*point, "validation", params.validated_seeds),
        ]
        rows += [{"split": number} | fit for fit in fits]
write_rows(snakemake.output.rows, rows, dataset=job.dataset)

from typing import TYPE_CHECKING

from pac_core.experiments.chapter7.sweep import best_restarts, chosen_betas, curves
from pac_core.io.writing import write_table
from pac_core.workflow.jobs import log_to, read_rows

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
best = best_restarts(read_rows(snakemake.input.fits), snakemake.params.delta)
write_table(curves(best), *snakemake.output.curves)
write_table(chosen_betas(best), *snakemake.output.chosen)

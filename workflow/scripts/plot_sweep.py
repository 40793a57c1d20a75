from typing import TYPE_CHECKING

from pac_core.experiments.chapter7.plots import sweep
from pac_core.plots.style import save
from pac_core.workflow.jobs import log_to, read_rows
from pac_core.workflow.settings import parse_size

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
curves = read_rows(*snakemake.input.curves)
paths = snakemake.output.figures
for size, png, pdf in zip(snakemake.params.sizes, paths[::2], paths[1::2], strict=True):
    m1, m2 = parse_size(size)
    rows = curves[(curves.m1 == m1) & (curves.m2 == m2)]
    save(sweep(rows, snakemake.params.dataset, snakemake.params.loss), png, pdf)

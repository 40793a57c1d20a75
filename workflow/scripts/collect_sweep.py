from typing import TYPE_CHECKING

from pac_core.workflow.jobs import log_to, read_rows

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
fits = read_rows(*snakemake.input.parts)
order = ["protocol", "m1", "m2", "beta", "split", "seed"]
fits.sort_values(order).to_csv(snakemake.output.fits, index=False, lineterminator="\n")

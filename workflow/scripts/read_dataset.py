import sys
from typing import TYPE_CHECKING

from pac_core.experiments.own_data import read_own
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
try:
    data = read_own(snakemake.params.spec, snakemake.params.kind)
except (ValueError, OSError) as error:
    hint = "\nIn a config, write an option such as --no-row-names as `row_names: false`."
    sys.exit(f"{error}{hint * (' --' in str(error))}")
data.save(snakemake.output.data)

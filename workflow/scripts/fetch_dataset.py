import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.data.fetch import DataError, fetch
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
try:
    fetch(snakemake.wildcards.dataset, Path(snakemake.output.folder))
except DataError as error:
    sys.exit(str(error))

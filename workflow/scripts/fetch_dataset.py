import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.data.fetch import DataError, fetch
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
name = snakemake.wildcards.dataset
try:
    # Not a parameter, since a new mirror is no reason to fetch again.
    fetch(name, Path(snakemake.output.folder), mirrors=snakemake.config["mirrors"].get(name, []))
except DataError as error:
    sys.exit(str(error))

import json
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
record = json.dumps(snakemake.params.record, indent=2)
Path(snakemake.output[0]).write_text(record + "\n", encoding="utf-8")

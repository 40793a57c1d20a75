import json
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.workflow.jobs import log_to
from pac_core.workflow.provenance import data_hashes

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
params = snakemake.params
record = {
    "config": params.config,
    "code": params.code,
    "packages": params.packages,
    "data": data_hashes(params.config),
}
Path(snakemake.output.record).write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
for path in map(Path, snakemake.input.files):
    folder = Path(snakemake.params.reference) / path.parent.name
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, folder / path.name)

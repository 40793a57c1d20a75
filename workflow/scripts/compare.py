import sys
from pathlib import Path
from typing import TYPE_CHECKING

from pac_core.experiments.comparison import compare_table
from pac_core.workflow.jobs import log_to

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
references = {Path(path).name: Path(path) for path in snakemake.input.reference}
problems = {
    new.name: compare_table(new, references[new.name])
    if new.name in references
    else "has no reference"
    for new in map(Path, snakemake.input.new)
}
summary = "".join(f"{name}: {problem or 'agrees'}\n" for name, problem in problems.items())
if any(problems.values()):
    sys.exit(summary)
Path(snakemake.output.summary).write_text(summary, encoding="utf-8")
print(summary, end="")

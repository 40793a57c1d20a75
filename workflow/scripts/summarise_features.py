from typing import TYPE_CHECKING

from pac_core.data.catalog import title_of
from pac_core.experiments.chapter7 import features
from pac_core.io.writing import write_table
from pac_core.workflow.jobs import log_to, read_rows

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
paths = features.with_bounds(read_rows(*snakemake.input.parts), snakemake.params.delta)
# With this line ending, a carriage return in a feature's name is quoted.
paths.to_csv(snakemake.output.paths, index=False, lineterminator="\r\n")
rules = features.best_rules(paths)
write_table(features.feature_means(rules), *snakemake.output.features)
write_table(features.agreement(rules), *snakemake.output.agreement)

datasets = features.describe_datasets(rules)
datasets["dataset"] = datasets.dataset.map(title_of)
headings = ["Data set", "Features", "Cardinalities", "Labels", "Training size"]
write_table(datasets.set_axis(headings, axis=1), *snakemake.output.datasets)

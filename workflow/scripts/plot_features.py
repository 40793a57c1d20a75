from typing import TYPE_CHECKING

import numpy as np

from pac_core.experiments.chapter7 import plots
from pac_core.experiments.chapter7.features import best_rules, feature_means
from pac_core.experiments.chapter7.sweep import over_splits
from pac_core.plots.style import save
from pac_core.workflow.jobs import log_to, read_rows

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
paths = read_rows(snakemake.input.paths)
dataset, feature = paths.dataset[0], paths.feature[0]
first = paths[(paths.dataset == dataset) & (paths.feature == feature) & np.isfinite(paths.beta)]
path = over_splits(first, ["beta"], ["bound"])
save(plots.direct_bound_path(path, dataset, feature), *snakemake.output.path)
save(plots.single_features(feature_means(best_rules(paths))), *snakemake.output.features)
save(plots.ranking_agreement(read_rows(*snakemake.input.agreement)), *snakemake.output.agreement)

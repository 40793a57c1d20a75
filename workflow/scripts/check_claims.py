from itertools import chain
from typing import TYPE_CHECKING

import pandas as pd

from pac_core.experiments.chapter7 import claims
from pac_core.experiments.chapter7.features import best_rules, feature_means
from pac_core.io.writing import write_table
from pac_core.workflow.jobs import log_to, read_rows

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

log_to(snakemake.log[0])
inputs, params = snakemake.input, snakemake.params
tables = []
if params.ratings:
    found = claims.sweep_claims(read_rows(inputs.curves[0]), read_rows(inputs.chosen[0]))
    tables.append(claims.verdicts(found, claims.is_thesis_sweep(params.ratings, params.loss)))
if params.tables:
    paths = read_rows(inputs.paths)
    rules = best_rules(paths)
    found = chain(
        claims.table_claims(rules),
        claims.feature_claims(paths, feature_means(rules)),
        claims.ranking_claims(read_rows(inputs.agreement[0])),
    )
    tables.append(claims.verdicts(found, claims.is_thesis_ranking(params.tables)))
write_table(pd.concat(tables), *snakemake.output.claims)

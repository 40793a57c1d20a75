import glob
import math
import os
import re
from pathlib import Path

import yaml
from snakemake.exceptions import WorkflowError
from snakemake.io import IOFile
from snakemake.utils import validate

from pac_core.data.catalog import (
    MOVIELENS,
    SHUFFLED_MOVIELENS,
    SOURCES,
    local_copy,
    published_as,
)
from pac_core.data.fetch import DataError, verify
from pac_core.workflow.digest import code_digest, function_digest
from pac_core.workflow.named_data import RATINGS_SETTINGS, check_datasets, named_by
from pac_core.workflow.provenance import (
    code_version,
    data_hashes,
    package_versions,
    recorded_config,
)
from pac_core.workflow.ranges import cover, numbers_in
from pac_core.workflow.settings import merged, parse_size

# The defaults are found from this file, so that they survive `module` and `--directory`.
PROJECT = (
    Path(workflow.current_basedir.get_path_or_uri(secret_free=True))
    .resolve()
    .parents[1]
)
config.update(
    merged(yaml.safe_load((PROJECT / "config/config.yaml").read_bytes()), config)
)
validate(config, "../schemas/config.schema.yaml")
try:
    check_datasets(config)
except ValueError as error:
    raise WorkflowError(str(error)) from None

RESULTS = f"<results>/{config['name']}"
LOGS = f"<logs>/{config['name']}"
SPLIT = f"{RESULTS}/splits/{{dataset}}/split{{split}}.npz"
RECORD = f"{RESULTS}/provenance.json"
EXPERIMENT_RECORD = f"{RESULTS}/provenance/{{experiment}}.json"
ENVIRONMENT = str(PROJECT / "workflow/envs/pac-core.yaml")
# For that environment's post-deploy script.
os.environ.update(PAC_CORE_CHECKOUT=str(PROJECT))

RATINGS = config["ratings"]
SWEEP = config["sweep"]
SPLITS = range(1, int(config["splits"]) + 1)

# Each experiment's rule file adds its name and the files it delivers.
EXPERIMENTS = {}

# A rule's paths are resolved when it is defined; a search of the disk has to do that itself.
resolve = workflow.pathvars.apply


wildcard_constraints:
    dataset=r"[A-Za-z0-9_-]+",
    split=r"\d+",
    size=r"\d+x\d+",


def digest(script):
    """A parameter that reruns a rule when the library code behind its script changes."""
    return code_digest(PROJECT / "workflow/scripts" / script)


def call(function, **arguments):
    """The parameter of `run_trial` and `summarise` that names a function, and its settings.

    Snakemake ignores changes in a parameter computed from `input`, so paths go in `files`.
    """
    return {
        "function": function,
        "arguments": arguments,
        "code": function_digest(function),
    }


def reported(path, endings, caption, category):
    """One output for each ending. The report shows the first."""
    first, *rest = [f"{RESULTS}/{path}.{ending}" for ending in endings]
    labels = {"file": Path(first).name}
    shown = report(first, f"../report/{caption}.rst", category, labels=labels)
    return [shown, *rest]


def table(name, caption, category, endings=("csv",)):
    return reported(f"tables/{name}", endings, caption, category)


def figure(name, caption, category):
    return reported(f"figures/{name}", ["png", "pdf"], caption, category)


def experiment_outputs(names):
    if unknown := set(names) - set(EXPERIMENTS):
        raise WorkflowError(
            f"Unknown experiments {sorted(unknown)}; there are {list(EXPERIMENTS)}."
        )
    records = [RECORD, *expand(EXPERIMENT_RECORD, experiment=names)]
    return [path for name in names for path in EXPERIMENTS[name]] + records


def final_outputs(names, endings):
    """The tables and figures that results/reference holds. Single fits are too many to keep."""
    return [
        path
        for path in experiment_outputs(names)
        if Path(path).parent.name in ("tables", "figures")
        and Path(path).suffix in endings
        and Path(path).name != "fits.csv"
    ]


def own_file(name):
    own = config["datasets"].get(name)
    return own and resolve(own["path"])


def own_input(name, output):
    """A user's file as an input. Its hash decides what reruns, so its date is ignored.

    The date still counts if a rule makes the file, or the hash behind `output` is lost.
    """
    path = own_file(name)
    is_made_here = any(rule.is_producer(path) for rule in workflow.rules)
    is_tracked = workflow.persistence.metadata(IOFile(resolve(output)))
    return ancient(path) if is_tracked and not is_made_here else path


def dataset_source(wildcards):
    if own_file(wildcards.dataset):
        return own_input(wildcards.dataset, SPLIT.format_map(wildcards))
    name = published_as(wildcards.dataset)
    if name not in SOURCES:
        return []
    folder = resolve(f"<resources>/data/{name}")
    try:
        if Path(folder).is_dir():
            verify(Path(folder), SOURCES[name])
    except DataError as error:
        raise WorkflowError(f"{error} Delete {folder} to fetch it again.") from None
    return ancient(folder)


def dataset_hashes(wildcards):
    """A parameter that reruns a rule when the content of its data set changes."""
    name = wildcards.get("dataset")
    return data_hashes(name, own_file(name))


def own_inputs(wildcards):
    """A function, since the report would show the folders in a plain list of inputs."""
    return [own_input(name, RECORD) for name in named_by(config) if own_file(name)]


def run_record(wildcards):
    hashes = {name: data_hashes(name, own_file(name)) for name in named_by(config)}
    return {
        "config": recorded_config(config),
        "code": code_version(PROJECT),
        "packages": package_versions(),
        "data": {name: files for name, files in hashes.items() if files},
    }


def reference_tables(wildcards):
    return sorted(map(str, PROJECT.glob("results/reference/tables/*.csv")))


def is_obtainable(name):
    """Whether a data set has a publisher, a local copy or one that was fetched before."""
    folders = filter(
        None, [local_copy(name), Path(resolve(f"<resources>/data/{name}"))]
    )
    return name not in SOURCES or SOURCES[name].urls or any(map(Path.is_dir, folders))


def is_ratings(wildcards):
    return wildcards.dataset in named_by(config, *RATINGS_SETTINGS)


def sweep_figure(size):
    numbered = {"13x6": "figure_7_1", "50x50": "figure_7_2", "283x283": "figure_7_3"}
    return numbered.get(size, f"sweep_{size}")


def planned(stem, wanted, per_job):
    """`stem` completed by each range of a cover of `wanted`, reusing those that have run."""
    found = glob.glob(f"{glob.escape(resolve(stem))}*")
    finished = re.findall(r"(\d+-\d+)(?:\.csv\.gz)?$", "\n".join(found), re.MULTILINE)
    return [stem + part for part in cover(wanted, int(per_job), finished)]


def sweep_parts(wildcards):
    points = [
        ("soft", size, beta) for size in SWEEP["sizes"] for beta in SWEEP["betas"]
    ]
    points += [
        ("hard", size, 1) for size in SWEEP["mdl_sizes"] if size in SWEEP["sizes"]
    ]
    stems = [
        f"{RESULTS}/fits/{RATINGS}/{kind}_{size}_beta{float(beta)}/splits"
        for kind, size, beta in points
    ]
    return [
        f"{part}.csv.gz"
        for stem in stems
        for folder in planned(stem, SPLITS, SWEEP["splits_per_job"])
        for part in planned(
            f"{folder}/seeds", range(int(SWEEP["seeds"])), SWEEP["seeds_per_job"]
        )
    ]


def sweep_priority(wildcards):
    """The longest jobs start first, so that none is left running alone at the end."""
    return math.prod(parse_size(wildcards.size)) * min(float(wildcards.beta), 2)


def job_splits(wildcards):
    return expand(
        rules.split_dataset.output.split,
        dataset=wildcards.dataset,
        split=numbers_in(wildcards.splits),
    )


def validated_seeds(wildcards):
    """Which of a job's seeds are also fitted for validation."""
    if wildcards.assignments == "hard":
        return []
    return [
        seed for seed in numbers_in(wildcards.seeds) if seed < SWEEP["validation_seeds"]
    ]

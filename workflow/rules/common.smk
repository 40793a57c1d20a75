import atexit
import glob
import math
import os
import re
import sys
import time
from pathlib import Path

import yaml
from snakemake.exceptions import WorkflowError
from snakemake.io import IOFile

from pac_core.data.catalog import (
    MOVIELENS,
    SHUFFLED_MOVIELENS,
    SOURCES,
    local_copy,
    published_as,
)
from pac_core.data.fetch import DataError, advice, verify
from pac_core.workflow.digest import code_digest, estimator_digest
from pac_core.workflow.experiment import (
    BUILT_IN,
    RULES,
    call,
    find_experiments,
    reported,
)
from pac_core.workflow.named_data import NamedData, files_of, listed, with_paths
from pac_core.workflow.provenance import (
    code_version,
    data_hashes,
    package_versions,
    recorded_config,
)
from pac_core.workflow.ranges import betas_in, cover, cover_betas, numbers_in
from pac_core.workflow.resources import growing
from pac_core.workflow.settings import complete, parse_size

# The defaults are found from this file, so that they survive `module` and `--directory`.
DEFAULTS = yaml.safe_load(
    Path(workflow.source_path("../../config/config.yaml")).read_bytes()
)
SCHEMA = yaml.safe_load(
    Path(workflow.source_path("../schemas/config.schema.yaml")).read_bytes()
)
try:
    EXPERIMENTS = find_experiments(
        listed((DEFAULTS | config)["experiment_folders"]),
        config,
        workflow.snakemake_tmp_dir,
    )
    SECTIONS = {name: found.settings for name, found in EXPERIMENTS.items()}
    config.update(complete(config, DEFAULTS, SCHEMA, SECTIONS))
    DATA = NamedData.of(config, SECTIONS)
    DATA.check()
except ValueError as error:
    raise WorkflowError(str(error)) from None

RESULTS = f"<results>/{config['name']}"
LOGS = f"<logs>/{config['name']}"
OWN_DATA = f"{RESULTS}/data/{{dataset}}.data"
SPLIT = f"{RESULTS}/splits/{{dataset}}/split{{split}}.npz"
RECORD = f"{RESULTS}/provenance.json"
EXPERIMENT_RECORD = f"{RESULTS}/provenance/{{experiment}}.json"
ENVIRONMENT = f"{WORKFLOW}/envs/pac-core.yaml"
FETCH_LOG = "<logs>/fetch/{dataset}.log"
READ_LOG = f"{LOGS}/read/{{dataset}}.log"
REFERENCE = (CHECKOUT or Path()) / "results/reference"
STARTED = time.time()

# For the user's own estimators. Snakemake passes this on to its jobs.
sys.path.append(os.getcwd())

RATINGS = config["ratings"]
SWEEP = config["sweep"]
SPLITS = range(1, int(config["splits"]) + 1)

# The files that each experiment delivers.
OUTPUTS = {}

# The run's last lines, by the data set that each is about.
NOTES = {
    name: f"{name} is left out: no experiment's setting names it."
    for name in DATA.unused()
}

# A rule's paths are resolved when it is defined; a search of the disk has to do that itself.
resolve = workflow.pathvars.apply


wildcard_constraints:
    dataset=r"[A-Za-z0-9_-]+",
    method=r"[A-Za-z0-9_-]+",
    split=r"\d+",
    size=r"\d+x\d+",


def digest(script):
    """A parameter that reruns a rule when the library code behind its script changes."""
    path = workflow.source_path(f"../scripts/{script}")
    return lambda wildcards: code_digest(path)


def table(name, caption, category, endings=("csv",)):
    return reported(
        f"{RESULTS}/tables/{name}", endings, f"../report/{caption}.rst", category
    )


def figure(name, caption, category):
    return reported(
        f"{RESULTS}/figures/{name}",
        ["png", "pdf"],
        f"../report/{caption}.rst",
        category,
    )


def results_of(experiment):
    """The outputs of an experiment's summary, once its rule file is included."""
    if experiment.folder.parent == BUILT_IN:
        # Snakemake put it there, where our module names would hide the user's.
        sys.path.remove(str(experiment.folder))
    return getattr(rules, f"summarise_{experiment.name}").output


def experiment_outputs(names):
    if unknown := set(names) - set(OUTPUTS):
        raise WorkflowError(
            f"Unknown experiments {sorted(unknown)}; there are {list(OUTPUTS)}."
        )
    records = [RECORD, *expand(EXPERIMENT_RECORD, experiment=names)]
    return [path for name in names for path in OUTPUTS[name]] + records


def each_split(steps, datasets, fewer_splits={}, **wildcards):
    """The input of a summary: the rows of these rules, for each data set and split."""
    return lambda _: [
        path
        for dataset in obtainable(datasets)
        for step in steps
        for path in expand(
            step.output,
            dataset=dataset,
            split=SPLITS[: fewer_splits.get(dataset)],
            **wildcards,
        )
    ]


def final_outputs(names, endings):
    """The tables and figures that results/reference holds. Single fits are too many to keep."""
    return [
        path
        for path in experiment_outputs(names)
        if Path(path).parent.name in ("tables", "figures")
        and Path(path).suffix in endings
        and Path(path).name != "fits.csv"
    ]


def own_method(experiment):
    """The parameter `call` of a trial of the user's estimator that the wildcard `method` names."""

    def parameter(wildcards):
        spec = {"title": wildcards.method} | experiment["methods"][wildcards.method]
        try:
            code = estimator_digest(spec["estimator"], must_exist=not USES_CONDA)
        except ValueError as error:
            raise WorkflowError(f"{experiment.name}.methods: {error}") from None
        return experiment.call("methods:trial", spec=spec)(wildcards) | {
            "estimator": code
        }

    return parameter


def own_spec(name):
    return with_paths(config["datasets"][name], resolve)


def own_files(name):
    return files_of(own_spec(name)) if name in config["datasets"] else []


def own_input(name, output):
    """A user's files as inputs. Their hashes decide what reruns, so their dates are ignored.

    The date still counts if a rule makes the file, or the hash behind `output` is lost.
    """
    is_tracked = workflow.persistence.metadata(IOFile(resolve(output)))
    return [
        (
            ancient(path)
            if is_tracked and not any(rule.is_producer(path) for rule in workflow.rules)
            else path
        )
        for path in own_files(name)
    ]


def dataset_source(wildcards):
    if wildcards.dataset in config["datasets"]:
        return rules.read_dataset.output.data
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
    return data_hashes(name, own_files(name))


def own_inputs(wildcards):
    """A function, since the report would show the folders in a plain list of inputs."""
    return [path for name in DATA.names() for path in own_input(name, RECORD)]


def run_record(wildcards):
    hashes = {name: data_hashes(name, own_files(name)) for name in DATA.names()}
    return {
        "config": recorded_config(config),
        "code": code_version(CHECKOUT),
        "packages": package_versions(),
        "data": {name: files for name, files in hashes.items() if files},
    }


def reference_tables(wildcards):
    return sorted(map(str, REFERENCE.glob("tables/*.csv")))


def obtainable(names):
    """Those with a publisher, a local copy or one that was fetched before. The rest are noted."""
    for name in listed(names):
        folders = [local_copy(name), Path(resolve(f"<resources>/data/{name}"))]
        is_here = any(folder and folder.is_dir() for folder in folders)
        if (
            name not in SOURCES
            or SOURCES[name].urls
            or name in config["mirrors"]
            or is_here
        ):
            yield name
        else:
            NOTES[name] = (
                f"{name} is left out: it has no public address. {advice(name)}"
            )


@atexit.register
def print_notes():
    """What was left out or could not be had. Unlike `onerror`, this also runs for a module."""
    if not workflow.is_main_process:
        return
    for name in DATA.names():
        for pattern in FETCH_LOG, READ_LOG:
            log = Path(resolve(pattern.format(dataset=published_as(name))))
            if log.exists() and log.stat().st_mtime >= STARTED:
                NOTES[published_as(name)] = log.read_text(encoding="utf-8").strip()
    for note in filter(None, NOTES.values()):
        print(note, file=sys.stderr)


def sweep_figure(size):
    numbered = {"13x6": "figure_7_1", "50x50": "figure_7_2", "283x283": "figure_7_3"}
    return numbered.get(size, f"sweep_{size}")


def planned(stem, wanted, per_job):
    """`stem` completed by each range of a cover of `wanted`, reusing those that have run."""
    found = glob.glob(f"{glob.escape(resolve(stem))}*")
    finished = re.findall(r"(\d+-\d+)(?:\.csv\.gz)?$", "\n".join(found), re.MULTILINE)
    return [stem + part for part in cover(wanted, int(per_job), finished)]


def beta_folders(kind, size, betas):
    stem = f"{RESULTS}/fits/{RATINGS}/{kind}_{size}_beta"
    found = glob.glob(f"{glob.escape(resolve(stem))}*")
    finished = [path.rpartition("_beta")[2] for path in found]
    return [
        stem + part
        for part in cover_betas(betas, int(SWEEP["betas_per_job"]), finished)
    ]


def sweep_parts(wildcards):
    grids = [("soft", size, SWEEP["betas"]) for size in SWEEP["sizes"]]
    grids += [
        ("hard", size, [1]) for size in SWEEP["mdl_sizes"] if size in SWEEP["sizes"]
    ]
    stems = [f"{folder}/splits" for grid in grids for folder in beta_folders(*grid)]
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
    return math.prod(parse_size(wildcards.size)) * sum(
        min(beta, 2) for beta in betas_in(wildcards.betas)
    )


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

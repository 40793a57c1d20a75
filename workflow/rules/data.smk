rule fetch_dataset:
    output:
        folder=directory("<resources>/data/{dataset}"),
    log:
        FETCH_LOG,
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/fetch_dataset.py"


rule read_dataset:
    input:
        lambda wildcards: own_input(wildcards.dataset, OWN_DATA.format_map(wildcards)),
    output:
        data=OWN_DATA,
    log:
        READ_LOG,
    # First, so that a file which cannot be used is named before any fit.
    priority: 10**9
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000, 60),
        runtime=growing(10, 0.1),
    params:
        spec=lambda wildcards: own_spec(wildcards.dataset),
        kind=lambda wildcards: DATA.kind(wildcards.dataset),
        data=dataset_hashes,
        code=digest("read_dataset.py"),
    script:
        "../scripts/read_dataset.py"


rule split_dataset:
    input:
        source=dataset_source,
    output:
        split=SPLIT,
    log:
        f"{LOGS}/split/{{dataset}}_{{split}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000, 30),
        runtime=growing(10, 0.05),
    params:
        data=dataset_hashes,
        code=digest("split_dataset.py"),
    script:
        "../scripts/split_dataset.py"


rule record_run:
    input:
        own_inputs,
    output:
        RECORD,
    log:
        f"{LOGS}/record_run.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        record=run_record,
    script:
        "../scripts/record_run.py"


# This waits for the results, so it stays true of them when a later run fails or leaves them out.
use rule record_run as record_experiment with:
    input:
        lambda wildcards: OUTPUTS[wildcards.experiment],
    output:
        EXPERIMENT_RECORD,
    log:
        f"{LOGS}/record_{{experiment}}_experiment.log",

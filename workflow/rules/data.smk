rule fetch_dataset:
    output:
        folder=directory("<resources>/data/{dataset}"),
    log:
        "<logs>/fetch/{dataset}.log",
    localrule: True
    conda:
        ENVIRONMENT
    script:
        "../scripts/fetch_dataset.py"


rule split_dataset:
    input:
        source=dataset_source,
    output:
        split=f"{RESULTS}/splits/{{dataset}}/split{{split}}.npz",
    log:
        f"{LOGS}/split/{{dataset}}_{{split}}.log",
    conda:
        ENVIRONMENT
    params:
        own=lambda wildcards: config["datasets"].get(wildcards.dataset),
        is_ratings=is_ratings,
        code=digest("split_dataset.py"),
    script:
        "../scripts/split_dataset.py"


rule record_run:
    input:
        own=[
            spec["path"]
            for name, spec in config["datasets"].items()
            if name in named_by(config)
        ],
    output:
        record=RECORD,
    log:
        f"{LOGS}/record_run.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        config=config,
        code=lambda _: code_version(PROJECT),
        packages=lambda _: package_versions(),
    script:
        "../scripts/record_run.py"

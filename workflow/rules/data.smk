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
        is_ratings=is_own_ratings,
        code=digest("split_dataset.py"),
    script:
        "../scripts/split_dataset.py"

rule fit_features:
    input:
        split=rules.split_dataset.output.split,
    output:
        rows=f"{RESULTS}/fits/{{dataset}}/split{{split}}/features.csv.gz",
    log:
        f"{LOGS}/fit_features/{{dataset}}_{{split}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(600, 10),
        runtime=growing(10, 0.1),
    params:
        code=digest("fit_features.py"),
    script:
        "../scripts/fit_features.py"


rule summarise_features:
    input:
        parts=expand(
            rules.fit_features.output.rows, dataset=config["tables"], split=SPLITS
        ),
    output:
        paths=f"{RESULTS}/fits/feature_paths.csv",
        features=table("features", "features_table", "Single features"),
        agreement=table("ranking_agreement", "agreement", "Single features"),
        datasets=table(
            "table_7_1", "table_7_1", "Single features", ["csv", "md", "tex"]
        ),
    log:
        f"{LOGS}/summarise_features.log",
    conda:
        ENVIRONMENT
    params:
        delta=config["delta"],
        code=digest("summarise_features.py"),
    script:
        "../scripts/summarise_features.py"


rule plot_features:
    input:
        paths=rules.summarise_features.output.paths,
        agreement=rules.summarise_features.output.agreement,
    output:
        path=figure("figure_7_4", "bound_path", "Single features"),
        features=figure("figure_7_5", "features", "Single features"),
        agreement=figure("figure_7_6", "agreement", "Single features"),
    log:
        f"{LOGS}/plot_features.log",
    conda:
        ENVIRONMENT
    params:
        code=digest("plot_features.py"),
    script:
        "../scripts/plot_features.py"

# Two rules for experiments to inherit from; docs/workflow.md shows how.
# Their scripts have full paths, as an heir would look for a relative one beside its own file.


rule run_trial:
    output:
        f"{RESULTS}/trials/template/{{split}}.rows",
    log:
        f"{LOGS}/trials/template/{{split}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1500, 150),
        runtime=growing(15, 5),
    params:
        call=None,
        files={},
        data=dataset_hashes,
        code=digest("run_trial.py"),
    script:
        f"{WORKFLOW}/scripts/run_trial.py"


rule summarise:
    output:
        f"{RESULTS}/tables/template.csv",
    log:
        f"{LOGS}/template.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(1000, 10),
        runtime=growing(10, 0.05),
    params:
        call=None,
        code=digest("summarise.py"),
    script:
        f"{WORKFLOW}/scripts/summarise.py"

# Two rules for experiments to inherit from; docs/workflow.md shows how.
# Their scripts have full paths, as an heir would look for a relative one beside its own file.


rule run_trial:
    output:
        f"{RESULTS}/trials/template/{{split}}.rows",
    log:
        f"{LOGS}/trials/template/{{split}}.log",
    conda:
        ENVIRONMENT
    params:
        call=None,
        files={},
        data=dataset_hashes,
        code=digest("run_trial.py"),
    script:
        f"{PROJECT}/workflow/scripts/run_trial.py"


rule summarise:
    output:
        f"{RESULTS}/tables/template.csv",
    log:
        f"{LOGS}/template.log",
    conda:
        ENVIRONMENT
    params:
        call=None,
        code=digest("summarise.py"),
    script:
        f"{PROJECT}/workflow/scripts/summarise.py"

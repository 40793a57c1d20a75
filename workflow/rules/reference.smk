rule compare:
    input:
        new=final_outputs(config["experiments"], [".csv"]),
        reference=reference_tables,
    output:
        summary=f"{RESULTS}/comparison.txt",
    log:
        f"{LOGS}/compare.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=digest("compare.py"),
    script:
        "../scripts/compare.py"


rule update_reference:
    input:
        files=final_outputs(OUTPUTS, [".csv", ".md", ".tex", ".png"]),
    log:
        f"{LOGS}/update_reference.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        reference=str(REFERENCE),
    script:
        "../scripts/update_reference.py"

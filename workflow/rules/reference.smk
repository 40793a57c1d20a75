# Rows of single fits are too many to commit, and PDFs repeat the PNGs.
FINAL_OUTPUTS = [
    path
    for path in experiment_outputs(config["experiments"])
    if Path(path).parent.name in ("tables", "figures")
    and Path(path).name != "fits.csv"
    and Path(path).suffix != ".pdf"
]


rule compare:
    input:
        new=[path for path in FINAL_OUTPUTS if path.endswith(".csv")],
        reference=sorted(map(str, PROJECT.glob("results/reference/tables/*.csv"))),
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
        files=FINAL_OUTPUTS,
    log:
        f"{LOGS}/update_reference.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        reference=str(PROJECT / "results/reference"),
    script:
        "../scripts/update_reference.py"

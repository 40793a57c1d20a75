SWEEP_JOB = "{dataset}/{assignments}_{size}_beta{betas}/splits{splits}/seeds{seeds}"


rule fit_sweep:
    input:
        splits=job_splits,
    output:
        rows=f"{RESULTS}/fits/{SWEEP_JOB}.csv.gz",
    log:
        f"{LOGS}/fit_sweep/{SWEEP_JOB}.log",
    benchmark:
        f"{LOGS}/benchmarks/{SWEEP_JOB}.tsv"
    wildcard_constraints:
        assignments="soft|hard",
        splits=r"\d+-\d+",
        seeds=r"\d+-\d+",
    priority: sweep_priority
    conda:
        ENVIRONMENT
    resources:
        mem_mb=growing(600, 40),
        runtime=growing(15, 6),
    params:
        loss=SWEEP["loss"],
        validated_seeds=validated_seeds,
        code=digest("fit_sweep.py"),
    script:
        "../scripts/fit_sweep.py"


rule collect_sweep:
    input:
        parts=sweep_parts,
    output:
        fits=f"{RESULTS}/tables/fits.csv",
    log:
        f"{LOGS}/collect_sweep.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        code=digest("collect_sweep.py"),
    script:
        "../scripts/collect_sweep.py"


rule summarise_sweep:
    input:
        fits=rules.collect_sweep.output.fits,
    output:
        curves=table("sweep", "sweep_table", "Co-clustering"),
        chosen=table("chosen_beta", "chosen_beta", "Co-clustering", ["csv", "md"]),
    log:
        f"{LOGS}/summarise_sweep.log",
    conda:
        ENVIRONMENT
    params:
        delta=config["delta"],
        code=digest("summarise_sweep.py"),
    script:
        "../scripts/summarise_sweep.py"


rule plot_sweep:
    input:
        curves=rules.summarise_sweep.output.curves,
    output:
        figures=[
            path
            for size in SWEEP["sizes"]
            for path in figure(sweep_figure(size), "sweep", "Co-clustering")
        ],
    log:
        f"{LOGS}/plot_sweep.log",
    conda:
        ENVIRONMENT
    params:
        sizes=SWEEP["sizes"],
        dataset=RATINGS,
        loss=SWEEP["loss"],
        code=digest("plot_sweep.py"),
    script:
        "../scripts/plot_sweep.py"

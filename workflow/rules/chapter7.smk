rule check_claims:
    input:
        curves=rules.summarise_sweep.output.curves if RATINGS else [],
        chosen=rules.summarise_sweep.output.chosen if RATINGS else [],
        paths=rules.summarise_features.output.paths if config["tables"] else [],
        agreement=rules.summarise_features.output.agreement if config["tables"] else [],
    output:
        claims=table("claims", "claims", "Claims", ["csv", "md"]),
    log:
        f"{LOGS}/check_claims.log",
    conda:
        ENVIRONMENT
    params:
        ratings=RATINGS,
        tables=config["tables"],
        loss=SWEEP["loss"],
        code=digest("check_claims.py"),
    script:
        "../scripts/check_claims.py"


OUTPUTS["chapter7"] = [
    *(
        [
            *rules.plot_sweep.output,
            *rules.summarise_sweep.output,
            *rules.collect_sweep.output,
        ]
        if RATINGS
        else []
    ),
    *(
        [*rules.plot_features.output, *rules.summarise_features.output]
        if config["tables"]
        else []
    ),
    *(rules.check_claims.output if RATINGS or config["tables"] else []),
]

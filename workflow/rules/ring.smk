use rule run_trial as fit_ring with:
    output:
        f"{RESULTS}/trials/ring/{{split}}.rows",
    log:
        f"{LOGS}/trials/ring/{{split}}.log",
    params:
        call=call("pac_core.experiments.ring.trial:trial", **config["ring"]),


use rule summarise as summarise_ring with:
    input:
        expand(rules.fit_ring.output, split=SPLITS),
    output:
        *table("ring", "ring", "Ring of Gaussians"),
        *figure("ring_stability", "ring", "Ring of Gaussians"),
    log:
        f"{LOGS}/summarise_ring.log",
    params:
        call=call("pac_core.experiments.ring.summary:summary"),


EXPERIMENTS["ring"] = rules.summarise_ring.output


rule ring:
    input:
        experiment_outputs(["ring"]),

VALIDITY = config["validity"]


use rule run_trial as count_violations with:
    output:
        f"{RESULTS}/trials/validity/{{world}}_{{split}}.rows",
    log:
        f"{LOGS}/trials/validity/{{world}}_{{split}}.log",
    params:
        call=call(
            "pac_core.experiments.validity.trial:trial",
            samples=VALIDITY["samples"],
            delta=VALIDITY["delta"],
        ),


use rule summarise as summarise_validity with:
    input:
        expand(rules.count_violations.output, world=VALIDITY["worlds"], split=1),
    output:
        *table("validity", "validity", "Guarantees"),
        *figure("violations", "validity", "Guarantees"),
    log:
        f"{LOGS}/summarise_validity.log",
    params:
        call=call(
            "pac_core.experiments.validity.summary:summary", delta=VALIDITY["delta"]
        ),


EXPERIMENTS["validity"] = rules.summarise_validity.output


rule validity:
    input:
        experiment_outputs(["validity"]),

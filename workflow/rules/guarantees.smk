GUARANTEES = config["guarantees"]


use rule run_trial as fit_guarantees with:
    input:
        split=rules.split_dataset.output.split,
    output:
        f"{RESULTS}/trials/guarantees/{{dataset}}/{{size}}_split{{split}}.rows",
    log:
        f"{LOGS}/trials/guarantees/{{dataset}}/{{size}}_split{{split}}.log",
    params:
        call=call(
            "pac_core.experiments.guarantees.trial:trial",
            betas=GUARANTEES["betas"],
            loss=GUARANTEES["loss"],
        ),


use rule summarise as summarise_guarantees with:
    input:
        expand(
            rules.fit_guarantees.output,
            dataset=(
                [RATINGS, SHUFFLED_MOVIELENS] if RATINGS == MOVIELENS else [RATINGS]
            ),
            size=GUARANTEES["sizes"],
            split=SPLITS,
        ),
    output:
        *table("guarantees", "guarantees", "Guarantees", ["csv", "md"]),
        *table("guarantee_curves", "guarantee_curves", "Guarantees"),
        *figure("guarantees_against_beta", "guarantee_curves", "Guarantees"),
    log:
        f"{LOGS}/summarise_guarantees.log",
    params:
        call=call(
            "pac_core.experiments.guarantees.summary:summary",
            delta=config["delta"],
            loss=GUARANTEES["loss"],
        ),


EXPERIMENTS["guarantees"] = rules.summarise_guarantees.output if RATINGS else []


rule guarantees:
    input:
        experiment_outputs(["guarantees"]),

FACTORISATION = config["factorisation"]


use rule run_trial as fit_hidden_entries with:
    input:
        source=dataset_source,
    output:
        f"{RESULTS}/trials/factorisation/{{dataset}}/hidden_{{split}}.rows",
    log:
        f"{LOGS}/trials/factorisation/{{dataset}}/hidden_{{split}}.log",
    params:
        call=call("pac_core.experiments.factorisation.trial:hidden_entries"),


use rule run_trial as fit_new_viewers with:
    input:
        source=dataset_source,
    output:
        f"{RESULTS}/trials/factorisation/{{dataset}}/viewers_{{split}}.rows",
    log:
        f"{LOGS}/trials/factorisation/{{dataset}}/viewers_{{split}}.log",
    params:
        call=call("pac_core.experiments.factorisation.trial:new_viewers"),
        files=lambda wildcards, input: {"folder": input.source or None},


use rule summarise as summarise_factorisation with:
    input:
        expand(
            rules.fit_hidden_entries.output,
            dataset=FACTORISATION["matrix"],
            split=SPLITS,
        ),
        expand(
            rules.fit_new_viewers.output,
            dataset=FACTORISATION["ratings"],
            split=SPLITS,
        ),
    output:
        *table("factorisation", "factorisation", "Factorisation", ["csv", "md"]),
        *table(
            "shared_clusterings", "shared_clusterings", "Factorisation", ["csv", "md"]
        ),
        *figure("factorisation_methods", "factorisation", "Factorisation"),
        *figure("new_viewers", "shared_clusterings", "Factorisation"),
    log:
        f"{LOGS}/summarise_factorisation.log",
    params:
        call=call("pac_core.experiments.factorisation.summary:summary"),


EXPERIMENTS["factorisation"] = rules.summarise_factorisation.output


rule factorisation:
    input:
        experiment_outputs(["factorisation"]),

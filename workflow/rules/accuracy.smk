ACCURACY = config["accuracy"]
ACCURACY_TRIAL = "trials/accuracy/{dataset}/{side}/{method}"

# The trials import their methods by name, which the digest of `call` cannot follow.
ACCURACY_CODE = {
    side: {"methods": function_digest(f"pac_core.experiments.accuracy.{side}:METHODS")}
    for side in ("ours", "peers")
}


use rule run_trial as tune_predictor with:
    input:
        split=rules.split_dataset.output.split,
    output:
        f"{RESULTS}/{ACCURACY_TRIAL}/tuning{{split}}.rows",
    log:
        f"{LOGS}/{ACCURACY_TRIAL}/tuning{{split}}.log",
    params:
        call=lambda wildcards: ACCURACY_CODE[wildcards.side]
        | call("pac_core.experiments.accuracy.trial:tuning"),


use rule run_trial as score_predictor with:
    input:
        split=rules.split_dataset.output.split,
        tuned=branch(
            lambda wildcards: wildcards.side == "peers",
            f"{RESULTS}/{ACCURACY_TRIAL}/tuning1.rows",
            otherwise=[],
        ),
    output:
        f"{RESULTS}/{ACCURACY_TRIAL}/split{{split}}.rows",
    log:
        f"{LOGS}/{ACCURACY_TRIAL}/split{{split}}.log",
    params:
        call=lambda wildcards: ACCURACY_CODE[wildcards.side]
        | call("pac_core.experiments.accuracy.trial:trial"),
        files=lambda wildcards, input: {"tuned": input.tuned or None},


use rule summarise as summarise_accuracy with:
    input:
        [
            rules.score_predictor.output[0].format(
                dataset=dataset, side=side, method=method, split=split
            )
            for dataset in filter(is_obtainable, ACCURACY["datasets"])
            for side in ("ours", "peers")
            for method in ACCURACY[side]
            if side == "ours"
            or method in ACCURACY["fewer_peers"].get(dataset, [method])
            for split in SPLITS[: ACCURACY["fewer_splits"].get(dataset)]
        ],
    output:
        *table("accuracy", "accuracy", "Rating accuracy", ["csv", "md"]),
        *figure("error_against_time", "error_against_time", "Rating accuracy"),
    log:
        f"{LOGS}/summarise_accuracy.log",
    params:
        call=call(
            "pac_core.experiments.accuracy.summary:summary", delta=config["delta"]
        ),


EXPERIMENTS["accuracy"] = rules.summarise_accuracy.output


rule accuracy:
    input:
        experiment_outputs(["accuracy"]),

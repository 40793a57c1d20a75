ACCURACY = EXPERIMENTS["accuracy"]

# The trials import their methods by name, which the digest of `call` cannot follow.
ACCURACY_CODE = {side: ACCURACY.call(f"{side}:METHODS") for side in ("ours", "peers")}


use rule run_trial as tune_predictor with:
    input:
        split=rules.split_dataset.output.split,
    output:
        ACCURACY.rows("{dataset}/{side}/{method}/tuning{split}"),
    log:
        ACCURACY.log("{dataset}/{side}/{method}/tuning{split}"),
    params:
        call=ACCURACY.call("trial:tuning"),
        methods=lambda wildcards: ACCURACY_CODE[wildcards.side](wildcards),


use rule run_trial as score_predictor with:
    input:
        split=rules.split_dataset.output.split,
        tuned=branch(
            lambda wildcards: wildcards.side == "peers",
            ACCURACY.rows("{dataset}/{side}/{method}/tuning1"),
            otherwise=[],
        ),
    output:
        ACCURACY.rows("{dataset}/{side}/{method}/split{split}"),
    log:
        ACCURACY.log("{dataset}/{side}/{method}/split{split}"),
    params:
        call=ACCURACY.call("trial:trial"),
        methods=lambda wildcards: ACCURACY_CODE[wildcards.side](wildcards),
        files=lambda wildcards, input: {"tuned": input.tuned or None},


use rule run_trial as score_own_predictor with:
    input:
        split=rules.split_dataset.output.split,
    output:
        ACCURACY.rows("{dataset}/own/{method}_{split}"),
    log:
        ACCURACY.log("{dataset}/own/{method}_{split}"),
    params:
        call=own_method(ACCURACY),


use rule summarise as summarise_accuracy with:
    input:
        lambda wildcards: [
            rules.score_predictor.output[0].format(
                dataset=dataset, side=side, method=method, split=split
            )
            for dataset in obtainable(ACCURACY["datasets"])
            for side in ("ours", "peers")
            for method in ACCURACY[side]
            if side != "peers"
            or method in ACCURACY["fewer_peers"].get(dataset, [method])
            for split in SPLITS[: ACCURACY["fewer_splits"].get(dataset)]
        ],
        each_split(
            [rules.score_own_predictor],
            ACCURACY["datasets"],
            ACCURACY["fewer_splits"],
            method=ACCURACY["methods"],
        ),
    output:
        *ACCURACY.table("accuracy"),
        *ACCURACY.figure("error_against_time"),
    log:
        ACCURACY.log("summary"),
    params:
        call=ACCURACY.call("summary:summary", delta=config["delta"]),

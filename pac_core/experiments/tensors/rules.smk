TENSORS = EXPERIMENTS["tensors"]


use rule run_trial as fit_tensor with:
    output:
        TENSORS.rows("{split}"),
    log:
        TENSORS.log("{split}"),
    params:
        call=TENSORS.call("trial:planted", observations=TENSORS["observations"]),


use rule run_trial as fit_given_tensor with:
    input:
        source=dataset_source,
    output:
        TENSORS.rows("{dataset}/{split}"),
    log:
        TENSORS.log("{dataset}/{split}"),
    params:
        call=TENSORS.call("trial:given", observations=TENSORS["observations"]),


use rule summarise as summarise_tensors with:
    input:
        expand(rules.fit_tensor.output, split=SPLITS),
        each_split([rules.fit_given_tensor], TENSORS["datasets"]),
    output:
        *TENSORS.table("tensors"),
        *TENSORS.figure("tensor_recovery", caption="tensors"),
    log:
        TENSORS.log("summary"),
    params:
        call=TENSORS.call("summary:summary", delta=config["delta"]),

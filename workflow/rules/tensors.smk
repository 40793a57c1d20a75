use rule run_trial as fit_tensor with:
    output:
        f"{RESULTS}/trials/tensors/{{split}}.rows",
    log:
        f"{LOGS}/trials/tensors/{{split}}.log",
    params:
        call=call("pac_core.experiments.tensors.trial:trial", **config["tensors"]),


use rule summarise as summarise_tensors with:
    input:
        expand(rules.fit_tensor.output, split=SPLITS),
    output:
        *table("tensors", "tensors", "Tensors", ["csv", "md"]),
        *figure("tensor_recovery", "tensors", "Tensors"),
    log:
        f"{LOGS}/summarise_tensors.log",
    params:
        call=call("pac_core.experiments.tensors.summary:summary", delta=config["delta"]),


EXPERIMENTS["tensors"] = rules.summarise_tensors.output


rule tensors:
    input:
        experiment_outputs(["tensors"]),

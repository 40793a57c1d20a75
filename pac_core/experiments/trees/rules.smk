TREES = EXPERIMENTS["trees"]


use rule run_trial as fit_trees with:
    input:
        split=rules.split_dataset.output.split,
    output:
        TREES.rows("{dataset}/ours_{split}"),
    log:
        TREES.log("{dataset}/ours_{split}"),
    params:
        call=TREES.call("trial:trial"),


use rule run_trial as fit_tree_peers with:
    input:
        split=rules.split_dataset.output.split,
    output:
        TREES.rows("{dataset}/peers_{split}"),
    log:
        TREES.log("{dataset}/peers_{split}"),
    params:
        call=TREES.call("peers:trial"),


use rule run_trial as fit_own_classifier with:
    input:
        split=rules.split_dataset.output.split,
    output:
        TREES.rows("{dataset}/own/{method}_{split}"),
    log:
        TREES.log("{dataset}/own/{method}_{split}"),
    params:
        call=own_method(TREES),


use rule summarise as summarise_trees with:
    input:
        each_split([rules.fit_trees, rules.fit_tree_peers], TREES["datasets"]),
        each_split(
            [rules.fit_own_classifier], TREES["datasets"], method=TREES["methods"]
        ),
    output:
        *TREES.table("trees"),
        *TREES.table("tree_densities"),
        *TREES.figure("tree_methods", caption="trees"),
        *TREES.figure("tree_density_methods", caption="tree_densities"),
        *[
            path
            for dataset in TREES["datasets"]
            for task in ("classes", "density")
            for path in TREES.figure(
                f"tree_of_{task}_{dataset}", caption="fitted_tree"
            )
        ],
    log:
        TREES.log("summary"),
    params:
        call=TREES.call("summary:summary", delta=config["delta"]),

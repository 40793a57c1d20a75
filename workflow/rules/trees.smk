TREE_TABLES = config["trees"]["datasets"]


use rule run_trial as fit_trees with:
    input:
        split=rules.split_dataset.output.split,
    output:
        f"{RESULTS}/trials/trees/{{dataset}}/ours_{{split}}.rows",
    log:
        f"{LOGS}/trials/trees/{{dataset}}/ours_{{split}}.log",
    params:
        call=call("pac_core.experiments.trees.trial:trial"),


use rule run_trial as fit_tree_peers with:
    input:
        split=rules.split_dataset.output.split,
    output:
        f"{RESULTS}/trials/trees/{{dataset}}/peers_{{split}}.rows",
    log:
        f"{LOGS}/trials/trees/{{dataset}}/peers_{{split}}.log",
    params:
        call=call("pac_core.experiments.trees.peers:trial"),


use rule summarise as summarise_trees with:
    input:
        expand(
            [*rules.fit_trees.output, *rules.fit_tree_peers.output],
            dataset=TREE_TABLES,
            split=SPLITS,
        ),
    output:
        *table("trees", "trees", "Trees", ["csv", "md"]),
        *table("tree_densities", "tree_densities", "Trees", ["csv", "md"]),
        *figure("tree_methods", "trees", "Trees"),
        *figure("tree_density_methods", "tree_densities", "Trees"),
        *[
            path
            for dataset in TREE_TABLES
            for task in ("classes", "density")
            for path in figure(f"tree_of_{task}_{dataset}", "fitted_tree", "Trees")
        ],
    log:
        f"{LOGS}/summarise_trees.log",
    params:
        call=call("pac_core.experiments.trees.summary:summary", delta=config["delta"]),


EXPERIMENTS["trees"] = rules.summarise_trees.output


rule trees:
    input:
        experiment_outputs(["trees"]),

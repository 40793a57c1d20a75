use rule run_trial as fit_graph with:
    input:
        source=dataset_source,
    output:
        f"{RESULTS}/trials/graphs/{{dataset}}/{{split}}.rows",
    log:
        f"{LOGS}/trials/graphs/{{dataset}}/{{split}}.log",
    params:
        call=call(
            "pac_core.experiments.graphs.trial:trial", peers=config["graphs"]["peers"]
        ),


use rule summarise as summarise_graphs with:
    input:
        expand(
            rules.fit_graph.output, dataset=config["graphs"]["datasets"], split=SPLITS
        ),
    output:
        *table("graphs", "graphs", "Graphs", ["csv", "md"]),
        *figure("graph_methods", "graphs", "Graphs"),
    log:
        f"{LOGS}/summarise_graphs.log",
    params:
        call=call("pac_core.experiments.graphs.summary:summary", delta=config["delta"]),


EXPERIMENTS["graphs"] = rules.summarise_graphs.output


rule graphs:
    input:
        experiment_outputs(["graphs"]),

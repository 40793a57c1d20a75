GRAPHS = EXPERIMENTS["graphs"]


use rule run_trial as fit_graph with:
    input:
        source=dataset_source,
    output:
        GRAPHS.rows("{dataset}/{split}"),
    log:
        GRAPHS.log("{dataset}/{split}"),
    params:
        call=GRAPHS.call("trial:trial", peers=GRAPHS["peers"]),


use rule summarise as summarise_graphs with:
    input:
        each_split([rules.fit_graph], GRAPHS["datasets"]),
    output:
        *GRAPHS.table("graphs"),
        *GRAPHS.figure("graph_methods", caption="graphs"),
    log:
        GRAPHS.log("summary"),
    params:
        call=GRAPHS.call("summary:summary", delta=config["delta"]),

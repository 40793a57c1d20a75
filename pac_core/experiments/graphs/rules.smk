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


use rule run_trial as fit_own_graph_method with:
    input:
        source=dataset_source,
    output:
        GRAPHS.rows("{dataset}/own/{method}_{split}"),
    log:
        GRAPHS.log("{dataset}/own/{method}_{split}"),
    params:
        call=own_method(GRAPHS),


use rule summarise as summarise_graphs with:
    input:
        each_split([rules.fit_graph], GRAPHS["datasets"]),
        each_split(
            [rules.fit_own_graph_method], GRAPHS["datasets"], method=GRAPHS["methods"]
        ),
    output:
        *GRAPHS.table("graphs"),
        *GRAPHS.figure("graph_methods", caption="graphs"),
    log:
        GRAPHS.log("summary"),
    params:
        call=GRAPHS.call("summary:summary", delta=config["delta"]),

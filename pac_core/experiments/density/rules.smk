DENSITY = EXPERIMENTS["density"]


use rule run_trial as fit_density with:
    input:
        source=dataset_source,
    output:
        DENSITY.rows("{dataset}/ours_{split}"),
    log:
        DENSITY.log("{dataset}/ours_{split}"),
    params:
        call=DENSITY.call("trial:trial", sizes=DENSITY["sizes"], betas=DENSITY["betas"]),


use rule run_trial as cluster_documents with:
    input:
        source=dataset_source,
    output:
        DENSITY.rows("{dataset}/clusters_{split}"),
    log:
        DENSITY.log("{dataset}/clusters_{split}"),
    params:
        call=DENSITY.call("trial:clustering"),


use rule run_trial as fit_density_peers with:
    input:
        source=dataset_source,
    output:
        DENSITY.rows("{dataset}/peers_{split}"),
    log:
        DENSITY.log("{dataset}/peers_{split}"),
    params:
        call=DENSITY.call(
            "peers:trial", peers=DENSITY["peers"], sizes=DENSITY["peer_sizes"]
        ),


use rule run_trial as cluster_documents_by_peers with:
    input:
        source=dataset_source,
    output:
        DENSITY.rows("{dataset}/peer_clusters_{split}"),
    log:
        DENSITY.log("{dataset}/peer_clusters_{split}"),
    params:
        call=DENSITY.call("peers:clustering", peers=DENSITY["peers"]),


use rule run_trial as fit_own_density with:
    input:
        source=dataset_source,
    output:
        DENSITY.rows("{dataset}/own/{method}_{split}"),
    log:
        DENSITY.log("{dataset}/own/{method}_{split}"),
    params:
        call=own_method(DENSITY),


use rule summarise as summarise_density with:
    input:
        each_split(
            [
                rules.fit_density,
                rules.fit_density_peers,
                rules.cluster_documents,
                rules.cluster_documents_by_peers,
            ],
            DENSITY["datasets"],
            DENSITY["fewer_splits"],
        ),
        each_split(
            [rules.fit_own_density],
            DENSITY["datasets"],
            DENSITY["fewer_splits"],
            method=DENSITY["methods"],
        ),
    output:
        *DENSITY.table("density"),
        *DENSITY.table("density_curves", ["csv"]),
        *DENSITY.table("density_clusters"),
        *DENSITY.table("density_words", ["md"]),
        *DENSITY.figure("density_against_size", caption="density_curves"),
        *DENSITY.figure("density_methods", caption="density"),
    log:
        DENSITY.log("summary"),
    params:
        call=DENSITY.call("summary:summary", delta=config["delta"]),

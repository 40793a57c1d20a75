DENSITY = config["density"]


use rule run_trial as fit_density with:
    input:
        source=dataset_source,
    output:
        f"{RESULTS}/trials/density/{{dataset}}/ours_{{split}}.rows",
    log:
        f"{LOGS}/trials/density/{{dataset}}/ours_{{split}}.log",
    params:
        call=call(
            "pac_core.experiments.density.trial:trial",
            sizes=DENSITY["sizes"],
            betas=DENSITY["betas"],
        ),


use rule run_trial as cluster_documents with:
    input:
        source=dataset_source,
    output:
        f"{RESULTS}/trials/density/{{dataset}}/clusters_{{split}}.rows",
    log:
        f"{LOGS}/trials/density/{{dataset}}/clusters_{{split}}.log",
    params:
        call=call("pac_core.experiments.density.trial:clustering"),


use rule run_trial as fit_density_peers with:
    input:
        source=dataset_source,
    output:
        f"{RESULTS}/trials/density/{{dataset}}/peers_{{split}}.rows",
    log:
        f"{LOGS}/trials/density/{{dataset}}/peers_{{split}}.log",
    params:
        call=call(
            "pac_core.experiments.density.peers:trial",
            peers=DENSITY["peers"],
            sizes=DENSITY["peer_sizes"],
        ),


use rule run_trial as cluster_documents_by_peers with:
    input:
        source=dataset_source,
    output:
        f"{RESULTS}/trials/density/{{dataset}}/peer_clusters_{{split}}.rows",
    log:
        f"{LOGS}/trials/density/{{dataset}}/peer_clusters_{{split}}.log",
    params:
        call=call(
            "pac_core.experiments.density.peers:clustering", peers=DENSITY["peers"]
        ),


use rule summarise as summarise_density with:
    input:
        [
            step.output[0].format(dataset=dataset, split=split)
            for dataset in DENSITY["datasets"]
            for step in (
                rules.fit_density,
                rules.fit_density_peers,
                rules.cluster_documents,
                rules.cluster_documents_by_peers,
            )
            for split in SPLITS[: DENSITY["fewer_splits"].get(dataset)]
        ],
    output:
        *table("density", "density", "Counts", ["csv", "md"]),
        *table("density_curves", "density_curves", "Counts"),
        *table("density_clusters", "density_clusters", "Counts", ["csv", "md"]),
        *table("density_words", "density_words", "Counts", ["md"]),
        *figure("density_against_size", "density_curves", "Counts"),
        *figure("density_methods", "density", "Counts"),
    log:
        f"{LOGS}/summarise_density.log",
    params:
        call=call("pac_core.experiments.density.summary:summary", delta=config["delta"]),


EXPERIMENTS["density"] = rules.summarise_density.output


rule density:
    input:
        experiment_outputs(["density"]),

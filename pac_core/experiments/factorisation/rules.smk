FACTORISATION = EXPERIMENTS["factorisation"]
HIDDEN_RESULTS = [
    *FACTORISATION.table("factorisation"),
    *FACTORISATION.figure("factorisation_methods", caption="factorisation"),
]
VIEWER_RESULTS = [
    *FACTORISATION.table("shared_clusterings"),
    *FACTORISATION.figure("new_viewers", caption="shared_clusterings"),
]


use rule run_trial as fit_hidden_entries with:
    input:
        source=dataset_source,
    output:
        FACTORISATION.rows("{dataset}/hidden_{split}"),
    log:
        FACTORISATION.log("{dataset}/hidden_{split}"),
    params:
        call=FACTORISATION.call("trial:hidden_entries"),


use rule run_trial as fit_new_viewers with:
    input:
        source=dataset_source,
    output:
        FACTORISATION.rows("{dataset}/viewers_{split}"),
    log:
        FACTORISATION.log("{dataset}/viewers_{split}"),
    params:
        call=FACTORISATION.call("trial:new_viewers"),


use rule summarise as summarise_factorisation with:
    input:
        each_split([rules.fit_hidden_entries], FACTORISATION["matrix"]),
        each_split([rules.fit_new_viewers], FACTORISATION["ratings"]),
    output:
        *(HIDDEN_RESULTS if FACTORISATION["matrix"] else []),
        *(VIEWER_RESULTS if FACTORISATION["ratings"] else []),
    log:
        FACTORISATION.log("summary"),
    params:
        call=FACTORISATION.call("summary:summary"),

RING = EXPERIMENTS["ring"]


use rule run_trial as fit_ring with:
    output:
        RING.rows("{split}"),
    log:
        RING.log("{split}"),
    params:
        call=RING.call("trial:trial", components=RING["components"]),


use rule summarise as summarise_ring with:
    input:
        expand(rules.fit_ring.output, split=SPLITS),
    output:
        *RING.table("ring", ["csv"]),
        *RING.figure("ring_stability", caption="ring"),
    log:
        RING.log("summary"),
    params:
        call=RING.call("summary:summary"),

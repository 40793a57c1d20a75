VALIDITY = EXPERIMENTS["validity"]


use rule run_trial as count_violations with:
    output:
        VALIDITY.rows("{world}_{split}"),
    log:
        VALIDITY.log("{world}_{split}"),
    params:
        call=VALIDITY.call(
            "trial:trial", samples=VALIDITY["samples"], delta=VALIDITY["delta"]
        ),


use rule summarise as summarise_validity with:
    input:
        expand(rules.count_violations.output, world=VALIDITY["worlds"], split=1),
    output:
        *VALIDITY.table("validity", ["csv"]),
        *VALIDITY.figure("violations", caption="validity"),
    log:
        VALIDITY.log("summary"),
    params:
        call=VALIDITY.call("summary:summary", delta=VALIDITY["delta"]),

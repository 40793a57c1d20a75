RECOMMENDATIONS = EXPERIMENTS["recommendations"]


use rule run_trial as make_lists with:
    input:
        source=dataset_source,
    output:
        RECOMMENDATIONS.rows("{dataset}/{split}"),
    log:
        RECOMMENDATIONS.log("{dataset}/{split}"),
    params:
        call=RECOMMENDATIONS.call(
            "trial:trial",
            peers=RECOMMENDATIONS["peers"],
            n=RECOMMENDATIONS["list_length"],
        ),


use rule summarise as summarise_recommendations with:
    input:
        each_split([rules.make_lists], RECOMMENDATIONS["datasets"], {"ml-1m-pmf": 2}),
    output:
        *RECOMMENDATIONS.table("recommendations"),
        *RECOMMENDATIONS.figure("recommendation_methods", caption="recommendations"),
    log:
        RECOMMENDATIONS.log("summary"),
    params:
        call=RECOMMENDATIONS.call("summary:summary", delta=config["delta"]),

GUARANTEES = EXPERIMENTS["guarantees"]
GUARANTEE_RESULTS = [
    *GUARANTEES.table("guarantees"),
    *GUARANTEES.table("guarantee_curves", ["csv"]),
    *GUARANTEES.figure("guarantees_against_beta", caption="guarantee_curves"),
]


use rule run_trial as fit_guarantees with:
    input:
        split=rules.split_dataset.output.split,
    output:
        GUARANTEES.rows("{dataset}/{size}_split{split}"),
    log:
        GUARANTEES.log("{dataset}/{size}_split{split}"),
    params:
        call=GUARANTEES.call(
            "trial:trial", betas=GUARANTEES["betas"], loss=GUARANTEES["loss"]
        ),


use rule summarise as summarise_guarantees with:
    input:
        expand(
            rules.fit_guarantees.output,
            dataset=(
                [RATINGS, SHUFFLED_MOVIELENS] if RATINGS == MOVIELENS else [RATINGS]
            ),
            size=GUARANTEES["sizes"],
            split=SPLITS,
        ),
    output:
        *(GUARANTEE_RESULTS if RATINGS else []),
    log:
        GUARANTEES.log("summary"),
    params:
        call=GUARANTEES.call(
            "summary:summary", delta=config["delta"], loss=GUARANTEES["loss"]
        ),

DIAGRAMS = EXPERIMENTS["diagrams"]


use rule summarise as summarise_diagrams with:
    output:
        *[path for name in DIAGRAMS.captions for path in DIAGRAMS.figure(name)],
    log:
        DIAGRAMS.log("summary"),
    params:
        call=DIAGRAMS.call("plots:figures"),

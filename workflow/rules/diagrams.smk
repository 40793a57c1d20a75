use rule summarise as draw_diagrams with:
    output:
        *[
            path
            for number in ("2_1", "2_2", "4_1", "4_2", "5_1", "5_2", "5_3", "8_1")
            for path in figure(f"figure_{number}", f"figure_{number}", "Diagrams")
        ],
    log:
        f"{LOGS}/draw_diagrams.log",
    params:
        call=call("pac_core.experiments.diagrams.plots:figures"),


EXPERIMENTS["diagrams"] = rules.draw_diagrams.output


rule diagrams:
    input:
        experiment_outputs(["diagrams"]),

for experiment in EXPERIMENTS.values():

    include: str(experiment.folder / RULES)

    OUTPUTS[experiment.name] = results_of(experiment)


for name in OUTPUTS:

    rule:
        name:
            name
        input:
            experiment_outputs([name]),

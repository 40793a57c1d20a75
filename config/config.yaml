# The thesis's experiments, and the defaults. config/README.md explains every key.
name: thesis
experiments: [chapter7]
experiment_folders: [experiments]
demo: false
delta: 0.05
splits: 5

ratings: ml-100k
tables: [cmc, mushroom, letter, nursery]
datasets: {}
mirrors: {}

sweep:
  loss: absolute
  sizes: [13x6, 50x50, 283x283]
  betas: [0.00390625, 0.0078125, 0.015625, 0.03125, 0.0625, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16]
  seeds: 10
  betas_per_job: 4
  seeds_per_job: 10
  splits_per_job: 5
  validation_seeds: 3
  mdl_sizes: [13x6]

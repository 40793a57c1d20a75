# Small generated data for every experiment, with no download.
name: demo
demo: true
splits: 2

ratings: generated-ratings
tables: [generated-small, generated-large]

sweep:
  betas: [0.03125, 0.25, 1, 4]
  seeds: 2
  validation_seeds: 1

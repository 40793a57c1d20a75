# The thesis's experiments, and the default of every key. config/README.md explains them.
name: thesis
experiments: [chapter7]
delta: 0.05
splits: 5

ratings: ml-100k
tables: [cmc, mushroom, letter, nursery]
datasets: {}

sweep:
  loss: absolute
  sizes: [13x6, 50x50, 283x283]
  betas: [0.00390625, 0.0078125, 0.015625, 0.03125, 0.0625, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16]
  seeds: 10
  seeds_per_job: 10
  splits_per_job: 5
  validation_seeds: 3
  mdl_sizes: [13x6]

guarantees:
  sizes: [13x6, 50x50, 283x283]
  betas: [0.0625, 0.125, 0.25, 0.5, 1, 2]
  loss: absolute

validity:
  worlds:
    - planted-blocks
    - pure-noise
    - heavy-tailed-ids
    - tiny-sample
    - many-unseen
    - three-way
    - learnt-by-heart
    - few-flips-each
    - many-cells
    - independent-events
    - contrary-posterior
    - coin-flips
    - normal-targets
    - visits
    - documents
    - rows-twice
    - joined-rows
    - overlapping-exports
    - attributes-of-the-sample
    - half-mirrored
    - noisily-mirrored
    - counts-times-100
    - bursts
    - lognormal-targets
    - rare-clicks
    - long-tailed-categories
    - unobserved-edges
    - drift
    - honest-repeats
  samples: 20
  delta: 0.05

ring:
  components: [2, 4, 8, 16, 32]

density:
  datasets: [classic3, cstr, ng20]
  fewer_splits: {ng20: 1}
  sizes: [2, 4, 16, 64, 256]
  betas: [0.0625, 1]
  peers: [independence, KL-NMF, SpectralCoclustering, sib-clustering]
  peer_sizes: [16, 32, 64, 128]

graphs:
  datasets: [planetlab, email-eu-core]
  peers: [spectral clustering, Louvain, low-rank factorisation]

trees:
  datasets: [splice, mushroom, nursery]

tensors:
  observations: [250, 500, 1000, 2000, 4000, 16000]

factorisation:
  matrix: yeast
  ratings: ml-100k

accuracy:
  datasets: [ml-100k, ml-latest-small, ml-1m-pmf]
  fewer_splits: {ml-100k: 5, ml-1m-pmf: 2}
  ours: [ensemble, quick_ensemble, regressor, constant]
  peers: [coclustering, svd, svdpp, knn, mmsbm, myfm, myfm_implicit]
  fewer_peers: {ml-latest-small: [svd], ml-1m-pmf: [svd]}

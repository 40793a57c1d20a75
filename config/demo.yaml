# Small generated data for every experiment, with no download.
name: demo
splits: 2

ratings: generated-ratings
tables: [generated-small, generated-large]

sweep:
  betas: [0.03125, 0.25, 1, 4]
  seeds: 2
  validation_seeds: 1

guarantees:
  sizes: [13x6]
  betas: [0.125, 1]

validity:
  worlds: [learnt-by-heart]
  samples: 3

ring:
  components: [2, 4, 8]

density:
  datasets: [generated-words]
  sizes: [2, 4, 16]
  betas: [1]
  peers: [independence, KL-NMF, SpectralCoclustering]
  peer_sizes: [3]

graphs:
  datasets: [generated-latencies, generated-graph]
  peers: [spectral clustering, low-rank factorisation]

trees:
  datasets: [generated-small]

tensors:
  observations: [250, 1000, 4000]

factorisation:
  matrix: generated-matrix
  ratings: generated-ratings

accuracy:
  datasets: [generated-ratings]
  ours: [ensemble, constant]
  peers: []

title: Counts

settings:
  datasets:
    description: The matrices of counts.
    kind: counts
    minItems: 1
    default: [classic3, cstr, ng20]
    demo: [generated-words]
  fewer_splits:
    description: For a large data set, a smaller number of splits.
    $ref: "#/$defs/count_by_name"
    default: {ng20: 1}
  sizes:
    description: Our grid's numbers of clusters on each axis.
    $ref: "#/$defs/counts"
    default: [2, 4, 16, 64, 256]
    demo: [2, 4, 16]
  betas:
    description: Our grid's betas; an infinite one is always added.
    $ref: "#/$defs/betas"
    default: [0.0625, 1]
    demo: [1]
  peers:
    description: The peers.
    default: &peers [independence, KL-NMF, SpectralCoclustering, sib-clustering]
    $ref: "#/$defs/list"
    items: {enum: *peers}
    demo: [independence, KL-NMF, SpectralCoclustering]
  peer_sizes:
    description: The sizes among which validation chooses for the peers.
    $ref: "#/$defs/counts"
    default: [4, 8, 16, 32, 64, 128, 256]
    demo: [3]
  methods:
    description: Your own clusterings or factorisations, by name.
    $ref: "#/$defs/methods"
    default: {}

captions:
  density: >-
    Log loss in nats on the 20% of tokens held out, our certificate, and processor seconds on one
    thread. Our time includes choosing size and beta; a peer's is its last fit alone, after tuning.
  density_curves: >-
    One restart of Algorithm 6.2 at each size and beta. The held-out loss is with smoothing chosen
    by validation; each bound is for the same clusters under the smoothing that it prescribes.
  density_clusters: >-
    Agreement (NMI) of document clusters with the known classes, with as many clusters as classes,
    over seeds.
  density_words: >-
    The words that most distinguish each document cluster, and the commonest words of each word
    cluster.

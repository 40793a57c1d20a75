title: Graphs

settings:
  datasets:
    description: The graphs.
    kind: graph
    minItems: 1
    default: [planetlab, email-eu-core]
    demo: [generated-latencies, generated-graph]
  peers:
    description: The peers.
    default: &peers [spectral clustering, Louvain, low-rank factorisation]
    $ref: "#/$defs/list"
    items: {enum: *peers}
    demo: [spectral clustering, low-rank factorisation]
  methods:
    description: Your own clusterings, or regressors on pairs, by name.
    $ref: "#/$defs/methods"
    default: {}

captions:
  graphs: >-
    Prediction of held-out pairs, and agreement of the clusters with known groups. Peers are tuned
    on a tenth of the training pairs, and the clusterings among them predict block means.

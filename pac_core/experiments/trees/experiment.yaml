title: Trees

settings:
  datasets:
    description: The tables.
    kind: table
    minItems: 1
    default: [splice, mushroom, nursery]
    demo: [generated-small]
  methods:
    description: Your own classifiers, by name.
    $ref: "#/$defs/methods"
    default: {}

captions:
  trees: >-
    Trees of clusterings as classifiers, beside peers tuned on the training rows: means over splits,
    with standard deviations. ``bound`` is a certificate. ``bound_5_7`` is (5.7) as printed, which
    does not pay for the search for a shape.
  tree_densities: >-
    The joint density of the features and the class, in nats for each test row, with standard
    deviations over splits. Lower is better.
  fitted_tree: >-
    The tree fitted to the first split. Each edge shows the mutual information, on the training
    rows, between a node's input and its cluster.

title: Guarantees

settings:
  worlds:
    description: The generated distributions.
    default: &worlds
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
      - new-users
      - missing-links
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
    $ref: "#/$defs/names"
    minItems: 1
    items: {enum: *worlds}
    demo: [learnt-by-heart]
  samples:
    description: >-
      The samples drawn from each. Some draw 10 to 50 times as many, and catching a broken bound
      takes at least 3.
    $ref: "#/$defs/count"
    default: 20
    demo: 3
  delta:
    description: The delta that is tested.
    $ref: "#/properties/delta"
    default: 0.05

captions:
  validity: >-
    How often each certificate failed in generated worlds, whose risks are known exactly. A real
    certificate should fail on at most a share delta of samples. Each twin is broken on purpose, and
    is caught if it fails more often. A sampled rate counts as above delta when a one-sided binomial
    test gives p below 0.001; an exact rate is compared as it is.

title: Ring of Gaussians

settings:
  components:
    description: The numbers of Gaussians.
    $ref: "#/$defs/counts"
    default: [2, 4, 8, 16, 32]
    demo: [2, 4, 8]

captions:
  ring: >-
    Mixtures of Gaussians on generated points around a circle, k Gaussians on 100 + 25 k^2 points.
    Two independent fits keep disagreeing while their log loss approaches the true density's.

title: Recommendations

settings:
  datasets:
    description: Who picked what. Those with ratings are also scored on liked items.
    kind: clicks
    minItems: 1
    default: [ml-100k-shuffled, ml-latest-small, ml-1m-pmf, lastfm]
    demo: [generated-clicks]
  peers:
    description: The peers. ALS needs the `peers` extra.
    default: &peers [EASE, ALS]
    $ref: "#/$defs/list"
    items: {enum: *peers}
    demo: [EASE]
  list_length:
    description: The items in a list.
    $ref: "#/$defs/count"
    default: 10

captions:
  recommendations: >-
    Lists of items that a user lacks in training. "Picked" wants every test pair, "liked" those
    with a rating in the better half, and "latest" each user's latest fifth. Peers are tuned for each
    on a fifth of the training pairs, and their time includes that.

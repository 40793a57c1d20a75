title: Tensors

settings:
  observations:
    description: The sample sizes. A data set is also fitted on all its training rows.
    $ref: "#/$defs/counts"
    default: [250, 500, 1000, 2000, 4000, 16000]
    demo: [250, 1000, 4000]
  datasets:
    description: Tensors to fit beside the planted one.
    kind: tensor
    default: []

captions:
  tensors: >-
    A generated 60 x 50 x 40 tensor with 4 x 3 x 2 planted clusters: how well they are recovered,
    how often their numbers are right, the test error and its bound.

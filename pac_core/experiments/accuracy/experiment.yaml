title: Rating accuracy

settings:
  datasets:
    description: The rating sets. `ml-1m-pmf` is left out unless you have a copy.
    kind: ratings
    minItems: 1
    default: [ml-100k, ml-latest-small, ml-1m-pmf]
    demo: [generated-ratings]
  fewer_splits:
    description: For a large data set, a smaller number of splits.
    $ref: "#/$defs/count_by_name"
    default: {ml-100k: 5, ml-1m-pmf: 2}
  ours:
    description: Our models, and the constant.
    default: &ours [ensemble, quick_ensemble, regressor, constant]
    $ref: "#/$defs/list"
    minItems: 1
    items: {enum: *ours}
    demo: [ensemble, constant]
  peers:
    description: The peers.
    default: &peers [coclustering, svd, svdpp, knn, mmsbm, myfm, myfm_implicit]
    $ref: "#/$defs/list"
    items: {enum: *peers}
    demo: []
  fewer_peers:
    description: For a large data set, the only peers to run.
    type: object
    additionalProperties: {$ref: "#/$defs/list", items: {enum: *peers}}
    default: {ml-latest-small: [svd], ml-1m-pmf: [svd]}
  methods:
    description: Your own regressors or classifiers, by name.
    $ref: "#/$defs/methods"
    default: {}

captions:
  accuracy: >-
    Rating predictors under one protocol: the test error of the median (``mae``) and of the mean
    (``rmse``), the hold-out bound on the former, processor seconds to fit, and the job's peak
    memory with its libraries. Means over splits, with standard deviations in the columns ending in
    ``_sd``.
  error_against_time: >-
    Each rating predictor's test error against its time to fit; lower left is better. Bars are one
    standard deviation over splits.

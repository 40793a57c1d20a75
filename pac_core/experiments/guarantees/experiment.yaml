title: Guarantees

settings:
  sizes:
    description: The complete model's starting sizes, on the data set under `ratings`.
    $ref: "#/$defs/sizes"
    minItems: 1
    default: [13x6, 50x50, 283x283]
    demo: [13x6]
  betas:
    description: The grid of beta.
    $ref: "#/$defs/betas"
    default: [0.0625, 0.125, 0.25, 0.5, 1, 2]
    demo: [0.125, 1]
  loss:
    description: The loss that is fitted and bounded.
    enum: [absolute, quadratic]
    default: absolute

captions:
  guarantees: >-
    The complete model with beta chosen on training data: its certificate, the test loss of its
    prediction (the median under a hold-out, else the mean) and of its Gibbs predictor (7.1), and
    the clusters it kept (m1, m2). Means and standard deviations over splits.
  guarantee_curves: >-
    Every bound, and the test loss, for the complete model at each beta. The learned prior sets a
    fifth of the training set aside, and the hold-out its default share; that bound is on the
    median, whose test loss is not drawn. Means and standard deviations over splits.

$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's settings. Defaults are in config/config.yaml.
type: object
additionalProperties: false
$defs:
  name: {type: string, pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$"}
  count: {type: integer, minimum: 1}
  sizes:
    type: array
    uniqueItems: true
    items: {type: string, pattern: "^[1-9][0-9]*x[1-9][0-9]*$"}
  betas:
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: number, exclusiveMinimum: 0, maximum: 1.0e+12}
  counts: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/count"}}
  names: {type: array, minItems: 1, uniqueItems: true, items: {$ref: "#/$defs/name"}}
  column: {type: [string, integer]}
properties:
  name:
    $ref: "#/$defs/name"
    not: {const: reference}
  experiments:
    type: array
    minItems: 1
    uniqueItems: true
    items: {$ref: "#/$defs/name"}
  delta: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  splits: {$ref: "#/$defs/count"}
  ratings:
    anyOf: [{$ref: "#/$defs/name"}, {type: "null"}]
  tables:
    type: array
    uniqueItems: true
    items: {$ref: "#/$defs/name"}
  datasets:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [path, target]
      properties:
        path: {type: string}
        target: {$ref: "#/$defs/column"}
        columns: {type: array, minItems: 1, items: {$ref: "#/$defs/column"}}
        header: {type: boolean}
        case: {enum: [keep, ignore]}
        sheet: {type: string}
        decimal: {enum: [".", ","]}
        quotes: {enum: [double, backslash, none]}
        dates: {enum: [day-first, month-first]}
        text: {type: array, items: {$ref: "#/$defs/column"}}
  sweep:
    type: object
    additionalProperties: false
    properties:
      loss: {enum: [absolute, quadratic, zero_one]}
      sizes: {$ref: "#/$defs/sizes", minItems: 1}
      betas: {$ref: "#/$defs/betas"}
      seeds: {$ref: "#/$defs/count"}
      seeds_per_job: {$ref: "#/$defs/count"}
      splits_per_job: {$ref: "#/$defs/count"}
      validation_seeds: {type: integer, minimum: 0}
      mdl_sizes: {$ref: "#/$defs/sizes"}
  guarantees:
    type: object
    additionalProperties: false
    properties:
      sizes: {$ref: "#/$defs/sizes", minItems: 1}
      betas: {$ref: "#/$defs/betas"}
      loss: {enum: [absolute, quadratic]}
  validity:
    type: object
    additionalProperties: false
    properties:
      worlds:
        $ref: "#/$defs/names"
        items:
          enum: [planted-blocks, pure-noise, heavy-tailed-ids, tiny-sample, many-unseen, three-way,
            learnt-by-heart, few-flips-each, many-cells, independent-events, contrary-posterior,
            coin-flips, normal-targets, visits, documents, rows-twice, joined-rows,
            overlapping-exports, attributes-of-the-sample, half-mirrored, noisily-mirrored,
            counts-times-100, bursts, lognormal-targets, rare-clicks, long-tailed-categories,
            unobserved-edges, drift, honest-repeats]
      samples: {$ref: "#/$defs/count"}
      delta: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  ring:
    type: object
    additionalProperties: false
    properties:
      components: {$ref: "#/$defs/counts"}
  density:
    type: object
    additionalProperties: false
    properties:
      datasets: {$ref: "#/$defs/names"}
      fewer_splits: {type: object, additionalProperties: {$ref: "#/$defs/count"}}
      sizes: {$ref: "#/$defs/counts"}
      betas: {$ref: "#/$defs/betas"}
      peers:
        type: array
        uniqueItems: true
        items: {enum: [independence, KL-NMF, SpectralCoclustering, sib-clustering]}
      peer_sizes: {$ref: "#/$defs/counts"}
  graphs:
    type: object
    additionalProperties: false
    properties:
      datasets: {$ref: "#/$defs/names"}
      peers:
        type: array
        uniqueItems: true
        items: {enum: [spectral clustering, Louvain, low-rank factorisation]}
  trees:
    type: object
    additionalProperties: false
    properties:
      datasets: {$ref: "#/$defs/names"}
  tensors:
    type: object
    additionalProperties: false
    properties:
      observations: {$ref: "#/$defs/counts"}
  factorisation:
    type: object
    additionalProperties: false
    properties:
      matrix: {$ref: "#/$defs/name"}
      ratings: {enum: [ml-100k, generated-ratings]}
  accuracy:
    type: object
    additionalProperties: false
    properties:
      datasets: {$ref: "#/$defs/names"}
      fewer_splits: {type: object, additionalProperties: {$ref: "#/$defs/count"}}
      ours:
        $ref: "#/$defs/names"
        items: {enum: [ensemble, quick_ensemble, regressor, constant]}
      peers:
        type: array
        uniqueItems: true
        items: {enum: [coclustering, svd, svdpp, knn, mmsbm, myfm, myfm_implicit]}
      fewer_peers:
        type: object
        additionalProperties: {$ref: "#/properties/accuracy/properties/peers"}
  pathvars:
    type: object
    additionalProperties: {type: string}

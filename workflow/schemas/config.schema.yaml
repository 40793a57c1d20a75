$schema: https://json-schema.org/draft/2020-12/schema
description: The workflow's settings. Defaults are in config/config.yaml. Each experiment adds its own section.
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
  count_by_name: {type: object, additionalProperties: {$ref: "#/$defs/count"}}
  list: {type: array, uniqueItems: true}
  names: {$ref: "#/$defs/list", items: {$ref: "#/$defs/name"}}
  name_or_null: {anyOf: [{$ref: "#/$defs/name"}, {type: "null"}]}
  column: {type: [string, integer]}
  methods:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [estimator]
      properties:
        estimator: {type: string, pattern: '^\w+(\.\w+)*[.:]\w+$'}
        title: {type: string}
        settings: {type: object}
        grid: {type: object, additionalProperties: {type: array, minItems: 1}}
        encoding: {enum: [codes, one-hot]}
properties:
  name:
    $ref: "#/$defs/name"
    not: {const: reference}
  experiments: {$ref: "#/$defs/names", minItems: 1}
  experiment_folders: {$ref: "#/$defs/list", items: {type: string}}
  demo: {type: boolean}
  delta: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
  splits: {$ref: "#/$defs/count"}
  ratings: {$ref: "#/$defs/name_or_null"}
  tables: {$ref: "#/$defs/names"}
  datasets:
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties:
      type: object
      additionalProperties: false
      required: [path]
      properties:
        path: {type: string}
        kind: {enum: [ratings, table, tensor, clicks, counts, graph, matrix]}
        target: {$ref: "#/$defs/column"}
        columns: {type: array, minItems: 1, items: {$ref: "#/$defs/column"}}
        groups: {$ref: "#/$defs/column"}
        time: {$ref: "#/$defs/column"}
        split: {enum: [random, groups, time]}
        known_groups:
          type: object
          additionalProperties: false
          minProperties: 1
          properties:
            path: {type: string}
            column: {$ref: "#/$defs/column"}
        attributes:
          type: object
          additionalProperties: false
          minProperties: 1
          properties:
            user: {type: string}
            item: {type: string}
        matrix: {type: boolean}
        row_names: {type: boolean}
        absent: {enum: [zero, missing]}
        header: {type: boolean}
        case: {enum: [keep, ignore]}
        sheet: {type: string}
        decimal: {enum: [".", ","]}
        quotes: {enum: [double, backslash, none]}
        dates: {enum: [day-first, month-first]}
        text: {type: array, items: {$ref: "#/$defs/column"}}
  mirrors:
    type: object
    additionalProperties: {$ref: "#/$defs/list", items: {type: string, pattern: "^https?://"}}
  sweep:
    type: object
    additionalProperties: false
    properties:
      loss: {enum: [absolute, quadratic, zero_one]}
      sizes: {$ref: "#/$defs/sizes", minItems: 1}
      betas: {$ref: "#/$defs/betas"}
      seeds: {$ref: "#/$defs/count"}
      betas_per_job: {$ref: "#/$defs/count", maximum: 8}
      seeds_per_job: {$ref: "#/$defs/count"}
      splits_per_job: {$ref: "#/$defs/count"}
      validation_seeds: {type: integer, minimum: 0}
      mdl_sizes: {$ref: "#/$defs/sizes"}
  pathvars:
    type: object
    additionalProperties: {type: string}

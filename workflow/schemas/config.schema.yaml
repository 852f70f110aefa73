$schema: https://json-schema.org/draft/2020-12/schema
description: holodepth's config. Lengths, measures and methods are checked further by the package.
type: object
additionalProperties: false

$defs:
  length: { type: [string, number] } # a bare number gets a message about its unit
  count: { type: integer, minimum: 1 }
  file: { type: [string, "null"], minLength: 1 }
  folder: { type: string, pattern: "^[^{}]+$" }
  fit:
    type: object
    additionalProperties: false
    required: [preset]
    properties:
      preset: { enum: [paper, fast] }
      maps:
        oneOf:
          - enum: [extremes, auto-switch]
          - { type: array, minItems: 1, items: { type: string } }
      loss: { enum: [absolute, squared] }
      regulariser: { enum: [sobel, total-variation, none] }
      regulariser_weight: { type: number, minimum: 0 }
      steps: { $ref: "#/$defs/count" }
      rate: { type: number, exclusiveMinimum: 0 }
      decay: { type: number, exclusiveMinimum: 0, maximum: 1 }
      decay_every: { $ref: "#/$defs/count" }
      maps_per_step: { $ref: "#/$defs/count" }
      levels: { type: integer, minimum: 1, maximum: 8 }
      channels: { type: integer, minimum: 1, maximum: 1024 }
      noise_channels: { type: integer, minimum: 1, maximum: 1024 }
      reduction: { $ref: "#/$defs/count" }
      leeway: { type: [integer, "null"], minimum: 0 }
      seed: { type: integer, minimum: 0 }

properties:
  samples: { $ref: "#/$defs/file" }
  scenes:
    type: object
    additionalProperties: false
    properties:
      categories:
        type: array
        minItems: 1
        uniqueItems: true
        items: { enum: [Piano, Table, Woods, Cars, Dices] }
      views: { type: integer, minimum: 1, maximum: 100 }
      size: { type: integer, minimum: 32, maximum: 8192 }
      z_min: { $ref: "#/$defs/length" }
      z_max: { $ref: "#/$defs/length" }
      layers: { type: integer, minimum: 2, maximum: 16384 }
      seed: { type: integer, minimum: 0 }
  optics:
    type: object
    additionalProperties: false
    properties:
      wavelength: { $ref: "#/$defs/length" }
      pitch: { $ref: "#/$defs/length" }
      medium_index: { type: number, minimum: 0.5, maximum: 5 }
  volume:
    type: object
    additionalProperties: false
    properties:
      planes: { type: integer, minimum: 2, maximum: 16384 }
      padding: { enum: [auto, true, false] }
      keep: { type: boolean }
      budget_gb: { type: number, exclusiveMinimum: 0 }
  focus:
    type: object
    additionalProperties: false
    properties:
      measures: { type: array, minItems: 1, uniqueItems: true, items: { type: string } }
      patches: { type: array, minItems: 1, uniqueItems: true, items: { type: integer } }
      measures_from: { $ref: "#/$defs/file" }
  methods: { type: array, uniqueItems: true, items: { type: string } }
  dip:
    type: object
    propertyNames: { pattern: "^dip[A-Za-z0-9_-]*$" }
    additionalProperties: { $ref: "#/$defs/fit" }
  claims:
    type: object
    additionalProperties: false
    properties:
      views: { $ref: "#/$defs/count" }
      network: { $ref: "#/$defs/fit" }
  learned:
    type: object
    additionalProperties: false
    properties:
      weights: { $ref: "#/$defs/file" }
  training:
    type: object
    additionalProperties: false
    properties:
      shard_size: { $ref: "#/$defs/count" }
      scorer_shards: { $ref: "#/$defs/count" }
      scorer_steps: { $ref: "#/$defs/count" }
      hard_steps: { $ref: "#/$defs/count" }
      spotter_lessons: { $ref: "#/$defs/count" }
      spotter_steps: { $ref: "#/$defs/count" }
      final_steps: { $ref: "#/$defs/count" }
      second_look_shards: { $ref: "#/$defs/count" }
      second_look_steps: { $ref: "#/$defs/count" }
      broad_steps: { $ref: "#/$defs/count" }
      blurred_look_shards: { $ref: "#/$defs/count" }
      blurred_look_steps: { $ref: "#/$defs/count" }
      blurred_final_steps: { $ref: "#/$defs/count" }
      refiner_shards: { $ref: "#/$defs/count" }
      refiner_steps: { $ref: "#/$defs/count" }
      filler_lessons: { $ref: "#/$defs/count" }
      filler_steps: { $ref: "#/$defs/count" }
      sparse_scorer_steps: { $ref: "#/$defs/count" }
      sparse_lessons: { $ref: "#/$defs/count" }
      sparse_refiner_steps: { $ref: "#/$defs/count" }
  output:
    type: object
    additionalProperties: false
    properties:
      results: { $ref: "#/$defs/folder" }
      work: { $ref: "#/$defs/folder" }
      formats: { type: array, uniqueItems: true, items: { enum: [npz, tif, ply, png] } }
      table_patch: { type: integer }
  jobs:
    type: object
    additionalProperties: false
    properties:
      fan_out: { enum: [hologram, measure, patch] }
      threads: { $ref: "#/$defs/count" }
      device: { enum: [auto, cpu] }

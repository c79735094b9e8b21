$schema: https://json-schema.org/draft/2020-12/schema
description: Nigra's settings. Defaults and advice are in config/config.yaml.
type: object
additionalProperties: false
properties:
  seed: {description: The random seed, type: integer, minimum: 0}
  data:
    type: object
    additionalProperties: false
    properties:
      ppmi: {description: A PPMI directory or zip, type: [string, "null"], minLength: 1}
      pdbp: {description: A PDBP directory or zip, type: [string, "null"], minLength: 1}
      participants: {description: A custom cohort's participants, type: [string, "null"], minLength: 1}
      scores: {description: Their visits, type: [string, "null"], minLength: 1}
      dictionary: {description: A REDCap data dictionary or a BIDS sidecar, type: [string, "null"], minLength: 1}
      images: {description: DICOM or BIDS, type: [string, "null"], minLength: 1}
      atlases: {description: A directory of atlases, type: [string, "null"], minLength: 1}
      columns:
        description: The headers of the user's tables, by Nigra's name
        type: object
        additionalProperties: {type: [string, array], minLength: 1, items: &header {type: string, minLength: 1}}
      codes:
        description: The meaning of coded values, by column
        type: object
        additionalProperties: {type: object, additionalProperties: {type: [string, number, "null"]}}
      missing_codes:
        description: Missing-value codes; a list, or by column
        type: [array, object]
        items: &code {type: [string, number]}
        additionalProperties: {type: array, items: *code}
      valid_values:
        description: Real values that look like missing codes; a list, or by column
        type: [array, object]
        items: *code
        additionalProperties: {type: array, items: *code}
      ignored_columns: {description: Columns not to read, type: array, items: *header}
      feature_columns: {description: Measurements named like metadata, type: array, items: *header}
  cohort: {description: "de_novo, all, or a table of participants", type: string, minLength: 1}
  predict:
    type: object
    additionalProperties: false
    properties:
      models: {description: An earlier run's models, type: [string, "null"], minLength: 1}
  progression:
    type: object
    additionalProperties: false
    properties:
      visits: {description: A custom cohort's responses, type: [string, "null"], minLength: 1}
      items:
        description: The items or totals to train on
        type: [array, "null"]
        items: {type: string, minLength: 1}
        minItems: 3
        uniqueItems: true
      anchors:
        description: The items that name the axes
        type: object
        additionalProperties: false
        properties:
          motor: {type: string, minLength: 1}
          cognitive: {type: string, minLength: 1}
      months:
        description: The months of the matrix
        type: [array, "null"]
        minItems: 2
        maxItems: 25
        items: {type: number, minimum: 0, maximum: 1200}
      stack: {description: Also run the paper's stacked classifier, type: boolean}
  fusion:
    type: object
    additionalProperties: false
    properties:
      views:
        description: Tables of participants by features, by name
        type: object
        propertyNames: {type: string, minLength: 1}
        additionalProperties: {type: string, minLength: 1}
      mri_views: {description: Views to harmonize across sites, type: array, items: {type: string}}
      cohort_views:
        description: The PPMI views to use
        type: [array, "null"]
        items: {enum: [clinical, dat, assays, cortical_thickness, subcortical_volume]}
      from_scans: {description: Take the MRI views from morphometry, type: boolean}
      groups: {description: The groups to cluster, type: array, minItems: 1, items: {type: string}}
      k:
        description: Numbers of neighbours
        type: object
        additionalProperties: false
        properties:
          min: {type: integer, minimum: 2}
          max: {type: integer, minimum: 2}
          count: &count {type: integer, minimum: 1, maximum: 1000}
      mu:
        description: Kernel widths
        type: object
        additionalProperties: false
        properties:
          # Below 0.25 the weakest affinities fall out of single precision.
          min: &width {type: number, minimum: 0.25, maximum: 1000}
          max: *width
          count: *count
      grid_search: {description: How the grid is searched, enum: [auto, full, progressive]}
      clusters:
        description: Cluster counts at each grid point
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 2, maximum: 10}
      update: {description: The fusion rule, enum: [additive, normalised]}
      distance: {description: The distance within a view, enum: [sqeuclidean, cityblock, cosine]}
      drop_outliers: {description: Exclude outliers, type: boolean}
      partial_views: {description: Keep participants who lack a view, type: boolean}
      comparisons: {description: Run the paper's comparisons, type: boolean}
      scales:
        description: Views at other resolutions
        type: object
        propertyNames: {type: string, minLength: 1}
        additionalProperties: {type: array, items: {type: string, minLength: 1}}
      markers: {description: Measures that are not fused, type: [string, "null"], minLength: 1}
      batches: {description: The number of grid jobs, type: integer, minimum: 1, maximum: 1000}
  images:
    type: object
    additionalProperties: false
    properties:
      override:
        type: object
        propertyNames: {type: string, minLength: 1}
        additionalProperties: {enum: [t1, dat, skip]}
      participant_from: {enum: [header, folder]}
      assumed_axes: {type: [string, "null"], pattern: "^(?=.*[LR])(?=.*[AP])(?=.*[SI]).{3}$"}
      max_gap_days: {type: integer, minimum: 0}
  morphometry:
    type: object
    additionalProperties: false
    properties:
      voxel_mm: {type: number, minimum: 0.7, maximum: 4}
      thickness: {enum: [projection, direct]}
      nuclei: {enum: [deterministic, probabilistic]}
      volumes: {enum: [refined, whole_brain]}
      ratings: {type: [string, "null"], minLength: 1}
      labelled_heads: {type: [string, "null"], minLength: 1}
  datscan:
    type: object
    additionalProperties: false
    properties:
      model: {enum: [auto, paper, striatum]}
      dimensions: {type: array, minItems: 1, uniqueItems: true, items: {type: integer, minimum: 2, maximum: 128}}
      epochs: {type: [integer, "null"], minimum: 1}
      beta: {type: [number, "null"], minimum: 0}
      gpus: {enum: [0, 1]}
      outcomes: {type: array, minItems: 1, uniqueItems: true, items: {type: string, pattern: "^[a-z0-9_]+$"}}
      flip: {type: array, uniqueItems: true, items: {enum: [left_right, front_back, up_down]}}
      batches: {type: integer, minimum: 1, maximum: 1000}
  lipids:
    type: object
    additionalProperties: false
    properties:
      table: &optional_text {type: [string, "null"], minLength: 1}
      samples: *optional_text
      classes: *optional_text
      quantity: *optional_text
      sample_column: *optional_text
      participant_column: *optional_text
      outcomes: {type: array, minItems: 1, uniqueItems: true, items: {type: string, minLength: 1}}
      covariates: &columns {type: array, uniqueItems: true, items: {type: string, minLength: 1}}
      classes_only: *columns
      split_dihydro: {type: boolean}
      transform: {enum: [raw, log, percent]}
      elimination: {enum: [best, first]}
      splits: {type: integer, minimum: 5, maximum: 10000}
      batches: {type: integer, minimum: 1, maximum: 1000}
  prognosis:
    type: object
    additionalProperties: false
    properties:
      groups: {type: array, minItems: 1, uniqueItems: true, items: {type: string, minLength: 1}}
      events: *optional_text
      scores: *columns
      landmarks:
        type: array
        minItems: 1
        maxItems: 25
        uniqueItems: true
        items: {type: number, minimum: 0, maximum: 1200}
      horizons:
        type: array
        minItems: 1
        maxItems: 25
        uniqueItems: true
        items: {type: number, exclusiveMinimum: 0, maximum: 1200}
      folds: {type: integer, minimum: 5, maximum: 50}
      predictors:
        type: object
        propertyNames: {type: string, minLength: 1}
        additionalProperties: {type: string, minLength: 1}
  trial:
    type: object
    additionalProperties: false
    properties:
      endpoint: {type: string, minLength: 1}
      months: {type: number, exclusiveMinimum: 0, maximum: 1200}
      slowing: {type: number, exclusiveMinimum: 0, maximum: 1}
      power: {type: number, minimum: 0.5, exclusiveMaximum: 1}
  across:
    type: object
    additionalProperties: false
    properties:
      undated_is_baseline: {type: boolean}
  simulation:
    type: object
    additionalProperties: false
    properties:
      people: {description: The size of the simulated download, type: integer, minimum: 10, maximum: 100000}
      layout: {description: Its file names and headers, enum: [current, legacy, mixed]}
      pdbp_layout: {description: PDBP's format, enum: [dmr, amp_pd]}
      separation: {description: SDs between the simulated biotypes, type: number, minimum: 0}
      other_tests: {description: Further tests in the assay table, type: integer, minimum: 0, maximum: 1000}
      dat_people: {description: Participants with DaT scans, type: integer, minimum: 1}
      t1_people: {description: Patients with a T1, type: integer, minimum: 0}

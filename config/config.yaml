# Every setting with its default. Put the ones you change in nigra.yaml, or in another file that you
# pass with --configfile.
# Paths are relative to the working directory (--directory). Unknown keys are errors.

# The seed of every random number generator. The same seed and inputs give the same results.
seed: 1234

# With none of these, and no fusion.views, progression.visits or lipids.table, the workflow runs
# the demo, under results/demo/.
data:
  # A PPMI download, as a directory or zip. Add new exports to the directory as they come.
  ppmi: null
  # PDBP, as a DMR query export or an AMP-PD release; a directory or zip. With PPMI it is the
  # replication cohort of the progression subtypes. Alone, it is their discovery cohort.
  pdbp: null
  # A custom cohort's participants: a table with `participant` and any of group, age, sex, site,
  # education, handedness, race and family_history.
  participants: null
  # That cohort's visits: a table with one row for each visit or for each item, a REDCap export, or
  # a BIDS dataset. It needs an identifier and a date, month, visit label or age, and may carry
  # group, sex and age. It alone is enough for progression, prognosis and fusion.
  scores: null
  # A REDCap data dictionary or a BIDS JSON sidecar, for participants, scores and progression.visits.
  dictionary: null
  # T1 and DaT scans: an IDA download (directory or zip), any DICOM tree, or a BIDS dataset.
  images: null
  # A directory of atlases for morphometry, with the template, to use instead of downloading them.
  atlases: null
  # The settings below apply to each of your tables, in fitting and in predict. Where one is
  # needed, the run stops and prints it. docs/tables.md has the names that need none.
  # Nigra's name: the header in your tables, or a list of them, as in {date: seen_on, moca: moca_v8}.
  columns: {}
  # column: {value in the table: meaning}, as in {sex: {1: male, 2: female}, dx: {1: pd, 0: control}}.
  codes: {}
  # Missing-value codes: a list, as in [999, -9], or by column or item, as in {moca: [99]}.
  missing_codes: []
  # Values that look like such codes but are real: a list, or by column or item.
  valid_values: []
  # Columns or items not to read, such as a `cohort` that does not hold diagnoses. Here and in
  # feature_columns, "people.csv:cohort" names the column in that file only.
  ignored_columns: []
  # Columns or items that are measurements or covariates, although they look like a group, an
  # identifier, a date, a visit or a site.
  feature_columns: []

# Which PPMI participants to import: de_novo (the papers' patients and controls, enrolled by 2013),
# all (everyone enrolled), or the path of a table with a `participant` or PATNO column.
cohort: de_novo

predict:
  # For the target predict: the results/models directory of an earlier run.
  models: null

fusion:
  # Custom views, added to the cohort's. name: a table with `participant` and one column for each
  # feature. Without a participants table, there is no covariate adjustment.
  views: {}
  # Which of those come from MRI, and so are harmonized across sites (ComBat).
  mri_views: []
  # Which of PPMI's views to use: clinical, dat, assays, cortical_thickness, subcortical_volume.
  # Without PPMI, clinical is the baseline of data.scores.
  # null takes each one that a quarter of the patients have. Patients need every view, so
  # omit one that excludes too many of them; fusion/flow.tsv has the counts.
  cohort_views: null
  # Take the two MRI views from the T1 scans of data.images, unless PPMI's FreeSurfer tables have
  # more patients. With false, fusion does not wait for morphometry.
  from_scans: true
  # The groups that are clustered. pd includes subgroups such as PD-MCI, which may be named alone.
  groups: [pd]
  # The hyperparameter grid of similarity network fusion. K is the number of neighbours, reduced
  # for a small cohort; mu is the kernel width, spaced logarithmically.
  k: {min: 5, max: 104, count: 100}
  mu: {min: 0.3, max: 10, count: 100}
  # full evaluates every point of that grid. progressive refines nested lattices of it until the
  # biotypes and axes converge. auto is full for up to 300 patients (more on a smaller grid), and
  # progressive above that. Unless it is full, the comparisons use a 9 x 9 lattice.
  grid_search: auto
  # The numbers of clusters for the spectral clustering of each network, before the consensus.
  clusters: [2, 3, 4]
  # additive is what snfpy runs and what produced the paper's results; normalised is the paper's
  # equations. They give different networks.
  update: additive
  # sqeuclidean as in the paper, cityblock (more robust to one extreme value), or cosine.
  distance: sqeuclidean
  # Exclude participants who are outliers in any view.
  drop_outliers: true
  # Keep patients who lack some views. fusion/flow.tsv says how many more that would be.
  partial_views: false
  # Run the paper's comparisons: each view alone and omitted, other distances, controls, and
  # held-out scores. They change no biotype. With grid_search: full they are twelve times the work.
  comparisons: true
  # A view at other resolutions, to compare fusion with concatenation by feature count.
  # name of a view: [tables like those of fusion.views]
  scales: {}
  # A table of measures that are not fused, such as an atrophy score, to test against the
  # biotypes and axes. It has `participant` and one column for each measure.
  markers: null
  # The most jobs for one grid or lattice. Raise it to use more nodes; results stay the same.
  batches: 8

progression:
  # A table like data.scores, analysed instead of it or of a download. If it has one row for each
  # response (participant, group, month, item, value), exactly its items are analysed.
  visits: null
  # Train on these items or totals only, as in [updrs1, updrs2, updrs3, moca], so that the model
  # suits a cohort that has no others. null takes all.
  items: null
  # The items whose NMF components are named the motor and the cognitive axis. They change no
  # subtype.
  anchors: {motor: NHY, cognitive: delayed_recall}
  # The months of the matrix, from 0. null takes the paper's 0, 12 ... 60, as far as a quarter
  # of the patients were followed. Only patients with a visit at the last month get a subtype.
  months: null
  # Also run the paper's stacked classifier of three tree models. It takes most of the time, and is
  # only a comparison: no subtype, prediction or headline figure depends on it.
  stack: true

images:
  # The kind of a series that bids/series.tsv shows to be misclassified.
  # its description or identifier: t1, dat or skip
  override: {}
  # The source of a DICOM series' participant, outside an IDA download: header (its PatientID), or
  # folder (its top-level directory), for scans that were anonymised to one identifier.
  participant_from: header
  # For NM files that do not state their orientation: the directions of their columns, rows and
  # frames, such as LPS (left, posterior, superior). With null such files are rejected.
  assumed_axes: null
  # The maximum number of days between a scan and the visit whose scores it gets. Fusion takes a
  # T1 scan as baseline up to this long, or 3.5 months, after the baseline visit.
  max_gap_days: 90

morphometry:
  # Every scan is measured in cubic voxels of this size. Thickness depends on it, so keep 1;
  # 3 is for trying the workflow out.
  voxel_mm: 1
  # Cortical thickness: projection, which agrees better with FreeSurfer, or direct (DiReCT), as in
  # the paper. A fusion model accepts only the method that it was fitted on.
  thickness: projection
  # Pauli's atlas: deterministic as in the paper, or probabilistic, thresholded at 0.4.
  nuclei: deterministic
  # Volumes of the nuclei: refined, by a second registration around them at full resolution, or
  # whole_brain, from the registration at 2 mm, which misses change in the small nuclei. A fusion
  # model accepts only the method that it was fitted on.
  volumes: refined
  # A table of ratings of the QC images: participant, session, rater, and segmentation and
  # registration from 0 to 2. Any 0 excludes a scan; only 2s keep one that fails the limits of
  # image quality.
  ratings: null
  # A directory of NAME_T1w.nii.gz heads, each with a NAME_dseg.nii.gz of the six tissues. With it,
  # joint label fusion gives the priors, as in the paper, at one more registration for each head.
  labelled_heads: null

datscan:
  # paper (the whole head; days on a CPU) or striatum (cropped; minutes).
  # auto takes striatum, with or without a GPU.
  model: auto
  # The latent dimensions of the variational autoencoder. Each takes two training jobs, one for
  # each half of the participants.
  dimensions: [3, 8, 20]
  # null takes the model's default: 400 for paper, 100 for striatum.
  epochs: null
  # The weight of the KL divergence. Raise it for fewer active variables. null takes the model's
  # default: 1 for paper, and 100 for striatum, whose inputs are standardised.
  beta: null
  # The number of GPUs that each training job requests. Set 0 on a cluster without GPUs.
  gpus: 1
  # The scores to predict: columns of features/scores.parquet.
  outcomes: [updrs1, updrs2, updrs3, updrs4, updrs_total]
  # The axes along which to flip every scan, if QC advises it: left_right, front_back, up_down.
  flip: []
  # The number of jobs that prepare the scans. A new scan reruns one; results stay the same.
  batches: 8

lipids:
  # An export of Biocrates, MS-DIAL, LipidSearch, Metabolon or Skyline; mzTab-M or mwTab; or a table
  # of species by samples, in either orientation or long. The format is detected.
  table: null
  # The measure or worksheet of an export to read, such as Height or Peak Area Data. null prefers
  # concentrations, then normalised areas, then areas.
  quantity: null
  # The clinical table, with one row for each sample. Leave it unset if lipids.table holds those
  # values too, or to take them from data.ppmi for a long table.
  samples: null
  # The column that names the samples. null takes one named like "sample", or else the first.
  sample_column: null
  # The column of participant identifiers, if participants have several samples. Cross-validation
  # splits keep those together. null takes one named participant, subject, patient or PATNO.
  participant_column: null
  # Columns of the clinical values. Of these defaults, any that a cohort lacks are skipped.
  outcomes: [updrs3, updrs_total, moca]
  covariates: [age, onset_age, duration, sex, height, bmi, marital_status, education]
  # A table of species and class, which overrides the class in a name.
  classes: null
  # Give species with a d18:0 base, such as SM d18:0/16:0, a separate class: dhSM.
  split_dihydro: false
  # raw as in the paper; log; or percent of each sample's total.
  transform: raw
  # Outcomes to model on classes instead of species, as the paper did for MoCA.
  classes_only: []
  # Backward elimination: best keeps the number of species with the lowest out-of-bag error. first
  # stops when the error first rises, as the paper describes it, and is unstable.
  elimination: best
  # Monte Carlo cross-validation splits of the participants, 80 to 20. 20 splits give a preview.
  splits: 200
  # The number of jobs that run them. Results stay the same.
  batches: 4

prognosis:
  # The groups whose course is predicted, such as pd or prodromal.
  groups: [pd]
  # Events to predict besides the milestones: a table of participant, event, month and status
  # (1 occurred, 0 censored, 2 a competing event such as death).
  events: null
  # The scores or items to forecast. Any that a cohort lacks are skipped.
  scores: [updrs2, updrs3, moca]
  # The months from baseline at which a prediction is made, from the data up to then.
  landmarks: [0, 12, 24]
  # The months after each landmark for which risks and scores are predicted.
  horizons: [24, 60]
  # The number of cross-validation folds. The run time is proportional to it.
  folds: 10
  # Further baseline predictors, each tested for added value. name: a table with `participant` and
  # one column for each measure.
  predictors: {}

# The trial whose sample size the target prognosis estimates.
trial:
  # A score, whose change is compared between the arms, or a milestone or event.
  endpoint: updrs3
  # The duration of the trial.
  months: 24
  # The fraction by which the treatment reduces the mean change, or the hazard of the event.
  slowing: 0.3
  # The statistical power, at a two-sided significance level of 0.05.
  power: 0.8

across:
  # Only results from baseline are tested for added value. Set this if whatever has no date or
  # visit is from baseline: custom views, and a participant's only scan or lipid sample.
  undated_is_baseline: false

# The demo's cohorts.
simulation:
  # About half are de novo patients, and a quarter controls. Below 100, no lipids are simulated.
  people: 1000
  # current, legacy, or mixed (current with archived tables).
  layout: current
  # The layout of its PDBP cohort: dmr or amp_pd.
  pdbp_layout: dmr
  # The distance between the three simulated biotypes, in SDs. 0 gives no biotypes or subtypes.
  separation: 4
  # Further tests in the assay table. 60 gives 5,000 participants about a million rows.
  other_tests: 0
  # How many participants have DaT scans, and how many patients have a T1.
  dat_people: 100
  t1_people: 3

# Used when no input is set: a cohort of about the paper's size, on a coarser grid and
# with fewer splits, scans, autoencoders and outcomes.
simulation:
  people: 460
  dat_people: 70
  t1_people: 2
fusion:
  k: {count: 16}
  mu: {count: 16}
  batches: 2
lipids:
  outcomes: [updrs3, moca]
  splits: 20
  batches: 2
datscan:
  model: striatum
  dimensions: [3, 8]
  epochs: 20
  outcomes: [updrs2, updrs3, updrs_total]
  gpus: 0
  batches: 2
morphometry:
  voxel_mm: 3
prognosis:
  folds: 5

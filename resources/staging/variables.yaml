# The variables that the rules in this directory may name, besides the derived ones of docs/staging.md.

# Columns of features/scores.parquet.
scores: [age, updrs1, updrs2, updrs3, updrs3_on, hoehn_yahr, hoehn_yahr_on, schwab_england, moca, upsit, rbdsq,
         bp_drop, ledd]

# Items under PPMI's codes, besides those of MDS-UPDRS Part III. Case and punctuation are ignored.
items: [NP1COG, NP1HALL, NP1APAT, NP1URIN, NP1LTHD, NP2WALK, NP2FREZ, NP2SWAL, NP2EAT, NP2DRES, NP2HYGN, NHY,
        NP4WDYSK, NP4DYSKI, NP4FLCTI, NP4FLCTX, SCAU8, SCAU9, SCAU15, SCAU16, SYSSUP, SYSSTND, DIASUP, DIASTND,
        DVT_TOTAL_RECALL, DVT_RECOG_DISC_INDEX, DVS_JLO_MSSAE, DVS_LNS, DVT_SFTANIM, DVT_SDM, PRIMDIAG]

# Further columns of a clinic's sheet: their other names, and their valid codes or range.
# A column with any other value means something else, and is not used.
columns:
  saa: {aliases: [saa_positive, saa_status, saa_result, csf_saa, asyn_saa], codes: &binary [0, 1]}
  dat_deficit: {aliases: [dat_abnormal, datscan_abnormal, abnormal_datscan], codes: *binary}
  putamen_ratio: {aliases: [expected_putamen_ratio], range: [0, 3]}
  putamen_left: {aliases: [putamen_l, left_putamen], range: [-1, 15]}
  putamen_right: {aliases: [putamen_r, right_putamen], range: [-1, 15]}
  rbd: {aliases: [rbd_confirmed], codes: *binary}
  on_medication: {aliases: [pd_medication, medicated, treated, PDTRTMNT, PDMEDYN], codes: *binary}
  mci_diagnosed: {aliases: [mci, pd_mci], codes: *binary}
  dementia_diagnosed: {aliases: [dementia], codes: *binary}
  converted: {aliases: [phenoconverted], codes: *binary}
  deceased: {codes: *binary}
  death_month: {range: &months [-1200, 1200]}
  mci_month: {range: *months}
  dementia_month: {range: *months}
  conversion_month: {range: *months}
  COGSTATE: {codes: [1, 2, 3]}
  COGDECLN: {codes: *binary}
  FNCDTCOG: {codes: *binary}
  lrrk2: {aliases: [lrrk2_carrier], codes: *binary}
  gba: {aliases: [gba1, gba_carrier], codes: *binary}
  snca: {aliases: [snca_carrier], codes: *binary}
  prkn: {aliases: [prkn_carrier], codes: *binary}
  pink1: {aliases: [pink1_carrier], codes: *binary}

# A diagnosis that is given once for a participant, not at each visit, needs the column with its month.
dated_diagnoses: {mci_diagnosed: mci_month, dementia_diagnosed: dementia_month, converted: conversion_month}

genes: [lrrk2, gba, snca, prkn, pink1]

# Part IV is not administered before treatment, and then counts as 0.
zero_if_untreated: [NP4WDYSK, NP4DYSKI, NP4FLCTI, NP4FLCTX]

# Subthreshold parkinsonism: Part III without postural and action tremor reaches `minimum`.
parkinsonism: {minimum: 5, excluded_items: [NP3PTRMR, NP3PTRML, NP3KTRMR, NP3KTRML]}

# An RBDSQ below this rules out REM sleep behavior disorder where no diagnosis is recorded.
rbdsq_cutoff: 6

# The columns that only staging reads. They go to features/staging_inputs.parquet.

# table: {column: [lowest, highest valid value]}
visit_columns:
  cognitive_categorization: {COGSTATE: [1, 3], COGDECLN: [0, 1], FNCDTCOG: [0, 1]}
  primary_diagnosis: {PRIMDIAG: [1, 99]}
  prodromal_diagnosis: {PRIMDIAG: [1, 99]}
  # Normed scores: DVT is a T score and DVS a scaled score.
  hvlt: {DVT_TOTAL_RECALL: [-100, 200], DVT_RECOG_DISC_INDEX: [-100, 200]}
  benton: {DVS_JLO_MSSAE: [-30, 50]}
  lns: {DVS_LNS: [-30, 50]}
  semantic_fluency: {DVT_SFTANIM: [-100, 200]}
  sdmt: {DVT_SDM: [-100, 200]}

saa:
  # Positive samples of these types are not of the Lewy type.
  other_types: [2, Type2, Type II]
  # The 24-hour assay, which takes precedence within a visit.
  preferred_project: "237"

# Columns of the genetic consensus table: 0, or the name of a variant.
genes: {LRRK2: lrrk2, GBA: gba, SNCA: snca, PRKN: prkn, PINK1: pink1}

deceased_status: Withdraw Deceased

# The curated cut's columns, stored as curated_<name>. Where no other table has <name> and
# `fallback` is set, they are stored as <name> instead.
curated:
  nsd_stage:
    column: NSD_STAGE
    # The index of each stage in `stages` of resources/staging/nsd_iss.yaml.
    codes: {Not NSD: 0, 0: 1, 1A: 2, 1B: 3, 2A: 4, 2B: 5, 3: 6, 4: 7, 5: 8, 6: 9}
  # 2 is inconclusive, and 3 the type of multiple system atrophy.
  saa: {column: CSFSAA, codes: {0: 0, 1: 1, 3: 0}, fallback: true}
  dat_deficit: {column: Stage_D}
  upsit_percentile: {column: upsit_pctl}
  hyposmia: {column: upsit_pctl15}
  mci_tests: {column: MCI_testscores}
  COGSTATE: {column: cogstate, fallback: true}
  PRIMDIAG: {column: primdiag, fallback: true}
  walking_balance: {column: pm_wb_any}
  motor_complications: {column: pm_mc_any}
  cognition: {column: pm_cog_any}
  autonomic: {column: pm_auto_any}
  functional_dependence: {column: pm_fd_any}
  daily_living: {column: pm_adl_any}

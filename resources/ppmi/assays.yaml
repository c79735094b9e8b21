# Analytes that the papers use: the specimen, and each TESTNAME, ignoring case and punctuation.
# The names of one analyte are different assays, whose values are never pooled.
analytes:
  abeta42: {specimen: csf, tests: [ABeta 1-42, ABeta42, ABeta]}
  ttau: {specimen: csf, tests: [tTau, Total tau]}
  ptau: {specimen: csf, tests: [pTau, p-Tau181P, pTau181]}
  alpha_synuclein: {specimen: csf, tests: [CSF Alpha-synuclein]}
  haemoglobin: {specimen: csf, tests: [CSF Hemoglobin]}
  nfl: {specimen: serum, tests: [NfL]}
  igf1: {tests: [Serum IGF-1]}
  mtdna_deletion: {tests: [MTDNA_DELETION]}
  mtdna_nd1: {tests: [MTDNA_ND1_CN]}
  mtdna_nd4: {tests: [MTDNA_ND4_CN]}
  bmp_22_6_total: {specimen: urine, tests: ["total di-22:6-bmp"]}
  bmp_22_6_2_2: {specimen: urine, tests: ["2,2' di-22:6-bmp"]}
  bmp_18_1_total: {specimen: urine, tests: ["total di-18:1-bmp"]}

specimens: {Cerebrospinal Fluid: csf, CSF: csf}
# Rows in these units describe a measurement's dispersion, not its level.
dispersion_units: [SD, Stdev, CV, SE]
# Tests that are genotypes, as patterns on the name without case or punctuation.
apoe_test: apoegenotype
genetic_tests: "grs|rs[0-9]+.*"

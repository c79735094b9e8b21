# The NSD-ISS anchors of Dam et al. (2024), Table 1. docs/staging.md gives the syntax.

stages: [not_nsd, "0", 1A, 1B, 2A, 2B, "3", "4", "5", "6"]

# Each variable keeps its last known value.
carried_forward: [saa, putamen_ratio, dat_deficit, upsit_percentile, rbd, parkinsonism, on_medication, NP1COG, moca,
                  updrs1_noncognitive, updrs2]

conditions:
  has_dat_deficit: {first_known: [dat_deficit == 1, putamen_ratio < 0.75]}
  hyposmia: upsit_percentile <= 15
  genetic_variant: {any: [lrrk2 == 1, gba == 1, if_known: {any: [snca == 1, prkn == 1, pink1 == 1]}]}
  motor_signs: {any: [parkinsonism == 1, on_medication == 1]}

  # level_N holds from level N upwards, so the highest that holds is the functional level.
  level_2: {any: [NP1COG >= 1, motor_signs, rbd == 1, hyposmia]}
  level_3:
    any: [all: [NP1COG >= 1, moca < 25], NP1COG >= 2, all: [updrs2 >= 3, motor_signs], level_4]
  level_4:
    any: [all: [NP1COG >= 2, moca < 25], NP1COG >= 3, updrs2 >= 14, all: [updrs1_noncognitive >= 13, level_2], level_5]
  level_5:
    any: [all: [NP1COG >= 3, moca < 25], NP1COG >= 4, updrs2 >= 27, updrs1_noncognitive >= 25]
  level_6:
    any: [all: [NP1COG >= 4, moca < 25], updrs2 >= 40, updrs1_noncognitive >= 37]
  has_signs: {any: [level_2, level_3]}

# The first stage whose condition holds, provided that all before it are known not to hold.
rules:
  "0": {all: [saa == 0, if_known: snca == 1]}
  not_nsd: saa == 0
  2A: {all: [not: has_dat_deficit, has_signs]}
  1A: {not: has_dat_deficit}
  "6": level_6
  "5": level_5
  "4": level_4
  "3": level_3
  2B: level_2
  1B: saa == 1

# Milestones and other events. docs/staging.md gives the syntax, and the evidence for each rule.

# The 25 milestones of Brumm et al. (2023), by domain.
domains:
  walking_balance:
    walking: NP2WALK >= 3
    freezing_reported: NP2FREZ >= 3
    gait: NP3GAIT >= 3
    freezing_observed: NP3FRZGT == 4
    postural_instability: NP3PSTBL >= 3
    hoehn_yahr_4: NHY >= 4
  motor_complications:
    dyskinesia: {all: [NP4WDYSK >= 3, NP4DYSKI >= 3]}
    fluctuation_impact: NP4FLCTI >= 3
    fluctuation_complexity: NP4FLCTX >= 3
  cognition:
    moca_below_21: moca < 21
    cognitive_impairment: NP1COG >= 3
    hallucinations: NP1HALL >= 3
    apathy: NP1APAT >= 3
    dementia_diagnosis: {first_known: [dementia_diagnosed == 1, COGSTATE == 3]}
    dementia_composite:
      all:
        - FNCDTCOG == 1
        - at_least_two:
            - any: [DVT_TOTAL_RECALL <= 35, DVT_RECOG_DISC_INDEX <= 35]
            - DVS_JLO_MSSAE <= 5.5
            - DVT_SDM <= 35
            - any: [DVS_LNS <= 5.5, DVT_SFTANIM <= 35]
  autonomic:
    incontinence: {all: [NP1URIN >= 3, any: [SCAU8 >= 2, SCAU9 >= 2]]}
    orthostatic_hypotension: {all: [SCAU15 >= 2, any: [bp_drop >= 20, diastolic_drop >= 10]]}
    lightheadedness: NP1LTHD == 4
    syncope: SCAU16 >= 1
  functional_dependence:
    schwab_england_below_80: schwab_england < 80
  daily_living:
    swallowing: NP2SWAL >= 3
    eating: NP2EAT >= 3
    dressing: NP2DRES >= 3
    hygiene: NP2HYGN >= 3
    speech: NP3SPCH >= 3

# PPMI introduced the cognitive categorization years after enrollment began. So a composite counts
# these milestones when they are present, and does not require them to be assessed.
optional: [dementia_diagnosis, dementia_composite]

# Further events. Death is dated from the vital status instead.
clinical:
  hoehn_yahr_3: NHY >= 3
  mci:
    any:
      - first_known: [mci_diagnosed == 1, all: [COGDECLN == 1, FNCDTCOG == 0, mci_tests], COGSTATE >= 2]
      - if_known: dementia
  dementia: {first_known: [dementia_diagnosis, dementia_composite]}
  treatment_start: on_medication == 1
  # Parkinson's disease, dementia with Lewy bodies or multiple system atrophy.
  conversion: {first_known: [converted == 1, any: [PRIMDIAG == 1, PRIMDIAG == 5, PRIMDIAG == 11]]}

# The events that apply to one diagnostic group only.
groups: {conversion: prodromal}

conditions:
  mci_tests:
    at_least_two: [DVT_TOTAL_RECALL <= 35, DVT_RECOG_DISC_INDEX <= 35, DVS_JLO_MSSAE <= 6, DVS_LNS <= 6,
                   DVT_SFTANIM <= 35, DVT_SDM <= 35]
  # The other reading of the pressure drop, for comparison with the curated cut.
  autonomic_both_drops:
    any: [incontinence, all: [SCAU15 >= 2, bp_drop >= 20, diastolic_drop >= 10], lightheadedness, syncope]

labels:
  any: Any milestone
  walking_balance: Walking and balance
  motor_complications: Motor complications
  cognition: Cognition
  autonomic: Autonomic dysfunction
  functional_dependence: Functional dependence
  daily_living: Activities of daily living
  hoehn_yahr_3: Hoehn and Yahr stage 3
  mci: Mild cognitive impairment or dementia
  dementia: Dementia
  treatment_start: Start of treatment
  conversion: Prodromal conversion
  death: Death
  walking: Walking aid
  freezing_reported: Freezing, reported
  gait: Gait impairment
  freezing_observed: Freezing, observed
  postural_instability: Postural instability
  hoehn_yahr_4: Hoehn and Yahr stage 4
  dyskinesia: Dyskinesia
  fluctuation_impact: Functional impact of fluctuations
  fluctuation_complexity: Complexity of fluctuations
  moca_below_21: MoCA below 21
  cognitive_impairment: Cognitive impairment, reported
  hallucinations: Hallucinations
  apathy: Apathy
  dementia_diagnosis: Dementia, clinical diagnosis
  dementia_composite: Dementia, composite
  incontinence: Urinary incontinence
  orthostatic_hypotension: Orthostatic hypotension
  lightheadedness: Light-headedness with falls
  syncope: Syncope
  schwab_england_below_80: Schwab and England below 80%
  swallowing: Choking
  eating: Help with eating
  dressing: Help with dressing
  hygiene: Help with hygiene
  speech: Speech impairment

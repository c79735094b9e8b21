# table: [the DMR's form, AMP-PD's file]. Case and punctuation do not matter.
tables:
  updrs1: [MDS_UPDRS, MDS_UPDRS_Part_I]
  updrs2: [MDS_UPDRS, MDS_UPDRS_Part_II]
  updrs3: [MDS_UPDRS, MDS_UPDRS_Part_III]
  updrs4: [MDS_UPDRS, MDS_UPDRS_Part_IV]
  moca: [MoCA, MOCA]
  ess: [EpworthSleepinessScale, Epworth_Sleepiness_Scale]
  schwab_england: [ModSchwabAndEnglandScale, Modified_Schwab___England_ADL]
  upsit: [UnivOfPennSmellIdenTest, UPSIT]
  rbdsq: [null, REM_Sleep_Behavior_Disorder_Questionnaire_Stiasny_Kolster]
  demographics: [Demographics, Demographics]
  status: [BiosampleCatalogV5, amp_pd_case_control]
  diagnosis: [NeurologicalExam, PD_Medical_History]
  family_history: [null, Family_History_PD]
  participants: [null, amp_pd_participants]

# The groups of a DMR form that may hold the participant's GUID.
dmr_key_groups: [Required Fields, Subject Information]

# column: [the DMR's element, AMP-PD's column]
columns:
  visit: [VisitTypPDBP, visit_name]
  month: [null, visit_month]
  date: [VisitDate, null]
  site: [SiteName, null]
  age_in_months: [AgeVal, null]
  age_in_years: [AgeYrs, null]
  age_at_baseline: [null, age_at_baseline]
  state: [MDSUPDRSPtClinStatePrknsnMdInd, upd23b_clinical_state_on_medication]
  treated: [MDSUPDRSPtntPrknsnMedInd, upd23a_medication_for_pd]
  case: [InclusnXclusnCntrlInd, case_control_other_at_baseline]
  diagnosis: [NeuroExamPrimaryDiagnos, diagnosis_at_baseline]
  diagnosis_age: [AgeDiagnosYrs, age_at_diagnosis]
  sex: [GenderTypPDBP, sex]
  race: [RaceExpndCatPDBP, race]
  hispanic: [EthnUSACat, ethnicity]
  mother: [null, biological_mother_with_pd]
  father: [null, biological_father_with_pd]
  relative: [null, other_relative_with_pd]

codes:
  case: {Case: case, Control: control, Other: other}
  sex: {Female: female, Male: male, F: female, M: male, Not reported: null, Unknown: null, Unspecified: null}
  hispanic: {Hispanic or Latino: "1", Not Hispanic or Latino: "0"}
  state: {"ON": "on", "OFF": "off", Unknown: null}
  yes_or_no: {"Yes": "1", "No": "0", "1": "1", "0": "0", "True": "1", "False": "0"}
# A case with any other diagnosis is not counted as Parkinson's disease.
parkinsons: [Parkinson's disease, Parkinson disease, Parkinson's Disease Dementia, Idiopathic PD, PD]
unable_to_rate: 555

# The meaning of column names in users' tables, for nigra/tables/columns/vocabulary.py.

# Nigra's name for a column, and how to recognise it. Case, spaces and punctuation are ignored.
#   aliases: other names, in order of preference      pattern: further names, as a regular expression
#   fallback_aliases: as aliases, but the header row is located by them only if no other key exists
#   score: also match a suffix such as _total         maximum: valid values are from 0 to this
#   metadata: the column is never a feature, for this reason
#   status: a yes-or-no fact that staging uses        event: a date, stored as this item in months from baseline
#   treatment: describes the treatment or the body, so it is no input of progression or fusion
columns:
  participant:
    aliases: [participant_id, PATNO, subject_id, subject]
    fallback_aliases: [patient_id, patient_no, patient_number, subject_no, subject_number, participant_no,
      participant_number, participant_code, subject_code, patient_code, subj_id, sub_id, subj, person_id,
      donor_id, individual_id, pid, ptid, USUBJID, patient, person, donor, individual]
    metadata: identifier
  # These identify the participant in a table that has no participant column, except in lipid tables.
  record: {fallback_aliases: [record_id, study_id, MRN, id, study_no, study_number], metadata: identifier}
  sample: {aliases: [sample_id, sample_name, specimen, specimen_id], metadata: identifier}
  species:
    aliases: [Metabolite name, LipidIon, feature, lipid, lipid_name, lipid_species, analyte, compound,
      biochemical, biochemical_name, chemical_name]
  lipid_class: {}

  group:
    aliases: [diagnosis, dx]
    pattern: '(study|research|subject|participant|patient|sample|clinical|primary|final|diagnostic|disease|pd|dx)?(group|grp|diagnosis|diagnose|diag|dx)(code|id|label|name|num|number|bin|binary|cat|category|status)?|case(ctrl|control)(status|latest)?|(pd|parkinsons?)status|gruppe|groupe|grupo|gruppo|diagnostico|diagnosi'
  sex: {aliases: [gender, biological_sex, sex_at_birth], metadata: covariate}
  # Indicators of one sex, whose 1 and 0 need no data.codes.
  male: {aliases: [is_male, sex_male]}
  female: {aliases: [is_female, sex_female]}
  race: {metadata: covariate}
  age:
    aliases: [age_years, age_yrs, age_at_visit, age_at_baseline, baseline_age, visit_age, age_visit, age_in_years,
      age_at_assessment, age_at_exam, age_baseline, age_at_enrollment, age_at_enrolment]
    maximum: 125
  birth_date: {aliases: [dob, date_of_birth, BIRTHDT], metadata: date}
  onset_age: {aliases: [aao, age_at_onset, age_onset]}
  diagnosis_age: {aliases: [age_at_diagnosis, age_diagnosis, age_at_dx, age_dx]}
  diagnosis_date: {aliases: [date_of_diagnosis, date_diagnosis, dx_date, pd_diagnosis_date, PDDXDT], metadata: date}
  duration:
    aliases: [disease_duration, duration_years, disease_duration_years, years_since_diagnosis, pd_duration,
      pd_duration_years, duration_of_disease]
  education: {aliases: [education_years, years_of_education, years_education, EDUCYRS, educ_years, edu_years, education_yrs]}
  handedness: {aliases: [hand]}
  family_history: {}
  marital_status: {}
  site: {aliases: [site_id, site_code, site_name, site_no, site_number, study_site, redcap_data_access_group], metadata: site or batch}
  field_strength: {metadata: site or batch}
  intracranial_volume: {aliases: [icv, etiv, tiv, EstimatedTotalIntraCranialVol]}

  visit:
    aliases: [session, session_id, EVENT_ID, CLINICAL_EVENT, timepoint, redcap_event_name, visit_id, visit_name,
      visit_label, visit_code, visit_no, visit_number, visit_num, VISCODE, AVISIT]
    metadata: visit
  date:
    aliases: [visit_date, exam_date, assessment_date, scan_date, sample_date, collection_date, draw_date, INFODT,
      date_of_visit, date_visit, visit_dt, date_of_assessment, date_of_exam, date_of_examination, examination_date,
      evaluation_date, encounter_date, clinic_date, session_date, date_seen, acq_time]
    metadata: date
  month:
    aliases: [months, visit_month, months_from_baseline, months_since_baseline]
    pattern: '(time|followup|fu|study|visit)(in)?months?'
    metadata: visit
  years: {aliases: [year], pattern: '(time|followup|fu|study|visit)(in)?(years?|yrs)|years(from|since)baseline'}
  weeks: {aliases: [week], pattern: '(time|followup|fu|study|visit)(in)?weeks?|weeks(from|since)baseline'}
  days: {aliases: [day], pattern: '(time|followup|fu|study|visit)(in)?days?|days(from|since)baseline'}
  item: {aliases: [item_name, variable, measure, field_name, parameter, PARAMCD, test_name, test, instrument, scale]}
  value: {aliases: [AVAL, result, score]}
  state:
    aliases: [med_state, medication_state, PDSTATE]
    pattern: '(meds?|medication|motor|exam|clinical|levodopa|ldopa|(mds)?updrs(3|iii)?)(state|condition)|(meds?|medication|state)?(on(or)?off|offon)(state|status)?'

  saa: {status: true, pattern: '(csf)?(a(lpha)?syn(uclein)?)?(saa|rtquic)(status|result|positive)?'}
  dat_deficit: {status: true, pattern: 'dat(scan|spect)?(deficit|abnormal|result)|abnormaldat(scan)?'}
  on_medication: {status: true, pattern: 'on(pd)?(treatment|medications?|meds|levodopa)|treated|medicated|pdtrtmnt'}
  mci: {status: true, pattern: '(has|pd)?(mci|mildcognitiveimpairment)(diagnosis|dx)?'}
  dementia: {status: true, pattern: '(has|pd)?dementia(diagnosis|dx)?|demented|pdd'}
  deceased: {status: true, aliases: [died, dead, death, vital_status]}
  putamen_ratio: {aliases: [lowest_putamen_ratio, putamen_percent_expected]}
  death_date: {event: death_month, aliases: [date_of_death, date_death, dod], metadata: date}
  mci_date: {event: mci_month, aliases: [date_of_mci, mci_diagnosis_date], metadata: date}
  conversion_date: {event: conversion_month, aliases: [date_of_conversion, phenoconversion_date], metadata: date}
  dementia_date: {event: dementia_month, aliases: [date_of_dementia, dementia_diagnosis_date], metadata: date}

  rater: {metadata: site or batch}
  segmentation: {}
  registration: {}

  updrs1: {score: true, maximum: 52, pattern: '(mds)?updrs(part|pt|p)?(1|i)|np1tot'}
  updrs2: {score: true, maximum: 52, pattern: '(mds)?updrs(part|pt|p)?(2|ii)|np2p?tot'}
  updrs3:
    score: true
    maximum: 132
    pattern: '(mds)?updrs((part|pt|p)?(3|iii)(motor(exam(ination)?)?)?|motor)(total|tot|sum)?(score)?(off(state|meds?|medication)?)?|np3tot(off)?|(off)?motor(mds)?updrs|off(state|meds?)?(mds)?updrs(part|pt|p)?(3|iii)'
  updrs3_on:
    score: true
    maximum: 132
    pattern: '(mds)?updrs((part|pt|p)?(3|iii)(motor(exam(ination)?)?)?|motor)(total|tot|sum)?(score)?on(state|meds?|medication)?|np3toton|on(state|meds?)?(mds)?updrs(part|pt|p)?(3|iii)'
  updrs4: {score: true, maximum: 24, pattern: '(mds)?updrs(part|pt|p)?(4|iv)|np4tot'}
  updrs_total: {score: true, maximum: 260, pattern: '(mds)?updrs(part)?tot(al)?(score)?(off)?|total(mds)?updrs'}
  updrs_total_on: {score: true, maximum: 260, pattern: '(mds)?updrstot(al)?(score)?on'}
  hoehn_yahr: {score: true, maximum: 5, pattern: '(modified|m)?(hoehn(and)?yahr|h(and)?y|nhy)(stage|scale)?(off)?|off(hoehn(and)?yahr|h(and)?y)(stage)?'}
  hoehn_yahr_on: {score: true, maximum: 5, pattern: '(modified|m)?(hoehn(and)?yahr|h(and)?y|nhy)(stage|scale)?on|on(hoehn(and)?yahr|h(and)?y)(stage)?'}
  tremor: {score: true}
  tremor_on: {score: true}
  pigd: {score: true}
  pigd_on: {score: true}
  schwab_england:
    score: true
    maximum: 100
    aliases: [schwab_and_england, se_adl, MSEADLG]
    pattern: '(modified)?schwab(and)?england(adl)?(scale|percent)?|schwab'
  # Education may add a point to MoCA.
  moca: {score: true, maximum: 31, aliases: [MCATOT, total_moca, montreal_cognitive_assessment]}
  hvlt_recall: {score: true, aliases: [hvlt_total_recall, hvlt_immediate_recall]}
  hvlt_recognition: {score: true, aliases: [hvlt_discrimination]}
  hvlt_retention: {score: true}
  benton: {score: true, aliases: [bjlot, jlo, JLO_TOTRAW, benton_jlo]}
  lns: {score: true, aliases: [LNS_TOTRAW, letter_number_sequencing]}
  fluency: {score: true, aliases: [semantic_fluency]}
  fluency_animals: {score: true, aliases: [animal_fluency, VLTANIM]}
  sdmt: {score: true, aliases: [SDMTOTAL, symbol_digit, symbol_digit_modalities_test]}
  gds: {score: true, maximum: 30, aliases: [gds15, geriatric_depression_scale]}
  stai_state: {score: true, maximum: 80, aliases: [stai_s]}
  stai_trait: {score: true, maximum: 80, aliases: [stai_t]}
  quip: {score: true}
  rbdsq: {score: true, maximum: 13, aliases: [rbd_screening_questionnaire]}
  ess: {score: true, maximum: 24, aliases: [epworth, epworth_sleepiness_scale]}
  scopa_aut: {score: true, maximum: 75, aliases: [scopa_autonomic]}
  upsit: {score: true, maximum: 40}
  bp_drop: {score: true}
  weight: {score: true, treatment: true, aliases: [weight_kg]}
  height: {score: true, treatment: true, aliases: [height_cm]}
  bmi: {score: true, treatment: true}
  ledd: {score: true, treatment: true, aliases: [ledd_mg, ledd_mg_day, total_ledd, levodopa_equivalent_daily_dose,
    levodopa_equivalent_dose]}
score_suffix: '(total|tot|sum)?(score)?'
# A remark in brackets that changes neither the meaning nor the unit of a column, as in "MoCA (0-30)".
neutral_annotation: '0 ?(to )?\d+|(out of|max) \d+|points?|years|yrs|kilograms|mg( (per )?d(ay)?)?|yyyy mm dd|dd mm yyyy|mm dd yyyy|yes no|y n|on off|off on|moca|ess|ledd|sdmt|'

# MDS-UPDRS items: number: [PPMI's codes, in the order of the letters a to e; a word of the item's title].
# A header gives the code; or the scale and the number (mds_updrs_3_4a, UPDRS III.4 right, upd2304a);
# or the number and the title (3.4a Finger tapping).
updrs_items:
  '1.1': [NP1COG, cognitive]
  '1.2': [NP1HALL, hallucination]
  '1.3': [NP1DPRS, depress]
  '1.4': [NP1ANXS, anxi]
  '1.5': [NP1APAT, apathy]
  '1.6': [NP1DDS, dopamine]
  '1.7': [NP1SLPN, sleep]
  '1.8': [NP1SLPD, sleepiness]
  '1.9': [NP1PAIN, pain]
  '1.10': [NP1URIN, urinary]
  '1.11': [NP1CNST, constipation]
  '1.12': [NP1LTHD, light]
  '1.13': [NP1FATG, fatigue]
  '2.1': [NP2SPCH, speech]
  '2.2': [NP2SALV, saliva]
  '2.3': [NP2SWAL, swallow]
  '2.4': [NP2EAT, eating]
  '2.5': [NP2DRES, dressing]
  '2.6': [NP2HYGN, hygiene]
  '2.7': [NP2HWRT, handwriting]
  '2.8': [NP2HOBB, hobbies]
  '2.9': [NP2TURN, turning]
  '2.10': [NP2TRMR, tremor]
  '2.11': [NP2RISE, getting]
  '2.12': [NP2WALK, walking]
  '2.13': [NP2FREZ, freezing]
  '3.1': [NP3SPCH, speech]
  '3.2': [NP3FACXP, facial]
  '3.3': [NP3RIGN NP3RIGRU NP3RIGLU NP3RIGRL NP3RIGLL, rigidity]
  '3.4': [NP3FTAPR NP3FTAPL, finger]
  '3.5': [NP3HMOVR NP3HMOVL, hand]
  '3.6': [NP3PRSPR NP3PRSPL, pronation]
  '3.7': [NP3TTAPR NP3TTAPL, toe]
  '3.8': [NP3LGAGR NP3LGAGL, agility]
  '3.9': [NP3RISNG, arising]
  '3.10': [NP3GAIT, gait]
  '3.11': [NP3FRZGT, freezing]
  '3.12': [NP3PSTBL, stability]
  '3.13': [NP3POSTR, posture]
  '3.14': [NP3BRADY, spontaneity|bradykinesia]
  '3.15': [NP3PTRMR NP3PTRML, tremor]
  '3.16': [NP3KTRMR NP3KTRML, tremor]
  '3.17': [NP3RTARU NP3RTALU NP3RTARL NP3RTALL NP3RTALJ, tremor]
  '3.18': [NP3RTCON, constancy]
  '4.1': [NP4WDYSK, dyskinesia]
  '4.2': [NP4DYSKI, dyskinesia]
  '4.3': [NP4OFF, time]
  '4.4': [NP4FLCTI, fluctuation]
  '4.5': [NP4FLCTX, complexity]
  '4.6': [NP4DYSTN, dystonia]
# The words for the body part of an item with several codes, by the last letters of its code.
body_parts:
  RU: 'rue|(right|r) (upper|arm)'
  LU: 'lue|(left|l) (upper|arm)'
  RL: 'rle|(right|r) (lower|leg)'
  LL: 'lle|(left|l) (lower|leg)'
  LJ: 'lip|jaw|lj'
  GN: 'neck'
  R: 'right|r|rt|rh|rue|rle'
  L: 'left|l|lt|lh|lue|lle'

# The remaining patterns match a name's lower-case words, separated by spaces: VisitNo2 is "visit no 2".

# Names that suggest a diagnostic group only if the column has from 2 to `max_levels` distinct values.
possible_groups:
  - {max_levels: 6, pattern: '((study|subject|participant|patient|disease|clinical|case) )?(cohort|status|arm|class|label|category|type|condition|phenotype|population|disease)( (id|code|name|definition))?|concohort|apprdx'}
  # Only these qualifiers, so that age_group and depression_diagnosis are not groups.
  - max_levels: 6
    pattern: '(?=.*\b(group|grp|diagnosis|diagnosed|diag|dx|parkinsonism|disease state)\b)((group|grp|diagnosis|diagnosed|diag|dx|parkinsonism|disease|state|type|baseline|bl|at|of|with|vs|clinical|primary|main|final|current|initial|latest|study|code|pd|parkinsons?|s|hc|control|patient|case|\d+)\b ?)+'
  - {max_levels: 2, pattern: '((is|has) ?)?(pd|parkinsons?( s)?( disease)?|patient|case|control|hc|healthy|affected)( (flag|yn|bin|binary|(vs )?(hc|control)))?'}
# Beside one of these, a column named status is the outcome of follow-up.
survival_time: '(fu|follow ?up|surv(ival)?|event|censor(ing)?) ?time|(time|days|months|years) to (event|death)'
# The ON and OFF of these columns are no medication state.
stimulation: '.*\b(dbs|stim\w*|device|pump|cue\w*)\b.*'
# Items that measure time, treatment or circumstances, and are therefore no input of progression or fusion.
non_symptom: '.*\b(age|dose|dosage|ledd?|(disease|pd|symptom) duration|(days|weeks|months|years|yrs|time) (since|from)|marital|occupation|employment|income|ethnicity|education|consent(ed)?)\b.*|(height|weight|bmi) \d+'
# Items that only the original UPDRS has: its numbers continue from part to part.
original_updrs_item: 'updrs (part |pt |p )?((2|ii) (q |item )?1[4-7]|(3|iii) (q |item )?(19|2\d|3[01]))\b.*'
# The text of these columns may be a name, so its categories do not become items.
named_person: '.*\b(consultant|clinician|doctor|dr|physician|neurologist|surgeon|therapist|nurse|provider|assessor|investigator|interviewer|coordinator|rater|examiner|staff|user|initials|(sur|user)?name|by)\b.*'
# These columns describe another person.
other_person: '.*\b(family|fam|father|mother|parent|sibling|relative|spouse|partner|informant|respondent)s?\b.*'

# Further columns that are never features. `values` is a condition on the column's numbers:
#   integers; distinct (integers without repeats); levels (at most 12 different integers);
#   large (median over 1,000); years (from 1900 to 2100); statuses (REDCap's 0, 1 and 2)
metadata:
  - {kind: row index, pattern: 'unnamed( \d+)?|index( level \d+)?|row( (id|no|num|number))?'}
  - {kind: row index, values: distinct, pattern: 'x( 1)?|v 1|n|obs|idx|column 1|case|seq(uence)?'}
  - {kind: identifier, pattern: 'rec ?id|(.* )?(mrn|guid|uuid|bar ?code|ssn|accession)( .*)?'}
  - kind: identifier
    values: integers
    # In smell tests, ID is the identification score.
    pattern: '(?!.*\b(odou?r|smell|olfact\w*|sniffin|upsit|ss|tdi)\b)((.* )?(id|identifier)( \d+)?|id .*)|(.* )?(sub|subj|subject|pat|patient|participant|rec|record|study|sample|specimen|case|family|fam|hospital|chart|image|scan|screening|randomi[sz]ation) ?(id|no|nr|num|number|code)|rid|eid|fid|iid|(zip|post|postal) ?(code)?|(tele)?phone( .*)?'
  - kind: identifier
    values: distinct
    pattern: '(?!.*\b(copy|cell|voxel|vertex|step|streamline|fiber|fibre)s?\b)(.* )?(no|nr|num|number|code|key)'
  - kind: date
    values: large
    pattern: '.*\b((birth|exam|visit|scan|run|start|end|test|sample|enroll?)?date(time)?|time ?stamp|dob|datum|fecha)\b.*|(birth|exam|visit|enroll|orig|sx|pddx) ?dt'
  - {kind: date, values: integers, pattern: '(birth|dob) ?(month|day)|(month|day) of birth'}
  - {kind: date, values: years, pattern: '.*\b((birth)?(year|yr)|yob)\b.*'}
  - kind: visit
    pattern: '(visit|study|follow ?up|fu) (day|week|month|year|time)s?( (no|num|number))?|time (day|week|month|year)s|(day|week|month|year|time)s? (since|from|after) (baseline|bl|enroll?ment|screening|first visit)|redcap .*'
  - kind: visit
    values: integers
    pattern: '(visit|vis|session|ses|event|time ?point|wave|follow ?up|assessment|run|repeat) ?(id|no|nr|num|number|code|index|order|instance)?|viscode( 2)?|day|week|year'
  - {kind: visit, values: levels, pattern: 'time|tp'}
  - {kind: covariate, values: levels, pattern: '(sex|gender) (code|num|bin|binary|m|f|(fe)?male)|(is )?(fe)?male|ethnicity'}
  - {kind: form status, values: statuses, pattern: '.+ complete'}
  - kind: site or batch
    values: integers
    pattern: '((study|scan|mri|clinical|recruit\w*|assay|lab) )?((site|cent(er|re)|zentrum|clinic|hospital|institution|country|scanner|batch|plate|well|lot|rater|examiner|operator) ?)+(id|no|nr|num|number|code|key|model)?|cno|(injection|acquisition) (order|no|number)'

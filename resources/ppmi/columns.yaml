# The PPMI table and column of each variable, and the meaning of its codes.

# A header with any of these is in the legacy layout.
legacy_markers: [F_STATUS, SITE_APRV, GENDER, ENROLL_CAT, CAUDATE_L, PN3RIGRL, UPSITBK1]
# Items that the legacy layout spells another way.
legacy_items: {NP3RIGRL: PN3RIGRL}

codes:
  cohort: {1: pd, 2: control, 3: swedd, 4: prodromal, 7: registry_pd, 8: registry_unaffected, 9: early_imaging}
  cohort_name: {"Parkinson's Disease": pd, PD: pd, Healthy Control: control, Control: control, SWEDD: swedd,
                Prodromal: prodromal}
  # The genetic cohorts join pd and prodromal, as PPMI itself now files them.
  category: {PD: pd, HC: control, SWEDD: swedd, PRODROMA: prodromal, GENPD: pd, GENUN: prodromal,
             REGPD: registry_pd, REGUN: registry_unaffected}
  diagnosis: {1: pd, 2: control, 3: swedd, 4: prodromal, 5: pd, 6: prodromal, 7: registry_pd,
              8: registry_unaffected, 9: early_imaging}
  genetic_category: {GENPD: genetic, GENUN: genetic}
  genetic_diagnosis: {5: genetic, 6: genetic}
  description: {LRRK2+: lrrk2, GBA+: gba, SNCA+: snca, LRRK2-: lrrk2_negative, GBA-: gba_negative,
                SNCA-: snca_negative, HYP: hyposmia, RBD: rbd}
  # Three tables, three codings: 1 is male in the first and third, and female in the second.
  sex: {0: female, 1: male, Female: female, Male: male, F: female, M: male}
  gender: {0: female, 1: female, 2: male, Female: female, Male: male, F: female, M: male}
  gen: {1: male, 2: female}
  handedness: {1: right, 2: left, 3: mixed}
  side: {1: left, 2: right, 3: symmetric}

# Participant attributes: [table, column, kind], where kind is text, number, date, birth or a code list.
# For each participant, the first source with a value is used.
participants:
  group:
    - [status, COHORT, cohort]
    - [status, COHORT_DEFINITION, cohort_name]
    - [status, ENROLL_CAT, category]
    - [cohort_history, APPRDX, diagnosis]
    - [demographics, APPRDX, diagnosis]
    - [curated_current, COHORT, cohort]
    - [curated, APPRDX, diagnosis]
  genetic_cohort:
    - [status, ENROLL_CAT, genetic_category]
    - [cohort_history, APPRDX, genetic_diagnosis]
    - [demographics, APPRDX, genetic_diagnosis]
  described_as: [[status, DESCRP_CAT, description]]
  status: [[status, ENROLL_STATUS, text]]
  enrolled: [[status, ENROLL_DATE, date]]
  randomised: [[enrollment, ENROLLDT, date]]
  age: [[status, ENROLL_AGE, number]]
  curated_age: [[curated_current, age, number], [curated, age, number]]
  # The legacy demographics table has the year alone.
  born: [[enrollment, BIRTHDT, birth], [demographics, BIRTHDT, birth]]
  sex:
    - [demographics, SEX, sex]
    - [demographics, GENDER, gender]
    - [enrollment, GENDER, gender]
    - [curated_current, SEX, sex]
    - [curated, gen, gen]
  site: [[site, CNO, text], [curated_current, SITE, text], [curated, SITE, text]]
  education: [[socio_economics, EDUCYRS, number], [curated_current, EDUCYRS, number], [curated, EDUCYRS, number]]
  handedness: [[demographics, HANDED, handedness], [socio_economics, HANDED, handedness]]
  hispanic: [[demographics, HISPLAT, number], [curated, HISPLAT, number]]
  curated_onset_age: [[curated_current, ageonset, number], [curated, ageonset, number]]
  curated_diagnosis_age: [[curated_current, agediag, number], [curated, agediag, number]]
  diagnosed: [[pd_diagnosis, PDDXDT, date]]
  onset: [[pd_diagnosis, SXDT, date]]
  onset_year: [[pd_diagnosis, SXYEAR, number]]
  onset_month: [[pd_diagnosis, SXMO, number]]
  side: [[pd_diagnosis, DOMSIDE, side], [curated, DOMSIDE, side]]

subgroups: {ENRLLRRK2: lrrk2, ENRLGBA: gba, ENRLSNCA: snca, ENRLPRKN: prkn, ENRLPINK1: pink1,
            ENRLHPSM: hyposmia, ENRLRBD: rbd}
races: {RAWHITE: white, RABLACK: black, RAASIAN: asian, RAINDALS: american_indian, RAHAWOPI: pacific_islander,
        RANOS: other}
relatives_with_pd: [ANYFAMPD, BIOMOMPD, BIODADPD, FULSIBPD, HAFSIBPD, MAGPARPD, PAGPARPD, MATAUPD, PATAUPD, KIDSPD,
                    FULBROPD, FULSISPD, MAHAFSIBPD, PAHAFSIBPD, MAGFATHPD, MAGMOTHPD, PAGFATHPD, PAGMOTHPD]

# Scores that the curated table supplies when the download lacks a form: score: [forms..., column].
curated_scores:
  updrs1: [updrs1_rater, updrs1_patient, updrs1_score]
  updrs2: [updrs2, updrs2_score]
  updrs3: [updrs3, updrs3_score]
  updrs3_on: [updrs3, updrs3_score_on]
  updrs4: [updrs4, updrs4_score]
  hoehn_yahr: [updrs3, NHY]
  hoehn_yahr_on: [updrs3, NHY_ON]
  schwab_england: [schwab_england, MSEADLG]
  moca: [moca, moca]
  hvlt_recall: [hvlt, hvlt_immediaterecall]
  hvlt_recognition: [hvlt, hvlt_discrimination]
  hvlt_retention: [hvlt, hvlt_retention]
  benton: [benton, bjlot]
  lns: [lns, lns]
  fluency: [semantic_fluency, sft]
  fluency_animals: [semantic_fluency, VLTANIM]
  sdmt: [sdmt, SDMTOTAL]
  gds: [gds, gds]
  stai_state: [stai, stai_state]
  stai_trait: [stai, stai_trait]
  quip: [quip, quip]
  rbdsq: [rbdsq, rem]
  ess: [ess, ess]
  scopa_aut: [scopa_aut, scopa]
  upsit: [upsit, upsit]
  ledd: [ledd, LEDD]
# Likewise without an assay table: analyte: [column, column with the censored results].
curated_assays: {abeta42: [abeta, abeta_txt], ttau: [tau, tau_txt], ptau: [ptau, ptau_txt], alpha_synuclein: [asyn]}
# The current cut leaves a result outside the assay's range empty, and sets a flag to 1 instead.
# analyte: {flag column: [censoring, limit in pg/ml]}. 1475.4 is the cut's own limit, not the assay's 1700.
curated_assay_flags:
  abeta42: {abeta_LLOD: [below, 200], abeta_ULOD: [above, 1475.4]}
  ttau: {tau_LLOD: [below, 80]}
  ptau: {ptau_LLOD: [below, 8]}

ledd:
  drug: [LEDTRT, CMTRT]
  dose: LEDD
  # Their product is a drug's mg per day: strength, units per dose, doses per day.
  daily_mg_terms: [LEDDSTRMG, LEDDOSE, LEDDOSFRQ]
  # Levodopa products: the user guide's LEV, DOP and RYTA, except in other drugs' names; then brands.
  levodopa: "lev(?!othyrox|etirac)|(?<!droxi)dop(?!amin)|ryta|sin[ae]me|stanek|inbrija|isicom|nacom|prolopa\
    |parcopa|duopa|sirio|numient|crexont|dhivy|corbilta|sastravi|lecigon"

dat:
  date: [DATSCAN_DATE, SCAN_DATE]
  regions: {caudate_left: CAUDATE_L, caudate_right: CAUDATE_R, putamen_left: PUTAMEN_L, putamen_right: PUTAMEN_R}
  # Each reference region's table, and the names of a region's column there or in a curated table.
  # That the curated MIA_ columns are Xing's white-matter ratios is inferred.
  references:
    occipital: {table: dat_sbr, columns: ["DATSCAN_{}", "{}"]}
    white_matter: {table: dat_sbr_xing, columns: ["{}_REF_CWM", "MIA_{}"]}

# Every numeric column is a region, except these. Patterns ignore case and punctuation.
freesurfer:
  tables: {freesurfer_thickness: thickness, freesurfer_volume: volume}
  metadata: "^(pagname|infodt|origentry|lastupdate|updatestamp|age.*|sex|cohort)$|imageid|(?<!cau)date|version|fieldstrength"
  field_strength: fieldstrength
  intracranial_volume: "^(etiv|icv|estimatedtotalintracranialvol.*|intracranialvol.*)$"
  summaries: "meanthickness|brainseg|cortexvol|cerebralwhitematter|corticalwhitematter|subcortgray|totalgray|supratentorial|maskvol|surfaceholes|ventriclechoroid|etiv|intracranial|^icv$|hypointens|vessel|5thventricle"

saa: {status: SAA_Status, values: {Positive: "1", Negative: "0"}}
genetics:
  apoe: APOE
  numeric_tables: [risk_scores, ancestry]

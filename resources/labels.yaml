# The meaning of labels in users' tables, for nigra/tables/columns/vocabulary.py.
# Patterns match an entire label in lower case, without spaces, punctuation or accents.

patient: 'pd|parkinsons?(disease)?|patients?|cases?'
# A subgroup is `name` with any of the prefixes and suffixes, such as "de novo PD" or "PD without MCI".
# Other qualifiers (prodromal, suspected, atypical) leave a label unknown.
patient_subgroup:
  name: 'pd|ipd|spd|pwp|pwpd|parkinsons?(disease)?|morbusparkinson|g20'
  prefix: 'idiopathic|sporadic|genetic|familial|denovo|drugnaive|(un)?treated|(un)?medicated|early(onset|stage)?|late(onset|stage)?|youngonset|eo|lo|yo|advanced|mild|moderate|severe|gba1?|lrrk2|snca|prkn|parkin|pink1|td|pigd|(people|persons?|patients?)with'
  suffix: 'patients?|cases?|group|pd|d|(with|without|wo|no|non|n)?(mci|ci|dementia|demented|fog|rbd|lid|icd|dbs|depression|dyskinesias?|hallucinations?)|n|nc|cn|nd|cu|normalcognition|cognitivelynormal|(with)?mildcognitiveimpairment|on|off|ar|tremordominant'
control: '(healthy|normal|unaffected|(age)?matched|elderly|older|spous(e|al))*(controls?|ctrls?|ctls?|ctr|cntrl|cntl|cont|con|co)(group|subjects?)?|hcs?|nc|cn|hv|hs|normal|unaffected|healthy(volunteers?|subjects?|donors?|adults?)?|(no|non|not)(pd|parkinsons?(disease)?)|kontrollen?'
# Recognized groups that are neither patients nor controls.
other: '(i|idiopathic|isolated)?(rbd|remsleepbehaviou?rdisorder)|prodromal(pd)?|swedd|msa[pc]?|multiplesystematrophy|psp(rs|p)?|progressivesupranuclearpalsy|cb[ds]|dlb|lbd|dementiawithlewybodies|et|essentialtremor|ad|alzheimers?(disease)?|als|ftd|(atypical|vascular|druginduced)parkinsonism|hyposmia|diseasecontrols?|others?|qc|blank|pool(ed)?'
# Too common elsewhere to show that a column with an unknown name holds groups.
nonspecific: 'patients?|cases?|nc|cn|hv|hs|co|con|cont|ctr|normal|unaffected'
# A column such as `status` or `type` that has only these labels holds no groups.
not_group: 'enrolled|active|inactive|withdr(ew|awn)|(in)?completed?|lost(tofollowup)?|deceased|dead|died|alive|censored|transplant(ed)?|ok|pass(ed)?|fail(ed)?|valid|on|off|plasma|serum|csf|blood|sample|discovery|validation|replication|train(ing)?|test|married|single|divorced|widowed'
# As a group, or as the label of a coded value in an SPSS, Stata or SAS file, these mean no value.
missing: 'missing(data|value)?|unknown(ornotreported|notreported)?|refused|declined|dontknow|na|noanswer|not(applicable|available|done|assessed|answered|recorded|known|reported)|prefernotto(say|answer)|unabletorate'
# In a column of scores or items, these mean no value too.
missing_measurement: 'nd|nk|unk|notasked|nottested|notmeasured'
# REDCap's predefined missing data codes. A labelled export has them in brackets after their description.
redcap_missing_codes: [NI, INV, UNK, NASK, ASKU, NAV, MSK, NAVU, NP, QS, QI, TRC, UNC, DER, PINF, NINF, OTH, NA]

sex: {female: female, male: male, f: female, m: male, woman: female, man: male, other: null, unknown: null, u: null,
  unknown not reported: null, not reported: null, prefer not to say: null, intersex: null}

# The medication state of a motor exam.
state:
  'off': '(practically|defined)*off(state|meds?|medications?|levodopa|drugs?)?|(meds?|medication)off|offisthetypical.*'
  'on': '(best)?on(state|meds?|medications?|levodopa|drugs?)?|(meds?|medication)on|onisthetypical.*'
  untreated: 'untreated|unmedicated|(drug|treatment|medication)?naive|denovo|(no|noton)(meds?|medications?|treatment)'
  unknown: 'unknown'

# Answers that are read as 1 and 0 in any column of a visits table; then further ones in a checkbox and in a status column.
answers: {'yes': 1, 'no': 0, y: 1, n: 0, positive: 1, negative: 0, pos: 1, neg: 0, present: 1, absent: 0}
checkbox_answers: {checked: 1, unchecked: 0}
status_answers: {'1': 1, '0': 0, 'true': 1, 'false': 0, abnormal: 1, normal: 0, dead: 1, deceased: 1, died: 1, alive: 0,
  unknown: null, inconclusive: null, indeterminate: null, not done: null, not assessed: null}
# The words for an MDS-UPDRS rating, and the numerals of a Hoehn and Yahr stage, from 0.
ratings: [normal, slight, mild, moderate, severe]
stages: ['0', i, ii, iii, iv, v]
# A column of words is read as their ranks, from 0, on the first of these scales that has them all.
ordinal_scales:
  - [none|no|absent|normal, mild, moderate, severe, verysevere]
  - [none|no|absent|normal, slight|minimal, mild, moderate, severe]
  - [never, sometimes, regularly, often]
  - [never, rarely|seldom|occasionally, sometimes, often|frequently, always]

# These patterns match anywhere in a visit label's lower-case words: year1_arm_2 is "year 1".
visits:
  baseline: '\b(base ?line|bl)\b|^((v|t|visit) )?0+$'
  screening: '\b(screening|screen|sc)\b|^pre$'
  # This is the baseline in a table without one, and otherwise precedes it.
  entry: '\b(enroll?ment|initial|intake|inclusion|entry)\b'
  numbered: '^((visit|v|t|ses|session|wave|event|time ?point|tp|instance) )?\d+$'
# The months in each unit of time that a visit label may state.
time_units:
  'months?|mos?|mths?|m': 1
  'years?|yrs?|y': 12
  'weeks?|wks?': 0.229979
  'days?': 0.0328542

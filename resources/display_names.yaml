# The names that figures and tables show in place of codes. Codes match regardless of case and
# separators. A name that is not listed is shown as it is.

# Steps of a participant flow, as the analyses record them. These match exactly.
flow_steps:
  in the cohort: In the cohort
  not in prognosis.groups: Not in the groups analysed
  In group control: Controls

# Columns of the feature tables, analytes and views.
variables:
  updrs1: MDS-UPDRS I
  updrs2: MDS-UPDRS II
  updrs3: MDS-UPDRS III
  updrs3_on: MDS-UPDRS III, ON
  updrs4: MDS-UPDRS IV
  updrs_total: MDS-UPDRS total
  updrs_total_on: MDS-UPDRS total, ON
  hoehn_yahr: Hoehn and Yahr stage
  hoehn_yahr_on: Hoehn and Yahr stage, ON
  tremor: Tremor
  tremor_on: Tremor, ON
  pigd: PIGD
  pigd_on: PIGD, ON
  motor_subtype: Motor subtype
  schwab_england: Schwab and England
  moca: MoCA
  moca_total: MoCA
  mmse: MMSE
  pdq39: Quality of life (PDQ-39)
  pdq39_si: PDQ-39 summary index
  pdq8: Quality of life (PDQ-8)
  nmss: Non-motor symptoms (NMSS)
  bdi: Depression (BDI)
  cesd: Depression (CES-D)
  hvlt_recall: HVLT recall
  hvlt_recognition: HVLT recognition
  hvlt_retention: HVLT retention
  benton: Benton line orientation
  lns: Letter-number sequencing
  fluency: Semantic fluency
  fluency_animals: Animal fluency
  sdmt: Symbol digit
  gds: Depression (GDS)
  stai_state: State anxiety (STAI)
  stai_trait: Trait anxiety (STAI)
  quip: Impulse control (QUIP)
  rbdsq: REM sleep behaviour (RBDSQ)
  ess: Epworth sleepiness
  scopa_aut: SCOPA-AUT
  upsit: Olfaction (UPSIT)
  bp_drop: Blood pressure drop
  ledd: Levodopa equivalent dose
  weight: Weight
  height: Height
  bmi: Body mass index
  age: Age
  sex: Sex
  "sex: female": Female sex
  "sex: male": Male sex
  age x sex: Age-by-sex interaction
  education: Education
  onset_age: Age at onset
  diagnosis_age: Age at diagnosis
  duration: Disease duration
  family_history: Family history
  apoe: APOE genotype
  GRS: Genetic risk score
  META5_PGS: Polygenic score (META5)
  intracranial_volume: Intracranial volume
  pd_ica: PD-ICA atrophy score
  abeta42: Amyloid-beta 42
  ptau: p-tau
  ttau: Total tau
  alpha_synuclein: Alpha-synuclein
  haemoglobin: CSF haemoglobin
  nfl: Neurofilament light
  igf1: IGF-1
  mtdna_deletion: mtDNA deletion
  mtdna_nd1: mtDNA ND1 copies
  mtdna_nd4: mtDNA ND4 copies
  bmp_22_6_total: Total di-22:6-BMP
  bmp_22_6_2_2: 2,2' di-22:6-BMP
  bmp_18_1_total: Total di-18:1-BMP
  axis1: Axis 1
  axis2: Axis 2
  axis3: Axis 3
  sqeuclidean: Squared Euclidean
  cityblock: City block
  clinical: Clinical
  dat: DaT binding
  assays: Assays
  male: Male sex
  cortical_thickness: Cortical thickness
  subcortical_volume: Subcortical volume
  NHY: Hoehn and Yahr stage
  MSEADLG: Schwab and England
  MCATOT: MoCA total
  JLO_TOTRAW: Benton line orientation
  LNS_TOTRAW: Letter-number sequencing
  SDMTOTAL: Symbol digit
  TOTAL_CORRECT: Olfaction (UPSIT)
  VLTANIM: Animal fluency
  VLTVEG: Vegetable fluency
  VLTFRUIT: Fruit fluency
  WGTKG: Weight, kg
  HTCM: Height, cm
  TEMPC: Temperature, °C
  SYSSUP: Systolic pressure, lying
  SYSSTND: Systolic pressure, standing
  DIASUP: Diastolic pressure, lying
  DIASTND: Diastolic pressure, standing
  HRSUP: Heart rate, lying
  HRSTND: Heart rate, standing
  CNRSP: Cranial nerves
  CN1RSP: Cranial nerve I
  CN2RSP: Cranial nerve II
  CN346RSP: Cranial nerves III, IV and VI
  CN5RSP: Cranial nerve V
  CN7RSP: Cranial nerve VII
  CN8RSP: Cranial nerve VIII
  CN910RSP: Cranial nerves IX and X
  CN11RSP: Cranial nerve XI
  CN12RSP: Cranial nerve XII

# Words that may mean something else in a user's table, where they are therefore not replaced.
ambiguous: [attention, benton, cardiovascular, delayed_recall, duration, epilepsy, fluency, language,
            naming, pupillomotor, rls, skin, stroke, thermoregulatory, total_correct, urinary,
            visuospatial]

# Names that keep their capital within a sentence.
eponyms: [Benton, Epworth, Hoehn, Schwab]

# PPMI's items, and the sums of progression_items.yaml. Each is shown as "Label (instrument)".
items:
  MDS-UPDRS I:
    NP1COG: Cognitive impairment
    NP1HALL: Hallucinations
    NP1DPRS: Depressed mood
    NP1ANXS: Anxious mood
    NP1APAT: Apathy
    NP1DDS: Dopamine dysregulation
    NP1SLPN: Sleep problems
    NP1SLPD: Daytime sleepiness
    NP1PAIN: Pain
    NP1URIN: Urinary problems
    NP1CNST: Constipation
    NP1LTHD: Light-headedness
    NP1FATG: Fatigue
  MDS-UPDRS II:
    NP2SPCH: Speech
    NP2SALV: Drooling
    NP2SWAL: Swallowing
    NP2EAT: Eating
    NP2DRES: Dressing
    NP2HYGN: Hygiene
    NP2HWRT: Handwriting
    NP2HOBB: Hobbies
    NP2TURN: Turning in bed
    NP2TRMR: Tremor
    NP2RISE: Getting up
    NP2WALK: Walking and balance
    NP2FREZ: Freezing
  MDS-UPDRS III:
    NP3SPCH: Speech
    NP3FACXP: Facial expression
    NP3RIGN: Rigidity, neck
    NP3RIGRU: Rigidity, right arm
    NP3RIGLU: Rigidity, left arm
    NP3RIGRL: Rigidity, right leg
    NP3RIGLL: Rigidity, left leg
    NP3FTAPR: Finger tapping, right
    NP3FTAPL: Finger tapping, left
    NP3HMOVR: Hand movements, right
    NP3HMOVL: Hand movements, left
    NP3PRSPR: Pronation-supination, right
    NP3PRSPL: Pronation-supination, left
    NP3TTAPR: Toe tapping, right
    NP3TTAPL: Toe tapping, left
    NP3LGAGR: Leg agility, right
    NP3LGAGL: Leg agility, left
    NP3RISNG: Arising from a chair
    NP3GAIT: Gait
    NP3FRZGT: Freezing of gait
    NP3PSTBL: Postural stability
    NP3POSTR: Posture
    NP3BRADY: Body bradykinesia
    NP3PTRMR: Postural tremor, right
    NP3PTRML: Postural tremor, left
    NP3KTRMR: Kinetic tremor, right
    NP3KTRML: Kinetic tremor, left
    NP3RTARU: Rest tremor, right arm
    NP3RTALU: Rest tremor, left arm
    NP3RTARL: Rest tremor, right leg
    NP3RTALL: Rest tremor, left leg
    NP3RTALJ: Rest tremor, lip or jaw
    NP3RTCON: Constancy of rest tremor
  MDS-UPDRS IV:
    NP4WDYSK: Time with dyskinesias
    NP4DYSKI: Impact of dyskinesias
    NP4OFF: Time in the OFF state
    NP4FLCTI: Impact of fluctuations
    NP4FLCTX: Complexity of fluctuations
    NP4DYSTN: Painful OFF-state dystonia
  MoCA:
    MCAALTTM: Trail making
    MCACUBE: Cube copy
    MCACLCKC: Clock contour
    MCACLCKN: Clock numbers
    MCACLCKH: Clock hands
    MCALION: Naming, lion
    MCARHINO: Naming, rhinoceros
    MCACAMEL: Naming, camel
    MCAFDS: Forward digit span
    MCABDS: Backward digit span
    MCAVIGIL: Vigilance
    MCASER7: Serial sevens
    MCASNTNC: Sentence repetition
    MCAVF: Verbal fluency
    MCAVFNUM: Verbal fluency, words
    MCAABSTR: Abstraction
    MCADATE: Orientation, date
    MCAMONTH: Orientation, month
    MCAYR: Orientation, year
    MCADAY: Orientation, day
    MCAPLACE: Orientation, place
    MCACITY: Orientation, city
    visuospatial: Visuospatial
    naming: Naming
    attention: Attention
    language: Language
    delayed_recall: Delayed recall
    moca_visuospatial: Visuospatial
    moca_naming: Naming
    moca_digits: Digit span
    moca_delayed_recall: Delayed recall
  HVLT:
    HVLTRDLY: Delayed recall
    HVLTREC: Recognition
    HVLTFPRL: Related false positives
    HVLTFPUN: Unrelated false positives
  SCOPA-AUT:
    gastrointestinal_up: Upper gastrointestinal
    gastrointestinal_down: Lower gastrointestinal
    urinary: Urinary
    cardiovascular: Cardiovascular
    thermoregulatory: Thermoregulatory
    pupillomotor: Pupillomotor
    skin: Heat and cold intolerance
  GDS:
    GDSSATIS: Satisfied with life
    GDSGSPIR: Good spirits
    GDSHAPPY: Happy
    GDSALIVE: Glad to be alive
    GDSENRGY: Full of energy
    GDSDROPD: Dropped activities
    GDSEMPTY: Life feels empty
    GDSBORED: Bored
    GDSAFRAD: Afraid
    GDSHLPLS: Helpless
    GDSHOME: Stays at home
    GDSMEMRY: Memory problems
    GDSWRTLS: Worthless
    GDSHOPLS: Hopeless
    GDSBETER: Others are better off
  QUIP:
    TMGAMBLE: Excessive gambling
    TMSEX: Excessive sexual behaviour
    TMBUY: Excessive buying
    TMEAT: Excessive eating
    CNTRLGMB: Control of gambling
    CNTRLSEX: Control of sexual behaviour
    CNTRLBUY: Control of buying
    CNTRLEAT: Control of eating
    TMTORACT: Hobbyism
    TMTMTACT: Punding
    TMTRWD: Walkabout
    TMDISMED: Medication overuse
    CNTRLDSM: Control of medication use
  RBDSQ:
    DRMVIVID: Vivid dreams
    DRMAGRAC: Aggressive dreams
    DRMNOCTB: Dreams match behaviour
    SLPLMBMV: Limb movements in sleep
    SLPINJUR: Injury in sleep
    DRMVERBL: Speaking in sleep
    DRMFIGHT: Sudden movements in sleep
    DRMUMV: Complex movements in sleep
    DRMOBJFL: Objects fall near the bed
    MVAWAKEN: Woken by movements
    DRMREMEM: Dream recall
    SLPDSTRB: Disturbed sleep
    STROKE: Stroke
    HETRA: Head trauma
    PARKISM: Parkinsonism
    RLS: Restless legs
    NARCLPSY: Narcolepsy
    DEPRS: Depression
    EPILEPSY: Epilepsy
    BRNINFM: Brain inflammation
    CNSOTH: Other nervous system disease
  Epworth:
    ESS1: Dozing while reading
    ESS2: Dozing at the television
    ESS3: Dozing in public
    ESS4: Dozing as a passenger
    ESS5: Dozing when lying down
    ESS6: Dozing while talking
    ESS7: Dozing after lunch
    ESS8: Dozing in traffic

# Codes that end in a number: STAIAD7 is shown as "STAI item 7".
numbered_items:
  BJLOT: Benton line orientation, item
  Genetic_PRS_PC: Ancestry component
  HVLTRT: HVLT immediate recall, trial
  MCAREC: MoCA delayed recall, word
  SCAU: SCOPA-AUT item
  STAIAD: STAI item
  UPSITBK: UPSIT booklet

# Shown with their side, as in "Left caudate" for caudate_left, Left-Caudate or lh_caudate.
regions:
  accumbens_area: nucleus accumbens
  amygdala: amygdala
  caudate: caudate
  hippocampus: hippocampus
  pallidum: pallidum
  putamen: putamen
  anterior_putamen: anterior putamen
  posterior_putamen: posterior putamen
  thalamus: thalamus
  thalamus_proper: thalamus
  VentralDC: ventral diencephalon
  bankssts: banks of the superior temporal sulcus
  caudalanteriorcingulate: caudal anterior cingulate
  caudalmiddlefrontal: caudal middle frontal
  cuneus: cuneus
  entorhinal: entorhinal
  frontalpole: frontal pole
  fusiform: fusiform
  inferiorparietal: inferior parietal
  inferiortemporal: inferior temporal
  insula: insula
  isthmuscingulate: isthmus of the cingulate
  lateraloccipital: lateral occipital
  lateralorbitofrontal: lateral orbitofrontal
  lingual: lingual
  medialorbitofrontal: medial orbitofrontal
  middletemporal: middle temporal
  paracentral: paracentral
  parahippocampal: parahippocampal
  parsopercularis: pars opercularis
  parsorbitalis: pars orbitalis
  parstriangularis: pars triangularis
  pericalcarine: pericalcarine
  postcentral: postcentral
  posteriorcingulate: posterior cingulate
  precentral: precentral
  precuneus: precuneus
  rostralanteriorcingulate: rostral anterior cingulate
  rostralmiddlefrontal: rostral middle frontal
  superiorfrontal: superior frontal
  superiorparietal: superior parietal
  superiortemporal: superior temporal
  supramarginal: supramarginal
  temporalpole: temporal pole
  transversetemporal: transverse temporal

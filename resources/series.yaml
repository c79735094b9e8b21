# Classification of image series. The regular expressions are searched in the series description,
# in lower case and with a space for every run of punctuation. The keys of `exclude` are the skip
# reasons that series.tsv shows.
t1:
  include: '\b(s|3d)?t1|mp ?2?rage|spgr|bravo|\btfe\b|\btfl\b|\b3d sag\b|\bsag 3d\b'
  exclude:
    a localiser: 'locali[sz]er|scout|survey|calibration|\bloc\b'
    a neuromelanin scan: 'gre ?mt|\bnm\b|neuromelanin|\bmtc?\b'
    not T1-weighted: '\bt2|flair|\bpdw|dti|dwi|diff|bold|fmri|\bswi\b|\basl\b|\btof\b|space'
    a quantitative map: 'field ?map|\bb[01] ?map|[tr]1 ?map|t1 ?rho|\bphase\b|\binv ?[12]\b|mp2rage.*\b(t1|div) images'
    a reformatted image: '\bmpr (cor|tra|ax)|reformat|\bmip\b'
    contrast-enhanced: '\bc\+|\+ ?c\b|\bgad|\bgd\b|\bpost\b|(?<!no )(?<!non )(?<!pre )(?<!without )\bcontrast'
  # Siemens's copy without distortion correction.
  uncorrected: '\bnd\b'
  # The T1-weighted image of an MP2RAGE.
  uniform: '\buni(t1|den)?\b'
# Values of ImageType or ComplexImageComponent that rule out a T1, with a space for _.
image_type:
  map: [MAP, T1 MAP, T1MAP, R1 MAP, T2 MAP, T2 STAR MAP, B0 MAP, B1 MAP, FIELD MAP, QUANTITY]
  reformat: [REFORMATTED, MPR, PROJECTION IMAGE, MIP, SCREEN SAVE]
  # These too, unless a magnitude value accompanies them.
  non_magnitude: [P, PHASE, PHASE MAP, R, REAL, I, IMAGINARY]
  magnitude: [M, MAGNITUDE, UNI]
dat:
  include: '\bdat|ioflupane|fp ?cit'
  other_tracer: 'trodat|hmpao|\becd\b|ceretec|neurolite|mibg|mibi|\bmdp\b|\bhdp\b|bone|cardi|perfusion|ibzm|technetium|99 ?m|tc ?99|pe2i|av ?133|\bfdg\b'
  # The core laboratory's reconstruction is preferred to a site's.
  preferred: 'reconstructed'
# PatientID values that de-identification tools give to every patient.
placeholder_patient_id: '^(anon(ymi[sz]ed|ymous)?|unknown|none|na|n a|patient|noid|0*)$'
# The allowed sidecar fields. All other header fields are dropped.
sidecar: [Modality, Manufacturer, ManufacturersModelName, MagneticFieldStrength, MRAcquisitionType,
  ScanningSequence, SequenceVariant, RepetitionTime, EchoTime, InversionTime, FlipAngle,
  SliceThickness, SpacingBetweenSlices, ImageType, NonlinearGradientCorrection,
  ConversionSoftware, ConversionSoftwareVersion]

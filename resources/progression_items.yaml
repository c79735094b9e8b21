# The 122 items of Dadu et al. (2022), by instrument, from the feature tables.
#   items: used unchanged        scores: columns of the scores table
#   sums: a derived item. Of several formulas, the first whose terms are all present is used.
instruments:
  MDS-UPDRS I:
    items: NP1COG NP1HALL NP1DPRS NP1ANXS NP1APAT NP1DDS NP1SLPN NP1SLPD NP1PAIN NP1URIN NP1CNST
      NP1LTHD NP1FATG
  MDS-UPDRS II:
    items: NP2SPCH NP2SALV NP2SWAL NP2EAT NP2DRES NP2HYGN NP2HWRT NP2HOBB NP2TURN NP2TRMR NP2RISE
      NP2WALK NP2FREZ
  MDS-UPDRS III:
    items: NP3SPCH NP3FACXP NP3RIGN NP3RIGRU NP3RIGLU NP3RIGRL NP3RIGLL NP3FTAPR NP3FTAPL NP3HMOVR
      NP3HMOVL NP3PRSPR NP3PRSPL NP3TTAPR NP3TTAPL NP3LGAGR NP3LGAGL NP3RISNG NP3GAIT NP3FRZGT
      NP3PSTBL NP3POSTR NP3BRADY NP3PTRMR NP3PTRML NP3KTRMR NP3KTRML NP3RTARU NP3RTALU NP3RTARL
      NP3RTALL NP3RTALJ NP3RTCON NHY
  Cranial nerves: {items: CN2RSP CN346RSP CN8RSP}
  MoCA:
    items: MCATOT MCAABSTR MCAVFNUM
    sums:
      visuospatial: [MCAALTTM MCACUBE MCACLCKC MCACLCKN MCACLCKH, moca_visuospatial]
      naming: [MCALION MCARHINO MCACAMEL, moca_naming]
      attention: [MCAFDS MCABDS MCAVIGIL MCASER7, moca_digits MCAVIGIL MCASER7]
      language: [MCASNTNC MCAVF]
      delayed_recall: [MCAREC1 MCAREC2 MCAREC3 MCAREC4 MCAREC5, moca_delayed_recall]
  HVLT: {items: HVLTRT1 HVLTRT2 HVLTRT3 HVLTRDLY HVLTREC}
  Semantic fluency: {items: VLTANIM VLTVEG VLTFRUIT}
  Letter-number sequencing: {scores: {LNS_TOTRAW: lns}}
  Line orientation: {scores: {JLO_TOTRAW: benton}}
  Symbol digit: {items: SDMTOTAL}
  SCOPA-AUT:
    sums:
      gastrointestinal_up: [SCAU1 SCAU2 SCAU3]
      gastrointestinal_down: [SCAU4 SCAU5 SCAU6 SCAU7]
      urinary: [SCAU8 SCAU9 SCAU10 SCAU11 SCAU12 SCAU13]
      cardiovascular: [SCAU14 SCAU15 SCAU16]
      thermoregulatory: [SCAU17 SCAU18]
      pupillomotor: [SCAU19]
      skin: [SCAU20 SCAU21]
    # 9 is "uses a catheter", which scores 3.
    highest: 3
  STAI: {scores: {stai_state: stai_state, stai_trait: stai_trait}}
  GDS: {scores: {gds: gds}}
  QUIP: {items: TMSEX CNTRLSEX TMBUY TMEAT CNTRLEAT TMTORACT TMTMTACT}
  RBDSQ:
    items: DRMVIVID DRMAGRAC DRMNOCTB SLPLMBMV SLPINJUR DRMVERBL DRMFIGHT DRMUMV DRMOBJFL MVAWAKEN
      DRMREMEM SLPDSTRB HETRA RLS DEPRS
  Epworth: {items: ESS1 ESS2 ESS3 ESS4 ESS5 ESS6 ESS7 ESS8}

higher_is_better: [MoCA, HVLT, Semantic fluency, Letter-number sequencing, Line orientation, Symbol digit]

# Every item that is imported, under PPMI's names, by form. An entry is
#   range: lowest and highest valid value      missing: codes that mean no value
#   extra: valid codes outside the range       items: names; A{1..3} stands for A1 A2 A3
# Other values are read as missing, and listed in the import report.
# `role` names an entry for the formulas in cohorts/scores.py.

updrs1_rater:
  - &updrs {role: updrs1_rater, range: [0, 4], missing: [101], items: NP1COG NP1HALL NP1DPRS NP1ANXS NP1APAT NP1DDS}
updrs1_patient:
  - {<<: *updrs, role: updrs1_patient, items: NP1SLPN NP1SLPD NP1PAIN NP1URIN NP1CNST NP1LTHD NP1FATG}
updrs2:
  - <<: *updrs
    role: updrs2
    items: NP2SPCH NP2SALV NP2SWAL NP2EAT NP2DRES NP2HYGN NP2HWRT NP2HOBB NP2TURN NP2TRMR NP2RISE
      NP2WALK NP2FREZ
updrs3:
  - <<: *updrs
    role: updrs3_other
    items: NP3SPCH NP3FACXP NP3RIGN NP3RIGRU NP3RIGLU NP3RIGRL NP3RIGLL NP3FTAPR NP3FTAPL NP3HMOVR
      NP3HMOVL NP3PRSPR NP3PRSPL NP3TTAPR NP3TTAPL NP3LGAGR NP3LGAGL NP3RISNG NP3POSTR NP3BRADY
  - {<<: *updrs, role: updrs3_gait, items: NP3GAIT NP3FRZGT NP3PSTBL}
  - <<: *updrs
    role: updrs3_tremor
    items: NP3PTRMR NP3PTRML NP3KTRMR NP3KTRML NP3RTARU NP3RTALU NP3RTARL NP3RTALL NP3RTALJ NP3RTCON
  - {range: [0, 5], missing: [101], items: NHY}
updrs4:
  - {<<: *updrs, role: updrs4, items: NP4WDYSK NP4DYSKI NP4OFF NP4FLCTI NP4FLCTX NP4DYSTN}
schwab_england:
  - {range: [0, 100], items: MSEADLG}
moca:
  - role: moca
    range: [0, 1]
    items: MCAALTTM MCACUBE MCACLCKC MCACLCKN MCACLCKH MCALION MCARHINO MCACAMEL MCAFDS MCABDS MCAVIGIL
      MCAVF MCAREC{1..5} MCADATE MCAMONTH MCAYR MCADAY MCAPLACE MCACITY
  - {role: moca, range: [0, 2], items: MCASNTNC MCAABSTR}
  - {role: moca, range: [0, 3], items: MCASER7}
  - {range: [0, 99], items: MCAVFNUM}
  - {range: [0, 30], items: MCATOT}
hvlt:
  - {role: hvlt_trials, range: [0, 12], items: "HVLTRT{1..3}"}
  - {range: [0, 12], items: HVLTRDLY HVLTREC HVLTFPRL HVLTFPUN}
benton:
  - {role: benton, range: [0, 1], items: "BJLOT{1..30}"}
  - {range: [0, 15], items: JLO_TOTRAW}
lns:
  - {role: lns, range: [0, 1], items: "LNS{1..7}A LNS{1..7}B LNS{1..7}C"}
  - {range: [0, 21], items: LNS_TOTRAW}
semantic_fluency:
  - {role: fluency, range: [0, 99], items: VLTANIM VLTVEG VLTFRUIT}
sdmt:
  - {range: [0, 110], items: SDMTOTAL}
stai:
  - {role: stai_state, range: [1, 4], items: "STAIAD{3..4} STAIAD{6..7} STAIAD9 STAIAD{12..14} STAIAD{17..18}"}
  - {role: stai_state_reversed, range: [1, 4], items: "STAIAD{1..2} STAIAD5 STAIAD8 STAIAD{10..11} STAIAD{15..16} STAIAD{19..20}"}
  - {role: stai_trait, range: [1, 4], items: "STAIAD22 STAIAD{24..25} STAIAD{28..29} STAIAD{31..32} STAIAD35 STAIAD{37..38} STAIAD40"}
  - {role: stai_trait_reversed, range: [1, 4], items: "STAIAD21 STAIAD23 STAIAD{26..27} STAIAD30 STAIAD{33..34} STAIAD36 STAIAD39"}
gds:
  - {role: gds_reversed, range: [0, 1], items: GDSSATIS GDSGSPIR GDSHAPPY GDSALIVE GDSENRGY}
  - {role: gds, range: [0, 1], items: GDSDROPD GDSEMPTY GDSBORED GDSAFRAD GDSHLPLS GDSHOME GDSMEMRY GDSWRTLS GDSHOPLS GDSBETER}
quip:
  - {role: quip_urge, range: [0, 1], items: TMGAMBLE TMSEX TMBUY TMEAT}
  - {role: quip_control, range: [0, 1], items: CNTRLGMB CNTRLSEX CNTRLBUY CNTRLEAT}
  - {role: quip_other, range: [0, 1], items: TMTORACT TMTMTACT TMTRWD}
  - {range: [0, 1], missing: [2], items: TMDISMED CNTRLDSM}
rbdsq:
  - role: rbdsq_sleep
    range: [0, 1]
    items: DRMVIVID DRMAGRAC DRMNOCTB SLPLMBMV SLPINJUR DRMVERBL DRMFIGHT DRMUMV DRMOBJFL MVAWAKEN DRMREMEM
      SLPDSTRB
  - {role: rbdsq_disease, range: [0, 1], items: STROKE HETRA PARKISM RLS NARCLPSY DEPRS EPILEPSY BRNINFM CNSOTH}
ess:
  - {role: ess, range: [0, 3], items: "ESS{1..8}"}
scopa_aut:
  # 9 is "uses a catheter" in the first entry and "not applicable" in the second.
  - {role: scopa_general, range: [0, 3], extra: [9], items: "SCAU{1..21}"}
  - {role: scopa_sexual, range: [0, 3], extra: [9], items: "SCAU{22..25}"}
upsit:
  - {role: upsit_booklets, range: [0, 10], items: "UPSITBK{1..4}"}
  - {range: [0, 40], items: TOTAL_CORRECT}
vitals:
  - {range: [20, 350], items: WGTKG}
  - {range: [100, 250], items: HTCM}
  - {range: [30, 45], items: TEMPC}
  - {range: [40, 300], items: SYSSUP SYSSTND}
  - {range: [20, 250], items: DIASUP DIASTND HRSUP HRSTND}
cranial_nerves:
  - &nerves {range: [0, 1], missing: [2, 3], items: CN1RSP CN2RSP CN346RSP CN5RSP CN7RSP CN8RSP CN910RSP CN11RSP CN12RSP}
neuro_exam:
  - {<<: *nerves, items: CNRSP}

# Planned months from baseline. Screening is about 60 days before it.
months: {SC: -2, SCBL: 0, BL: 0, V01: 3, V02: 6, V03: 9, V04: 12, V05: 18, V06: 24, V07: 30, V08: 36,
         V09: 42, V10: 48, V11: 54, V12: 60, V13: 72, V14: 84, V15: 96, V16: 108, V17: 120, V18: 132,
         V19: 144, V20: 156, V21: 168, V22: 180, V23: 192, V24: 204, V25: 216,
         R01: 6, R04: 18, R06: 30, R08: 42, R10: 54, R12: 66, R13: 78, R14: 90, R15: 102, R16: 114,
         R17: 126, R18: 138, R19: 150, R20: 162, R21: 174, R22: 186, R23: 198, R24: 210}
# Phone visits, whose number is their month.
phone_visit_pattern: "P[0-9]+|T(?!17|19|84)[0-9]{2}"
# Visits without a planned month, which take it from their date. Any other code has no month.
unscheduled_visit_pattern: "ST|PW|U[0-9]+|RS[0-9]|SC99|T[0-9]+"
# Early assay files spell visits out; "Visit 05" is V05.
codes_by_name: {Baseline Collection: BL, Baseline: BL, Screening Visit: SC, Screening: SC, Symptomatic Therapy: ST,
          Premature Withdrawal: PW}

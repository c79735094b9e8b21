"""LEDD on literal logs. The expected values follow the rules of PPMI's user guide."""

import numpy as np
import pytest

from tests.unit.cohorts.helpers import SDMT

HEADER = "PATNO,STARTDT,STOPDT,LEDTRT,LEDDSTRMG,LEDDOSE,LEDDOSFRQ,LEDD\n"
LOG = "LEDD_Concomitant_Medication_Log"
FORM = "Symbol_Digit_Modalities_Test"
ENTACAPONE = "Entacapone,200,1,3,LD x 0.33"
CASES = {
    "separate inhibitor": (["Sinemet,100,1,3,300", ENTACAPONE], 399),
    "combination beside levodopa": (
        ["Sinemet,100,1,1,100", "Carbidopa/Levodopa/Entacapone,100,1,4,LD x 0.33"],
        665,
    ),
    "combination alone": (["Stalevo,100,1,4,LD x 0.33"], 532),
    "offset": (["Sinemet,100,1,3,300", "Entacapone,200,1,4,(600.0 + LD) x 0.33"], 597),
    "offset alone": (["Entacapone,200,1,4,(600.0 + LD) x 0.33"], 198),
    "offset on a combination": (["Stalevo,50,1,3,(150.0 + LD) x 0.33"], 249),
    "Stanek": (["Stanek,100,1,4,400", "Sinemet,100,1,1,100", "Opicapone,50,1,1,LD x 0.5"], 750),
    "two formulas": (["Rytary,,,,400", ENTACAPONE, "Safinamide,,,,LD x 0.1"], 572),
    "agonists are not multiplied": (["Madopar,,,,200", "Ropinirole,,,,160", ENTACAPONE], 426),
    "names with LEV or DOP": (["LEVOCOMP,,,,100", "DOPADURA,,,,100", ENTACAPONE], 266),
    "other drugs with DOP": (["Dopamine agonist,,,,100", "Nacom,,,,100", ENTACAPONE], 233),
    "empty LEDD with a strength": (["Sinemet,100,1.5,4,"], 600),
    "stated LEDD before the strength": (["Rytary,195,2,3,585"], 585),
    "decimal comma": (["Sinemet,,,,300", 'Comtan,,,,"ld*0,33"'], 399),
    "combination without a strength": (["Sinemet,,,,100", "Stalevo,,1,4,LD x 0.33"], np.nan),
    "strength of zero": (["Sinemet,,,,100", "Stalevo,0,1,4,LD x 0.33"], np.nan),
    "invalid formula": (["Stalevo,100,1,4,LD x ?"], np.nan),
    "strength of another drug": (["Sinemet,,,,100", "Levothyroxine,0.1,1,1,"], np.nan),
    "nothing to multiply": (["Ropinirole,,,,160", ENTACAPONE], np.nan),
}


def load_logs(load, logs):
    """Import one participant per list of rows, each with one visit while all rows are active."""
    identifiers = range(1000, 1000 + len(logs))
    rows = [
        f"{n},01/2012,,{row}\n" for n, log in zip(identifiers, logs, strict=True) for row in log
    ]
    form = {"PATNO": identifiers, "EVENT_ID": "V04", "INFODT": "03/2012", "SDMTOTAL": 40}
    status = {"PATNO": identifiers, "COHORT": 1, "ENROLL_DATE": "02/2011"}
    return load({FORM: form, LOG: HEADER + "".join(rows)}, status=status)


def test_compute_ledd_includes_start_and_stop_months(load):
    log = """PATNO,LEDTRT,STARTDT,STOPDT,LEDD
3001,Sinemet,03/2012,03/2013,300
3001,Pramipexole,03/2012,,100
3001,Entacapone,03/2013,03/2013,LD x 0.33
3001,Amantadine,01/2015,,
"""
    visits = ["3001,BL,02/2011", "3001,V04,03/2012", "3001,V06,03/2013", "3001,V08,04/2013"]
    visits += ["3001,V10,02/2015", "3002,V04,03/2012"]
    form = "PATNO,EVENT_ID,INFODT,SDMTOTAL\n" + "".join(f"{visit},40\n" for visit in visits)
    scores = load({SDMT: form, "LEDD_Concomitant_Medication_Log": log})["scores"]
    np.testing.assert_allclose(scores["ledd"], [0, 400, 499, 100, np.nan, np.nan])


def test_compute_ledd_follows_user_guide_and_logs_missing_totals(load):
    tables = load_logs(load, [log for log, _ in CASES.values()])
    scores = tables["scores"]
    expected = {name: total for name, (_, total) in CASES.items()}
    assert dict(zip(CASES, scores["ledd"], strict=True)) == pytest.approx(expected, nan_ok=True)
    assert set(tables["set_aside"]["participant"]) == set(
        scores.loc[scores["ledd"].isna(), "participant"]
    )


def test_compute_ledd_of_combination_tablet_equals_its_ingredients(load):
    rng = np.random.default_rng(0)
    combined, separate = [], []
    for strength, units, frequency, other_dose in rng.integers(1, [200, 4, 7, 900], (30, 4)):
        others = [f"Sinemet,,,,{other_dose}", "Rasagiline,1,1,1,100"]
        combined.append([f"Stalevo,{strength},{units},{frequency},LD x 0.33", *others])
        separate.append([*others, ENTACAPONE, f"Levodopa,,,,{strength * units * frequency}"])
    totals = load_logs(load, combined + separate)["scores"]["ledd"].to_numpy()
    np.testing.assert_allclose(totals[:30], totals[30:], equal_nan=False)


def test_compute_ledd_counts_only_parkinsons_drugs_of_general_log(load):
    log = """PATNO,CMTRT,STARTDT,STOPDT,DISMED,LEDD
3001,LEVOFLOXACIN,01/2012,,0,
3001,SINEMET,01/2012,,1,300
3001,COMTAN,01/2012,,1,(150.0 + LD) x 0.33
3002,STALEVO,01/2012,,1,LD x 0.33
"""
    form = "PATNO,EVENT_ID,INFODT,SDMTOTAL\n3001,V04,03/2012,40\n3002,V04,03/2012,40\n"
    scores = load({FORM: form, "Concomitant_Medications": log})["scores"]
    np.testing.assert_allclose(scores["ledd"], [448.5, np.nan])


def test_compute_ledd_is_missing_if_log_has_no_selected_participant(load):
    form = "PATNO,EVENT_ID,INFODT,SDMTOTAL\n3001,V04,03/2012,40\n"
    scores = load({FORM: form, LOG: HEADER + "9999,01/2012,,Sinemet,,,,300\n"})["scores"]
    np.testing.assert_array_equal(scores["ledd"], [np.nan])

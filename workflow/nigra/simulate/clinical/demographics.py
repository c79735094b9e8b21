"""Simulate PPMI's status, demographics, history and medication tables."""

import numpy as np
import pandas as pd

from nigra.simulate.cohort import SimulatedCohort, build_form_keys, format_month_year
from nigra.simulate.course import STUDY_MONTHS, compute_dose

# arm: COHORT, COHORT_DEFINITION, ENROLL_CAT, APPRDX
_ARM_CODES = {
    "de_novo": (1, "Parkinson's Disease", "PD", 1),
    "control": (2, "Healthy Control", "HC", 2),
    "swedd": (3, "SWEDD", "SWEDD", 3),
    "prodromal": (4, "Prodromal", "PRODROMA", 4),
    "genetic": (1, "Parkinson's Disease", "GENPD", 5),
    "later": (1, "Parkinson's Disease", "PD", 1),
    "screen_failure": (1, "Parkinson's Disease", "", 1),
}


def draw_demographic_tables(
    cohort: SimulatedCohort, is_legacy: bool, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Draw the participant-level tables of `cohort` from `rng`, by table name.

    `is_legacy` selects the legacy layout's codes. Each table has all columns; the writer keeps
    those of the file's header.
    """
    participants = cohort.participants
    participant_count, arm = len(participants), participants["arm"]
    is_enrolled = arm != "screen_failure"
    codes = pd.DataFrame(_ARM_CODES, ["COHORT", "COHORT_DEFINITION", "ENROLL_CAT", "APPRDX"]).T
    is_white = rng.random(participant_count) < 0.92
    onset = participants["diagnosed"] - rng.integers(2, 30, participant_count)
    has_left = participants["last_month"] < STUDY_MONTHS
    status = np.where(has_left, "Withdrew", "Enrolled")
    if not is_legacy:
        status = np.where(np.isfinite(participants["death_month"]), "Withdraw Deceased", status)
    status_date = participants["enrolled"] + has_left * (participants["last_month"] + 1)
    participant_rows = build_form_keys(
        participants.assign(visit="SC", date=participants["enrolled"] - 1)
    ).assign(
        **codes.loc[arm].set_axis(participants.index).infer_objects(),
        ENROLL_DATE=format_month_year(participants["enrolled"]).where(is_enrolled),
        ENROLLDT=format_month_year(participants["enrolled"]),
        ENROLL_AGE=participants["age"].round(1).where(is_enrolled),
        ENROLL_STATUS=np.where(is_enrolled, status, "Excluded" if is_legacy else "Screen failed"),
        STATUS_DATE=format_month_year(status_date),
        ENRLLRRK2=(arm == "genetic").astype(int),
        ENRLSRDC=np.where((arm == "de_novo") & (rng.random(participant_count) < 0.54), 1, np.nan),
        ENRLRBD=(arm == "prodromal").astype(int),
        DESCRP_CAT=arm.map({"genetic": "LRRK2+", "prodromal": "RBD"}),
        BIRTHDT=format_month_year(participants["born"]),
        SEX=participants["male"].astype(int),
        GENDER=np.where(participants["male"], 2, rng.integers(0, 2, participant_count)),
        gen=2 - participants["male"],
        HANDED=rng.choice([1, 2, 3], participant_count, p=[0.87, 0.1, 0.03]),
        HISPLAT=(rng.random(participant_count) < 0.03).astype(int),
        RAWHITE=is_white.astype(int),
        RABLACK=(~is_white).astype(int),
        EDUCYRS=participants["education"],
        BIOMOMPD=(participants["has_disease"] & (rng.random(participant_count) < 0.12)).astype(int),
        MATAUPD=np.where(rng.random(participant_count) < 0.04, 2, 0),
        CNO=participants["site"].astype(str).str.zfill(3),
        SITE=participants["site"],
        PDDXDT=format_month_year(participants["diagnosed"]),
        SXDT=format_month_year(onset),
        SXMO=onset % 12 + 1,
        SXYEAR=onset // 12,
        DOMSIDE=participants["side"],
    )
    transferred = participant_rows[rng.random(participant_count) < 0.2].assign(EVENT_ID="TRANS")
    transferred["EDUCYRS"] += np.arange(len(transferred)) % 20 == 0
    birth_year = (participants["born"] // 12).astype(str)
    is_original_cohort = arm.isin(["de_novo", "control", "swedd"])
    medication_log = _build_medication_log(participants)
    return {
        "status": participant_rows,
        "demographics": participant_rows.assign(BIRTHDT=birth_year)
        if is_legacy
        else participant_rows,
        "enrollment": participant_rows[is_enrolled],
        "site": participant_rows,
        "curated": participant_rows[is_original_cohort].assign(
            EVENT_ID="BL", YEAR=0, age=participants["age"].round(2)
        ),
        "socio_economics": participant_rows
        if is_legacy
        else pd.concat([transferred, participant_rows]),
        "family_history": participant_rows,
        "pd_diagnosis": participant_rows[participants["has_disease"]],
        "age_at_visit": build_form_keys(cohort.visits).assign(
            AGE_AT_VISIT=(
                cohort.visits["age"] + (cohort.visits["date"] - cohort.visits["enrolled"]) / 12
            ).round(1)
        ),
        "ledd": medication_log,
        "conmed": medication_log.assign(CMTRT=medication_log["LEDTRT"], DISMED=1),
    }


def _build_medication_log(participants: pd.DataFrame) -> pd.DataFrame:
    """One row per year of levodopa; some patients add entacapone, without effect, at 30 months."""
    treated = participants[participants["treated_from"] <= participants["last_month"]]
    offsets = pd.DataFrame({"months_on_treatment": range(0, STUDY_MONTHS, 12)})
    periods = treated.merge(offsets, how="cross")
    periods["month"] = periods["treated_from"] + periods["months_on_treatment"]
    # A visit may be two months late, so the log continues that long.
    periods = periods[periods["month"] <= periods["last_month"] + 2]
    start = periods["enrolled"] + periods["month"]
    dose = compute_dose(periods["motor_rate"], periods["months_on_treatment"])
    levodopa = pd.DataFrame(
        {
            "PATNO": periods["participant"],
            "LEDTRT": "Carbidopa/Levodopa",
            "STARTDT": format_month_year(start),
            "STOPDT": format_month_year(start + 11).where(
                periods["participant"].duplicated(keep="last")
            ),
            "LEDD": dose.astype(int).astype(str),
        }
    )
    entacapone = pd.DataFrame(
        {
            "PATNO": treated["participant"],
            "LEDTRT": "Entacapone",
            "STARTDT": format_month_year(treated["enrolled"] + treated["treated_from"] + 30),
            "LEDD": "LD x 0.33",
        }
    ).iloc[::4]
    log = pd.concat([levodopa, entacapone], ignore_index=True).assign(EVENT_ID="LOG")
    return log.sort_values("PATNO", kind="stable")

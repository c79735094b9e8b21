"""Simulate item responses to PPMI's clinical forms."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from nigra.cohorts.instruments import InstrumentItem, list_items_with_role, load_instruments
from nigra.simulate.cohort import SimulatedCohort, build_form_keys


class _FormModel(NamedTuple):
    """The intercept (`healthy`) and effects, in logits, of an item's fraction of its range."""

    domain: str
    healthy: float
    disease: float
    axis1: float
    axis2: float
    per_year: float
    per_decade_of_age: float
    skipped_visits: str = "SC V02"


_FORMS = {
    "updrs1_rater": _FormModel("sleep", -3.6, 0.6, 0.2, 0.3, 0.10, 0.0, ""),
    "updrs1_patient": _FormModel("sleep", -2.6, 0.6, 0.3, 0.2, 0.10, 0.1, ""),
    "updrs2": _FormModel("motor", -5.0, 2.8, 0.5, 0.1, 0.14, 0.1, ""),
    "updrs3": _FormModel("motor", -4.8, 3.1, 0.4, 0.1, 0.13, 0.1, ""),
    "updrs4": _FormModel("motor", -4.0, 0.0, 0.3, 0.0, 0.30, 0.0, ""),
    "schwab_england": _FormModel("motor", 4.5, -1.8, -0.4, -0.1, -0.20, -0.1, ""),
    "moca": _FormModel("cognitive", 2.9, -0.5, 0.0, -0.5, -0.05, -0.2, "BL V02"),
    "hvlt": _FormModel("cognitive", 1.0, -0.2, 0.0, -0.4, -0.02, -0.2),
    "benton": _FormModel("cognitive", 2.0, -0.2, 0.0, -0.4, -0.03, -0.1),
    "lns": _FormModel("cognitive", 0.1, -0.1, 0.0, -0.3, -0.02, -0.1),
    "semantic_fluency": _FormModel("cognitive", -1.6, -0.1, 0.0, -0.15, -0.01, -0.05),
    "sdmt": _FormModel("cognitive", -0.3, -0.2, -0.1, -0.2, -0.03, -0.15),
    "stai": _FormModel("sleep", -1.7, 0.4, 0.2, 0.2, 0.0, -0.1),
    "gds": _FormModel("sleep", -2.5, 0.7, 0.2, 0.3, 0.04, 0.0),
    "quip": _FormModel("sleep", -3.8, 0.1, 0.1, 0.0, 0.08, -0.1),
    "rbdsq": _FormModel("sleep", -1.6, 0.5, 0.3, 0.1, 0.05, 0.0),
    "ess": _FormModel("sleep", -1.2, 0.1, 0.2, 0.1, 0.08, 0.0),
    "scopa_aut": _FormModel("sleep", -2.5, 0.6, 0.3, 0.1, 0.09, 0.2),
    "upsit": _FormModel("motor", 1.8, -1.5, -0.4, -0.2, 0.0, -0.2, "SC V02 V04 V06 V08 V10 V12 ST"),
    "cranial_nerves": _FormModel("motor", -3.8, 0.6, 0.1, 0.1, 0.0, 0.2, "BL V02"),
}
_RARE_ITEMS = ["HVLTFPRL", "HVLTFPUN", *list_items_with_role("rbdsq_disease")]
_UNABLE_TO_RATE_CODE = 101
# Medication lowers Part III (in logits), and part of the effect remains in the OFF state. These
# are the effects at the reference dose; they grow with the square root of the dose.
_MEDICATION_EFFECTS = {"ON": 0.6, "OFF": 0.15, "": 0.35}
_REFERENCE_DOSE_MG = 450
# Symptoms of advanced disease are rarer than their form's other items, by these logits.
_ITEM_OFFSETS = {
    **dict.fromkeys(["NP3PSTBL", "NP3FRZGT", "NP2FREZ", "NP1HALL"], -1.2),
    **dict.fromkeys(["NP3GAIT", "NP3SPCH", "NP2SWAL", "NP2HYGN", "NP2EAT"], -0.6),
    **dict.fromkeys(["NP2WALK", "NP2DRES"], -0.5),
    "NHY": -1.3,
    "SCAU15": -0.8,
    "SCAU16": -3.8,
}
# A prodromal participant acquires this fraction of the disease's effect before converting.
_EFFECT_AT_CONVERSION, _PRODROME_MONTHS = 0.7, 48
_SLEEP_LOADING = 0.25
_FORM_EFFECT_SD = 0.15
# The SD of each participant's random effect on a single item, besides the overall burden.
_ITEM_EFFECT_SD = 0.8
# By form and normed score: the formula of the raw score, and its mean and SD in controls.
_NORMS: dict[str, dict[str, tuple[str, float, float]]] = {
    "hvlt": {
        "DVT_TOTAL_RECALL": ("HVLTRT1 + HVLTRT2 + HVLTRT3", 25.5, 4.7),
        "DVT_RECOG_DISC_INDEX": ("HVLTREC - HVLTFPRL - HVLTFPUN", 7.5, 2.3),
    },
    "benton": {"DVS_JLO_MSSAE": ("JLO_TOTRAW", 12.8, 1.7)},
    "lns": {"DVS_LNS": ("LNS_TOTRAW", 11, 3.1)},
    "semantic_fluency": {"DVT_SFTANIM": ("VLTANIM", 17, 5.2)},
    "sdmt": {"DVT_SDM": ("SDMTOTAL", 47, 10.5)},
}


def draw_clinical_tables(
    cohort: SimulatedCohort, is_legacy: bool, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """Draw the clinical forms of `cohort` from `rng`, by table name.

    Each has the columns of both layouts. `is_legacy` selects codes, and does not change the draws.
    """
    tables = {}
    for name, form in _FORMS.items():
        visits = cohort.visits[~cohort.visits["visit"].isin(form.skipped_visits.split())]
        if name == "updrs3":
            visits = _draw_exam_states(visits, rng)
        elif name == "updrs4":
            visits = visits[visits["treated"]]
        burden = _draw_burden(
            form, visits, rng.normal(0, _FORM_EFFECT_SD, len(cohort.participants)), rng
        )
        item_effects = rng.normal(
            0, _ITEM_EFFECT_SD, (len(load_instruments()[name]), len(cohort.participants))
        )
        responses = {
            item.name: _draw_responses(
                item, burden, participant_effects[visits["participant_index"]], rng
            )
            for item, participant_effects in zip(
                load_instruments()[name], item_effects, strict=True
            )
        }
        table = pd.concat(
            [build_form_keys(visits), pd.DataFrame(responses, visits.index)], axis="columns"
        )
        tables[name] = _apply_recording_conventions(name, table, visits, is_legacy, rng)
    for name, norms in _NORMS.items():
        tables[name] = _add_normed_scores(tables[name], norms)
    tables["vitals"] = _draw_vital_signs(cohort, rng)
    nerves = tables["cranial_nerves"]
    tables["neuro_exam"] = nerves.assign(CNRSP=nerves.filter(like="RSP").max(axis="columns"))
    tables["pd_med_use"] = build_form_keys(cohort.visits).assign(
        PDMEDYN=cohort.visits["treated"] * 1
    )
    return tables


def _add_normed_scores(
    table: pd.DataFrame, norms: dict[str, tuple[str, float, float]]
) -> pd.DataFrame:
    """Add T scores (DVT, mean 50 and SD 10) and scaled scores (DVS, 10 and 3)."""
    scores = {}
    for name, (formula, raw_mean, raw_sd) in norms.items():
        mean, standard_deviation = (50, 10) if name.startswith("DVT") else (10, 3)
        scores[name] = np.round(
            mean + standard_deviation * (table.eval(formula) - raw_mean) / raw_sd
        )
    return table.assign(**scores)


def _draw_exam_states(visits: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Treated visits have an OFF and an ON exam, only the ON one, or one of unrecorded state."""
    visits = visits[visits["has_disease"] | (visits["visit"] != "SC")]
    state = rng.choice(["OFF", "ON", ""], len(visits), p=[0.8, 0.15, 0.05])
    first = visits.assign(state=np.where(visits["treated"], state, ""))
    exams = pd.concat([first, first[first["state"] == "OFF"].assign(state="ON")])
    return exams.sort_index(kind="stable").reset_index(drop=True)


def _draw_burden(
    form: _FormModel, visits: pd.DataFrame, form_effects: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    burden_loading = 0.0 if form.domain == "cognitive" else np.sign(form.disease)
    sleep_loading = _SLEEP_LOADING if form.domain == "sleep" else 0.0
    months_to_conversion = visits["conversion_month"] - 12 * visits["years"]
    prodrome = (_EFFECT_AT_CONVERSION * (1 - months_to_conversion / _PRODROME_MONTHS)).clip(0, 1)
    burden = (
        form.healthy
        + form.disease * (visits["has_disease"] + prodrome)
        + form.axis1 * visits["axis1"]
        + form.axis2 * visits["axis2"]
        + form.per_year * visits[f"{form.domain}_rate"] * visits["years"]
        + form.per_decade_of_age * (visits["age"] - 61.5) / 10
        + burden_loading * visits["burden"]
        + sleep_loading * visits["sleep"]
    )
    if "state" in visits:
        burden -= visits["state"].map(_MEDICATION_EFFECTS) * np.sqrt(
            visits["dose"] / _REFERENCE_DOSE_MG
        )
    return np.asarray(
        burden + form_effects[visits["participant_index"]] + rng.normal(0, 0.1, len(visits))
    )


def _draw_responses(
    item: InstrumentItem, burden: np.ndarray, item_effect: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    # An item with a wide range sums many responses, which shrinks its random effect.
    burden = burden + item_effect / max(1, (item.maximum - item.minimum) / 4) ** 0.7
    burden += _ITEM_OFFSETS.get(item.name, 0)
    probability = np.full(len(burden), 0.04) if item.name in _RARE_ITEMS else expit(burden)
    points = rng.binomial(int(item.maximum - item.minimum), probability).astype(float)
    return item.maximum - points if "reversed" in (item.role or "") else item.minimum + points


def _apply_recording_conventions(
    name: str, table: pd.DataFrame, visits: pd.DataFrame, is_legacy: bool, rng: np.random.Generator
) -> pd.DataFrame:
    """Add totals, items that are empty by design, special codes and missing values."""

    def sum_items(*roles: str) -> pd.Series:
        return table[list_items_with_role(*roles)].sum(axis="columns", skipna=False)

    def draw_row_mask(probability: float) -> np.ndarray:
        return rng.random(len(table)) < probability

    match name:
        case "updrs1_rater" | "updrs1_patient" | "updrs2" | "updrs4":
            totals = {"updrs1_rater": "1R", "updrs1_patient": "1P", "updrs2": "2P", "updrs4": "4"}
            table[f"NP{totals[name]}TOT"] = sum_items(name)
        case "updrs3":
            is_unrated = draw_row_mask(0.01)
            # A stage above 2 is an exclusion criterion at enrollment.
            max_stage = np.where(visits["years"] > 0, 5, 2)
            table["NHY"] = np.minimum(table["NHY"] + visits["has_disease"], max_stage)
            table["NP3TOT"] = sum_items("updrs3_other", "updrs3_gait", "updrs3_tremor").mask(
                is_unrated
            )
            table.loc[is_unrated, "NP3PSTBL"] = np.nan if is_legacy else _UNABLE_TO_RATE_CODE
            table = table.assign(
                PN3RIGRL=table["NP3RIGRL"], **_build_exam_columns(visits, is_legacy)
            )
        case "moca":
            table["MCAVFNUM"] = (table["MCAVFNUM"] / 7).round()
            table["MCATOT"] = (sum_items("moca") + (visits["education"] <= 12)).clip(upper=30)
        case "benton":
            has_odd_form = draw_row_mask(0.5)
            for item_index, item in enumerate(list_items_with_role("benton")):
                table[item] = table[item].where(has_odd_form == (item_index % 2 == 0))
            table["JLO_TOTRAW"] = table[list_items_with_role("benton")].sum(axis="columns")
        case "lns":
            for item_index, item in enumerate(sorted(list_items_with_role("lns"))):
                items_past_score = item_index - table["LNS_TOTRAW"]
                table[item] = (items_past_score < 0).astype(float).where(items_past_score < 3)
        case "scopa_aut":
            table.loc[visits["male"], ["SCAU24", "SCAU25"]] = np.nan
            table.loc[~visits["male"], ["SCAU22", "SCAU23"]] = np.nan
            table.loc[draw_row_mask(0.1) & visits["male"], "SCAU22"] = 9
            table.loc[draw_row_mask(0.003), "SCAU8"] = 9
        case "upsit":
            table["TOTAL_CORRECT"] = sum_items("upsit_booklets")
        case "schwab_england":
            table["MSEADLG"] = 5 * (table["MSEADLG"] / 5).round()
        case "ess":
            table.loc[draw_row_mask(0.01), "ESS8"] = np.nan
    return table[~draw_row_mask(0.01)]


def _build_exam_columns(exams: pd.DataFrame, is_legacy: bool) -> dict[str, pd.Series]:
    state = exams["state"]
    pages = {"ON": "NUPDRS3A"} if is_legacy else {"OFF": "NUPDR3OF", "ON": "NUPDR3ON"}
    return {
        "PAG_NAME": state.map(pages).fillna("NUPDRS3"),
        "PDSTATE": state,
        "ON_OFF_DOSE": state.map({"OFF": 1, "ON": 2}),
        "PD_MED_USE": exams["treated"] * 1,
        "PDTRTMNT": (exams["treated"] * 1).where(exams["month"] >= 0),
    }


def _draw_vital_signs(cohort: SimulatedCohort, rng: np.random.Generator) -> pd.DataFrame:
    visits = cohort.visits
    visit_count = len(visits)
    height = rng.normal(163 + 14 * cohort.participants["male"], 7)[visits["participant_index"]]
    supine_pressure = rng.normal(132, 15, visit_count)
    pressure_drop = rng.normal(2 + 3 * visits["has_disease"] + 3 * visits["axis1"], 9)
    is_measured = ~visits["visit"].isin(["SC", "V02"])
    baseline_bmi = rng.normal(27, 3, len(cohort.participants))[visits["participant_index"]]
    bmi = rng.normal(baseline_bmi - 0.15 * visits["pace"] * visits["years"], 0.7)
    values = {
        "HTCM": np.where(is_measured, height, np.nan),
        "WGTKG": np.where(is_measured, (height / 100) ** 2 * bmi, np.nan),
        "SYSSUP": supine_pressure,
        "SYSSTND": supine_pressure - pressure_drop,
        **{
            name: rng.normal(76, 9, visit_count)
            for name in ["DIASUP", "DIASTND", "HRSUP", "HRSTND"]
        },
    }
    table = build_form_keys(visits).assign(
        **{name: column.round() for name, column in values.items()}
    )
    return table.assign(TEMPC=rng.normal(36.5, 0.3, visit_count).round(1))

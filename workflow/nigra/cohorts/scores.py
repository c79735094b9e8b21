"""Compute clinical scores from items, by PPMI's Derived Variable Definitions.

A missing item gives a missing score, unless the form leaves that item empty by design.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nigra.cohorts.instruments import list_items_with_role

VisitValues = NDArray[np.float64]
# Given an item's name, returns its value at each visit; NaN where it was not answered.
ItemGetter = Callable[[str], VisitValues]

MAX_MOCA_SCORE = 30
_MAX_MOCA_BONUS_EDUCATION_YEARS = 12
_BENTON_ITEM_COUNT = 15
_SCOPA_SPECIAL_CODE = 9
_MIN_TREMOR_DOMINANT_RATIO, _MAX_PIGD_DOMINANT_RATIO = 1.15, 0.9


class _ItemAccessor:
    """Item values by name, or by their role in a scoring formula."""

    def __init__(self, get_item: ItemGetter) -> None:
        self._get_item = get_item

    def __getitem__(self, name: str) -> VisitValues:
        return self._get_item(name)

    def stack_items(self, *roles: str) -> VisitValues:
        return np.array([self[name] for name in list_items_with_role(*roles)]).T

    def sum_items(self, *roles: str) -> VisitValues:
        return self.stack_items(*roles).sum(axis=1)


def compute_visit_scores(
    get_item: ItemGetter, get_off_item: ItemGetter, get_on_item: ItemGetter, education: VisitValues
) -> pd.DataFrame:
    """Compute the clinical scores of each visit.

    Parameters
    ----------
    get_item : returns the values of an item outside MDS-UPDRS Part III.
    get_off_item, get_on_item : return those of a Part III item in the OFF (or untreated) and ON
        state.
    education : array of shape (n_visits,), in years; NaN if unknown.

    Returns
    -------
    One row per visit and one column per score.
    """
    responses = _ItemAccessor(get_item)
    scores = {
        "updrs1": responses.sum_items("updrs1_rater", "updrs1_patient"),
        "updrs2": responses.sum_items("updrs2"),
        "updrs4": responses.sum_items("updrs4"),
        **_compute_motor_scores(responses, _ItemAccessor(get_off_item), ""),
        **_compute_motor_scores(responses, _ItemAccessor(get_on_item), "_on"),
        **_compute_cognitive_scores(responses, education),
        **_compute_questionnaire_scores(responses),
        "schwab_england": responses["MSEADLG"],
        "upsit": _fill_missing(responses.sum_items("upsit_booklets"), responses["TOTAL_CORRECT"]),
        "bp_drop": responses["SYSSUP"] - responses["SYSSTND"],
        "weight": responses["WGTKG"],
        "height": responses["HTCM"],
        "bmi": responses["WGTKG"] / (responses["HTCM"] / 100) ** 2,
    }
    score_table = pd.DataFrame(scores)
    score_table["motor_subtype"] = _classify_motor_subtype(
        score_table["tremor"], score_table["pigd"]
    )
    return score_table


def add_updrs_totals(scores: pd.DataFrame) -> pd.DataFrame:
    """Return `scores` with the MDS-UPDRS totals, OFF and ON: the sums of Parts I to III."""
    parts_1_and_2 = scores["updrs1"] + scores["updrs2"]
    return scores.assign(
        updrs_total=parts_1_and_2 + scores["updrs3"],
        updrs_total_on=parts_1_and_2 + scores["updrs3_on"],
    )


def _compute_motor_scores(
    responses: _ItemAccessor, exam: _ItemAccessor, suffix: str
) -> dict[str, VisitValues]:
    return {
        f"updrs3{suffix}": exam.sum_items("updrs3_other", "updrs3_gait", "updrs3_tremor"),
        f"hoehn_yahr{suffix}": exam["NHY"],
        f"tremor{suffix}": (responses["NP2TRMR"] + exam.sum_items("updrs3_tremor")) / 11,
        f"pigd{suffix}": (
            responses["NP2WALK"] + responses["NP2FREZ"] + exam.sum_items("updrs3_gait")
        )
        / 5,
    }


def _classify_motor_subtype(tremor: pd.Series, pigd: pd.Series) -> pd.Series:
    ratio = tremor / pigd
    subtype = pd.Series("indeterminate", tremor.index, dtype="str")
    subtype = subtype.mask(ratio >= _MIN_TREMOR_DOMINANT_RATIO, "tremor_dominant")
    return subtype.mask(ratio <= _MAX_PIGD_DOMINANT_RATIO, "pigd").where(
        tremor.notna() & pigd.notna()
    )


def _compute_cognitive_scores(
    responses: _ItemAccessor, education: VisitValues
) -> dict[str, VisitValues]:
    moca = responses.sum_items("moca")
    # PPMI's recorded total includes the education point, so it is used if education is unknown.
    is_bonus_unknown = np.isnan(education) & (moca < MAX_MOCA_SCORE)
    has_no_moca_items = np.isnan(responses.stack_items("moca")).all(axis=1)
    has_bonus = (education <= _MAX_MOCA_BONUS_EDUCATION_YEARS) & (moca < MAX_MOCA_SCORE)
    best_trial = np.maximum(responses["HVLTRT2"], responses["HVLTRT3"])
    # Benton asks only the odd or the even items, and letter-number sequencing stops early.
    benton_items, lns_items = responses.stack_items("benton"), responses.stack_items("lns")
    is_benton_complete = np.isfinite(benton_items).sum(axis=1) == _BENTON_ITEM_COUNT
    is_lns_attempted = np.isfinite(lns_items).any(axis=1)
    return {
        "moca": np.where(
            is_bonus_unknown | has_no_moca_items, responses["MCATOT"], moca + has_bonus
        ),
        "hvlt_recall": responses.sum_items("hvlt_trials"),
        "hvlt_recognition": responses["HVLTREC"] - responses["HVLTFPRL"] - responses["HVLTFPUN"],
        "hvlt_retention": responses["HVLTRDLY"] / np.where(best_trial > 0, best_trial, np.nan),
        "benton": np.where(
            is_benton_complete, np.nansum(benton_items, axis=1), responses["JLO_TOTRAW"]
        ),
        "lns": _fill_missing(
            responses["LNS_TOTRAW"],
            np.where(is_lns_attempted, np.nansum(lns_items, axis=1), np.nan),
        ),
        "fluency": responses.sum_items("fluency"),
        "fluency_animals": responses["VLTANIM"],
        "sdmt": responses["SDMTOTAL"],
    }


def _compute_questionnaire_scores(responses: _ItemAccessor) -> dict[str, VisitValues]:
    def sum_with_reverse_scoring(role: str, min_plus_max: int) -> VisitValues:
        return np.asarray(
            responses.sum_items(role)
            + (min_plus_max - responses.stack_items(f"{role}_reversed")).sum(axis=1)
        )

    urge_items, control_items = (
        responses.stack_items("quip_urge"),
        responses.stack_items("quip_control"),
    )
    behavior_scores = np.where(
        (urge_items == 1) | (control_items == 1), 1, urge_items + control_items
    )
    general, sexual = responses.stack_items("scopa_general"), responses.stack_items("scopa_sexual")
    return {
        "gds": sum_with_reverse_scoring("gds", 1),
        "stai_state": sum_with_reverse_scoring("stai_state", 5),
        "stai_trait": sum_with_reverse_scoring("stai_trait", 5),
        "quip": behavior_scores.sum(axis=1) + responses.sum_items("quip_other"),
        "rbdsq": responses.sum_items("rbdsq_sleep")
        + responses.stack_items("rbdsq_disease").max(axis=1),
        "ess": responses.sum_items("ess"),
        # Each sex answers two of the four sexual items.
        "scopa_aut": np.where(general == _SCOPA_SPECIAL_CODE, 3, general).sum(axis=1)
        + np.nansum(np.where(sexual == _SCOPA_SPECIAL_CODE, 0, sexual), axis=1),
    }


def _fill_missing(values: VisitValues, fallback: VisitValues) -> VisitValues:
    return np.where(np.isnan(values), fallback, values)

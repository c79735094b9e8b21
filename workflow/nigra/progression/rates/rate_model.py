"""Linear mixed-effects model of each patient's level and yearly rate, including dropouts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nigra.progression.rates.treatment import (
    UNTREATED_STATE,
    compute_years_on_treatment,
    count_patients_with_both_slopes,
    fit_with_within_patient_effects,
)
from nigra.stats.design_matrix import drop_collinear_columns
from nigra.stats.models.mixed_effects import MixedModelFit, fit_mixed_model
from nigra.tables.visits.item_names import STATES

_MIN_VISITS_IN_STATE = 10
_MIN_PATIENTS_WITH_FOLLOW_UP = 20
_TREND_TERMS = ["level", "rate"]
_TREATMENT_TERM = "years_on_treatment"


@dataclass(frozen=True)
class RateFit:
    """The mixed-effects fits of the axes that have enough data.

    Attributes
    ----------
    participant_rates : one row per patient and axis, with level, yearly rate and standard errors.
    treatment_effects : the effect of medication state and time on treatment, as visits x axes.
    summary : one record per axis, with its fixed effects, its random effects' SDs and correlation,
        and the mean rate under other models (`sensitivity`).
    """

    participant_rates: pd.DataFrame
    treatment_effects: pd.DataFrame
    summary: list[dict[str, Any]]


def fit_rates(metadata: pd.DataFrame, positions: pd.DataFrame) -> RateFit:
    """Fit `position ~ years + state + years on treatment` on each axis, with random trends.

    `metadata` is as in `Visits`. `positions` has the same rows and one column per axis, with NaN
    where the axis was not measured. The treatment terms are estimated within patients. If too few
    patients have a slope both before and on treatment, the model has only the states.
    """
    states_by_participant = metadata.groupby("participant")["state"]
    # A visit without a motor exam takes the medication state of the participant's previous exam.
    state = states_by_participant.ffill().fillna(states_by_participant.bfill()).fillna("unknown")
    terms = pd.DataFrame(
        {"level": 1.0, "rate": metadata["years"]}
        | {name: (state == name).astype(float) for name in STATES}
        | {_TREATMENT_TERM: compute_years_on_treatment(metadata, state)}
    )
    tables, treatment_effects, summary = [], pd.DataFrame(index=metadata.index), []
    for axis, position in positions.items():
        is_measured = position.notna()
        participant_ids = metadata.loc[is_measured, "participant"]
        if not _has_follow_up(participant_ids) or position.nunique() < 2:
            continue
        fit, record = _fit_axis(
            position[is_measured], terms[is_measured], state[is_measured], participant_ids
        )
        effects = fit.effects.drop(_TREND_TERMS)
        treatment_effects[axis] = terms[effects.index].to_numpy(float) @ effects.to_numpy()
        table = fit.participant_effects.join(
            fit.participant_standard_errors.add_suffix("_se")
        ).reindex(metadata["participant"].unique())
        visit_counts = participant_ids.value_counts()
        table = table.assign(axis=axis, visits=visit_counts.reindex(table.index, fill_value=0))
        tables.append(table.rename_axis("participant").reset_index())
        summary.append(
            {"axis": axis, "people": len(visit_counts), "visits": len(participant_ids)} | record
        )
    columns = ["participant", "axis", "level", "level_se", "rate", "rate_se", "visits"]
    participant_rates = pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(
        columns=columns
    )
    return RateFit(participant_rates, treatment_effects, summary)


def _has_follow_up(participant_ids: pd.Series) -> bool:
    return bool((participant_ids.value_counts() > 1).sum() >= _MIN_PATIENTS_WITH_FOLLOW_UP)


def _fit_axis(
    position: pd.Series, terms: pd.DataFrame, state: pd.Series, participant_ids: pd.Series
) -> tuple[MixedModelFit, dict[str, Any]]:
    """Return the primary fit of one axis, and its part of the summary."""

    def fit_terms(names: list[str], rows: pd.Index = position.index) -> MixedModelFit:
        design = drop_collinear_columns(terms.loc[rows, [*_TREND_TERMS, *names]])
        return fit_mixed_model(position[rows], design, participant_ids[rows], len(_TREND_TERMS))

    states = [name for name in STATES if terms[name].sum() >= _MIN_VISITS_IN_STATE]
    alternatives = {}
    if count_patients_with_both_slopes(state, participant_ids) >= _MIN_PATIENTS_WITH_FOLLOW_UP:
        names = [*states[1:], _TREATMENT_TERM]
        fit = fit_with_within_patient_effects(
            position, terms[_TREND_TERMS], terms[names], participant_ids
        )
        alternatives = {"joint": fit_terms(names), "states_only": fit_terms(states[1:])}
    else:
        fit = fit_terms(states[1:])
    untreated_rows = position.index[state == UNTREATED_STATE]
    if _has_follow_up(participant_ids[untreated_rows]) and position[untreated_rows].nunique() > 1:
        alternatives["untreated_only"] = fit_terms([], untreated_rows)

    level_sd, rate_sd = np.sqrt(fit.random_effect_covariance.diagonal())
    state_tests = {name: fit.compute_wald_test(name) for name in states if name in fit.effects}
    return fit, {
        "level": fit.compute_wald_test("level"),
        "rate": fit.compute_wald_test("rate"),
        "level_sd": level_sd,
        "rate_sd": rate_sd,
        "level_rate_correlation": (
            fit.random_effect_covariance[0, 1] / (level_sd * rate_sd)
            if level_sd * rate_sd
            else None
        ),
        "typical_rate_se": fit.participant_standard_errors["rate"].median(),
        "reference_state": states[0] if state_tests else None,
        "states": state_tests,
        _TREATMENT_TERM: (
            fit.compute_wald_test(_TREATMENT_TERM) if _TREATMENT_TERM in fit.effects else None
        ),
        "sensitivity": {
            name: other.compute_wald_test("rate")
            for name, other in alternatives.items()
            if "rate" in other.effects
        },
    }

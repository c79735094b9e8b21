"""External validation of a saved model: the plug-in of the target validate."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nigra.core.validation.comparison import compare_with_training
from nigra.core.validation.outcomes import (
    OutcomeValidation,
    skip_outcome,
    validate_probabilities,
    validate_values,
)
from nigra.core.validation.results import ModelValidation
from nigra.exceptions import InsufficientDataError
from nigra.prognosis.evaluation.outcomes import attach_event_outcomes, attach_score_outcomes
from nigra.prognosis.inference import apply_model
from nigra.prognosis.inputs.landmarks import list_late_entries
from nigra.prognosis.inputs.plan import Target
from nigra.prognosis.labels import get_event_label, select_main_events
from nigra.prognosis.learning.forecasts import COVERAGE, SCORE_HISTORY
from nigra.prognosis.learning.risks import AGE_SEX, LAST_VALUES, MIXED_MODEL
from nigra.prognosis.model import SavedPrognosis, tabulate_baseline
from nigra.stats.survival.incidence import compute_censoring_weights
from nigra.stats.verdicts import Verdict
from nigra.tables.table import Table

_MAX_OUTCOME_COUNT = 40
_BASELINE_LABELS = {
    AGE_SEX: "age and sex",
    LAST_VALUES: "last values",
    MIXED_MODEL: "a mixed model",
    SCORE_HISTORY: "ridge on the score's history",
}


def validate_model(
    model: SavedPrognosis,
    features: Mapping[str, pd.DataFrame],
    events_table: Table | None,
    is_simulated: bool,
) -> ModelValidation:
    """Evaluate the risks and forecasts of `model`. The arguments are as for `apply_model`.

    Brumm's single milestones are omitted in favor of their domains. Each outcome is compared with
    the saved baseline that has the lowest error in this cohort.
    """
    predictions = apply_model(model, features, events_table, is_simulated)
    cohort, predictor = predictions.cohort, model.predictor
    if cohort.participants.empty:
        raise InsufficientDataError(
            "No participant of the model's groups has any of its scores or items by a landmark."
        )
    risks = attach_event_outcomes(predictions.risks, cohort.events)
    forecasts = attach_score_outcomes(predictions.forecasts, cohort)
    events = select_main_events([entry.targets[0].name for entry in predictor.events])
    targets = [t for entry in predictor.events for t in entry.targets if t.name in events]
    notes = list(predictions.notes)
    if len(targets) + len(predictor.scores) > _MAX_OUTCOME_COUNT:
        first_landmarks = {target.name: target.landmark for target in targets[::-1]}
        targets = [target for target in targets if target.landmark == first_landmarks[target.name]]
        notes.append("Risks are evaluated at the first landmark only.")
    evaluated_rows = cohort.events[cohort.events["event"].isin(events)]
    predictions.log.add_table(list_late_entries(evaluated_rows, predictor.landmarks))
    outcomes = [_validate_risks(target, risks) for target in targets]
    outcomes += [_validate_forecasts(entry.target, forecasts) for entry in predictor.scores]
    baseline = tabulate_baseline(cohort, [entry.target.name for entry in predictor.scores])
    return ModelValidation(
        participant_count=len(cohort.participants),
        outcomes=outcomes,
        comparison=compare_with_training(
            model.reference.cohort if model.reference else None, baseline
        ),
        exclusions=predictions.log.to_frame(),
        notes=notes,
    )


def _validate_risks(target: Target, risks: pd.DataFrame) -> OutcomeValidation:
    name, label = _name_outcome(target, get_event_label(target.name))
    rows = _select_rows(risks, "event", target)
    if rows.empty:
        return skip_outcome(
            name, label, "No participant is followed for this event after the landmark."
        )
    is_case, weights = compute_censoring_weights(
        rows["time"].to_numpy(), rows["status"].to_numpy(), target.horizon
    )
    if not np.isclose(weights.mean(), 1):
        return skip_outcome(name, label, "No event-free participant is followed for that long.")
    results = [
        validate_probabilities(
            name,
            label,
            is_case,
            rows["risk"],
            baseline=rows[column],
            baseline_name=baseline_name,
            weights=weights,
        )
        for column, baseline_name in _BASELINE_LABELS.items()
        if column in rows
    ]
    return _select_strongest_baseline(results)


def _validate_forecasts(target: Target, forecasts: pd.DataFrame) -> OutcomeValidation:
    rows = _select_rows(forecasts, "score", target)
    results = [
        validate_values(
            *_name_outcome(target, target.name),
            rows["observed"],
            rows["value"],
            baseline=rows[column],
            baseline_name=baseline_name,
            interval=(rows["low"], rows["high"]),
            nominal_coverage=COVERAGE,
        )
        for column, baseline_name in _BASELINE_LABELS.items()
        if column in rows
    ]
    return _select_strongest_baseline(results)


def _select_strongest_baseline(results: list[OutcomeValidation]) -> OutcomeValidation:
    """Return the one of `results` with the least gain. As in training, a gain must hold in each."""
    if results[0]["obstacle"]:
        return results[0]
    strongest = min(results, key=lambda result: result["gain"]["value"]).copy()
    if any(result["verdict"] != Verdict.GAIN for result in results):
        strongest["verdict"] = Verdict.NO_GAIN
    return strongest


def _select_rows(table: pd.DataFrame, name_column: str, target: Target) -> pd.DataFrame:
    is_target = (table["landmark"] == target.landmark) & (table["horizon"] == target.horizon)
    return table[is_target & (table[name_column] == target.name)]


def _name_outcome(target: Target, label: str) -> tuple[str, str]:
    return (
        f"{target.name}_{target.landmark:g}_{target.horizon:g}",
        f"{label}, {target.horizon:g} months from month {target.landmark:g}",
    )

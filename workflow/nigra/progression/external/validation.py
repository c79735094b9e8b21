"""A frozen model's predictions from baseline, against the follow-up of another cohort."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nigra.array_types import BoolArray
from nigra.core.categories import SUBTYPES
from nigra.core.exclusions import ExclusionLog
from nigra.core.modeling.prediction import describe_model_origin
from nigra.core.validation.comparison import CohortComparison, compare_with_training
from nigra.core.validation.outcomes import (
    MIN_PARTICIPANTS,
    OutcomeValidation,
    skip_outcome,
    validate_probabilities,
    validate_values,
)
from nigra.core.validation.results import ModelValidation, run_validation
from nigra.exceptions import InsufficientDataError
from nigra.progression.external.reference import (
    build_baseline_table,
    predict_proba_from_severity,
    recover_profile,
)
from nigra.progression.inference import describe_absent_items, select_patient_visits
from nigra.progression.inputs.loader import ProgressionCohort
from nigra.progression.model import ProgressionModel
from nigra.progression.preprocessing.dataset import LongitudinalDataset, has_any_value
from nigra.progression.rates.visit_coordinates import is_measured
from nigra.progression.trajectory_prediction import (
    INTERVAL_COVERAGE,
    align_visits,
    predict_early_proba,
)
from nigra.tables.columns.unused import describe_unused_columns

_NO_FOLLOW_UP = "No patient has a visit near one of the model's follow-up months."
_SPARSE_AXIS = (
    "The items at follow-up carry too little of this axis's weight. To validate it, train a model "
    "with progression.items set to this cohort's items."
)


def validate_cohorts(
    model: ProgressionModel,
    cohorts: Mapping[str, ProgressionCohort],
    participants: pd.DataFrame | None = None,
) -> ModelValidation:
    """Validate `model` on the last of `cohorts` that allows it. Cohorts are never pooled.

    The keys of `cohorts` name the inputs in messages, and `participants` is the participants
    feature table. If no cohort allows it, the result is that of the last one.
    """
    results = []
    for source, cohort in reversed(list(cohorts.items())):
        result = run_validation(validate_cohort, model, cohort, source, participants)
        if len(cohorts) > 1:
            note = f"Of the {len(cohorts)} cohorts in the inputs, only {source} is used."
            result = replace(result, notes=[note, *result.notes])
        if result.has_results:
            return result
        results.append(result)
    return results[0]


def validate_cohort(
    model: ProgressionModel,
    cohort: ProgressionCohort,
    source: str,
    participants: pd.DataFrame | None = None,
) -> ModelValidation:
    """Validate `model` on the patients of `cohort`, which `source` names in messages.

    Raises InputError if the cohort's origin, items or units do not match the model's.
    """
    visits = select_patient_visits(cohort, model, source)
    is_available = visits.values.notna().any().to_numpy()
    absence_message = describe_absent_items(cohort, model, is_available)
    is_axis_available = is_measured(
        model.subtype_model.scaler.transform(np.where(is_available, 0, np.nan)), model
    )
    if visits.metadata.empty:
        raise InsufficientDataError("The cohort has no patient (group pd, or unknown).")
    if not is_axis_available.any():
        raise InsufficientDataError(f"No axis of the model can be measured. {absence_message}")

    values, is_completer = align_visits(visits, model)
    has_baseline, patient_ids = has_any_value(values[:, 0]), visits.groups.index
    patients = LongitudinalDataset(
        participant_ids=np.array(patient_ids[has_baseline], str),
        is_patient=np.ones(has_baseline.sum(), bool),
        months=np.array(model.months),
        items=np.array(model.items),
        values=values[has_baseline],
        has_custom_items=model.has_custom_items,
    )
    if not has_baseline.any():
        raise InsufficientDataError("No patient has a baseline visit (month 0).")
    is_completer = is_completer[has_baseline] & is_axis_available.all()
    result = validate_patients(model, patients, is_completer, participants)

    exclusions, other_ids = ExclusionLog(), cohort.groups.index.difference(patients.participant_ids)
    is_patient = (cohort.groups.fillna("pd") == "pd")[other_ids]
    exclusions.add_participants(other_ids[~is_patient], "Not a patient")
    exclusions.add_participants(other_ids[is_patient], "No value for any model item at baseline")
    notes = [*filter(None, [absence_message]), *result.notes, *describe_model_origin(model)]
    if unknown_count := cohort.groups.isna().sum():
        notes.append(f"Participants of unknown group, who count as patients: {unknown_count}.")
    notes += describe_unused_columns(cohort.unused_columns)
    return replace(result, exclusions=exclusions.to_frame(), notes=notes)


def validate_patients(
    model: ProgressionModel,
    patients: LongitudinalDataset,
    is_completer: BoolArray,
    participants: pd.DataFrame | None,
) -> ModelValidation:
    """Validate the subtypes and trajectories that `model` predicts from the baseline visit.

    Parameters
    ----------
    model : the frozen model.
    patients : patients with a baseline visit, on the model's months and items.
    is_completer : mask of the patients whose follow-up determines their subtype.
    participants : the participants feature table, or None.
    """
    notes = []
    if is_completer.any():
        notes.append(
            f"The observed subtype is the frozen model's label for all of follow-up, which "
            f"{is_completer.sum()} of {len(is_completer)} patients completed. The baseline visit "
            "contributes to that label, so an AUC above 0.5 is expected of any predictor."
        )
    outcomes = [
        *_validate_subtypes(model, patients, is_completer),
        *_validate_forecasts(model, patients),
    ]
    comparison = _compare_patients(model, patients, is_completer, participants)
    return ModelValidation(len(patients.values), outcomes, comparison, notes=notes)


def _validate_subtypes(
    model: ProgressionModel, patients: LongitudinalDataset, is_completer: BoolArray
) -> Iterator[OutcomeValidation]:
    labels = {f"subtype_{name}": f"{name.capitalize()} subtype" for name in SUBTYPES}
    if not is_completer.any():
        reason = _describe_absent_subtypes(model, patients)
        yield from (skip_outcome(name, label, reason) for name, label in labels.items())
        return
    completers = patients.select_participants(is_completer)
    observed = model.subtype_model.predict(completers.interpolated)
    predicted = predict_early_proba(model, completers.values[:, :1])
    baseline, baseline_name = predict_proba_from_severity(model, completers), "baseline severity"
    if baseline is None:
        baseline, baseline_name = model.subtype_model.mixture.weights[None], "training prevalence"
    for index, (name, label) in enumerate(labels.items()):
        yield validate_probabilities(
            name,
            label,
            observed == index,
            predicted[:, index],
            baseline=baseline[:, index],
            baseline_name=baseline_name,
        )


def _describe_absent_subtypes(model: ProgressionModel, patients: LongitudinalDataset) -> str:
    has_last_visit = has_any_value(patients.values[:, -1]).any()
    settings = [] if has_last_visit else ["progression.months"]
    if has_last_visit or np.isnan(patients.values).all(axis=(0, 1)).any():
        settings.append("progression.items")
    return (
        f"No patient has a complete visit at month {model.months[-1]:g}, which the observed "
        f"subtype needs. Train a model with {' and '.join(settings)} set to this cohort's."
    )


def _validate_forecasts(
    model: ProgressionModel, patients: LongitudinalDataset
) -> Iterator[OutcomeValidation]:
    """Validate each axis at the first and the last follow-up month that enough patients have."""
    scaler, weights = model.subtype_model.scaler, model.embedding.visit_weights
    scaled = scaler.transform(patients.values)
    is_observed = is_measured(scaled, model)
    observed = scaler.transform_and_impute(patients.interpolated) @ weights
    observed[~is_observed] = np.nan
    targets, error_covariance = model.predictor.predict(scaled[:, :1])
    predicted = targets[:, 2:].reshape(observed.shape)
    deviations = np.sqrt(error_covariance.diagonal(axis1=1, axis2=2)[:, 2:]).reshape(observed.shape)
    margins = ndtri(0.5 + INTERVAL_COVERAGE / 2) * deviations
    mean_changes = (scaler.patient_means - scaler.patient_means[0]) @ weights
    baseline = (model.predictor.impute_features(scaled[:, :1]) @ weights)[:, None] + mean_changes
    for axis_index, axis in enumerate(model.axes):
        counts = is_observed[:, 1:, axis_index].sum(axis=0)
        month_indices = 1 + np.flatnonzero(counts >= min(MIN_PARTICIPANTS, counts.max()))
        axis_label = f"Axis {axis[4:]}" if axis.startswith("axis") else f"{axis.capitalize()} axis"
        if not counts.any():
            has_follow_up = has_any_value(scaled[:, 1:]).any()
            yield skip_outcome(axis, axis_label, _SPARSE_AXIS if has_follow_up else _NO_FOLLOW_UP)
            continue
        for month_index in np.unique(month_indices[[0, -1]]):
            cells, month = np.s_[:, month_index, axis_index], model.months[month_index]
            yield validate_values(
                f"{axis}_{month:g}",
                f"{axis_label} at month {month:g}",
                observed[cells],
                predicted[cells],
                baseline=baseline[cells],
                baseline_name="baseline value plus mean change",
                interval=(predicted[cells] - margins[cells], predicted[cells] + margins[cells]),
                nominal_coverage=INTERVAL_COVERAGE,
            )


def _compare_patients(
    model: ProgressionModel,
    patients: LongitudinalDataset,
    is_completer: BoolArray,
    participants: pd.DataFrame | None,
) -> CohortComparison:
    if model.reference:
        table = build_baseline_table(patients, participants)
        return compare_with_training(model.reference.cohort, table, table[is_completer])
    profile, table = recover_profile(model, patients)
    comparison = compare_with_training(profile, table, table[is_completer])
    comparison["lacks"] += ["demographics", "a baseline on severity"]
    return comparison

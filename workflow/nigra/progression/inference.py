"""Inference with a saved model: select and validate new patients, then predict."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray
from nigra.core.exclusions import ExclusionLog
from nigra.core.modeling.prediction import PredictionResult, describe_model_origin
from nigra.exceptions import InputError, InsufficientDataError
from nigra.progression.inputs.loader import ProgressionCohort
from nigra.progression.inputs.visits import CUSTOM_COHORT, Visits
from nigra.progression.model import ProgressionModel
from nigra.progression.trajectory_prediction import predict_participants
from nigra.progression.unit_checks import check_units
from nigra.tables.columns.unused import describe_unused_columns
from nigra.tables.visits.item_names import match_item_names

_MAX_LISTED_ITEMS = 12


def predict_cohorts(
    cohorts: Mapping[str, ProgressionCohort], model: ProgressionModel
) -> PredictionResult:
    """Predict the subtype and trajectory of every patient in `cohorts` with `model`.

    The keys of `cohorts` name the inputs in messages. The result has the tables `subtypes` and
    `forecast` of `predict_participants`. Raises InputError if no patient can be scored.
    """
    results, exclusions, notes = [], ExclusionLog(), []
    for source, cohort in cohorts.items():
        visits = select_patient_visits(cohort, model, source)
        notes += cohort.notes + _describe_unused_data(source, cohort, visits, model)
        tables = predict_participants(visits, model)
        participant_ids, is_patient = cohort.groups.index, _is_patient(cohort)
        is_scored = participant_ids.isin(tables[0]["participant"])
        exclusions.add_participants(participant_ids[~is_patient], "Not a patient")
        exclusions.add_participants(
            participant_ids[is_patient & ~is_scored],
            "No value for any model item near any model month",
        )
        for table in tables:
            table.insert(0, "cohort", visits.cohort)
            table["simulated"] = model.simulated
        results.append(tables)
    subtypes, forecast = (
        pd.concat(parts, ignore_index=True) for parts in zip(*results, strict=True)
    )
    if subtypes.empty:
        months = ", ".join(f"{month:g}" for month in model.months)
        raise InputError(
            f"No participant in {' or '.join(cohorts)} can be scored. Scoring needs a patient "
            "(group pd, or unknown) with at least one of the model's items near one of the months "
            f"{months}."
        )
    notes += describe_model_origin(model)
    notes += describe_unused_columns(
        column for cohort in cohorts.values() for column in cohort.unused_columns
    )
    return PredictionResult(
        {"subtypes": subtypes, "forecast": forecast}, exclusions.to_frame(), notes, len(subtypes)
    )


def select_patient_visits(
    cohort: ProgressionCohort, model: ProgressionModel, source: str
) -> Visits:
    """Return the visits of the patients in `cohort`, with exactly the items of `model`.

    A participant of unknown group counts as a patient. Raises InputError, naming `source`, if the
    cohort's origin, items or units do not match the model's.
    """
    model.check_origin(cohort.is_simulated)
    visits = cohort.visits.select_items(model.items)
    if visits.metadata.empty:
        details = describe_absent_items(cohort, model, np.zeros(len(model.items), bool))
        raise InsufficientDataError(f"The cohort has no shared items with the model. {details}")
    patient_ids = cohort.groups.index[_is_patient(cohort)]
    visits = visits.select_rows(visits.metadata["participant"].isin(patient_ids))
    # The import has already checked a download's values against their instruments' ranges.
    if model.has_custom_items or model.is_prescaled or visits.cohort == CUSTOM_COHORT:
        check_units(visits.values.to_numpy(), len(patient_ids), model, source)
    return visits


def describe_absent_items(
    cohort: ProgressionCohort, model: ProgressionModel, is_available: BoolArray
) -> str:
    """Return which items of `model` are not `is_available` in `cohort`, and the remedy; or ""."""
    if is_available.all():
        return ""
    absent_items = np.array(model.items)[~is_available].tolist()
    return (
        f"The cohort lacks {len(absent_items)} of the model's {len(model.items)} items: "
        f"{_format_items(absent_items)}. It has {_format_items(list(cohort.visits.values))}. If "
        "only the names differ, map them in data.columns. Otherwise train a model on the items or "
        "totals that both cohorts have, by listing them in progression.items."
    )


def _format_items(items: list[str]) -> str:
    remainder = len(items) - _MAX_LISTED_ITEMS
    names = ", ".join(items[:_MAX_LISTED_ITEMS]) or "none"
    return f"{names} and {remainder} more" if remainder > 0 else names


def _is_patient(cohort: ProgressionCohort) -> pd.Series:
    return cohort.groups.fillna("pd") == "pd"


def _describe_unused_data(
    source: str, cohort: ProgressionCohort, visits: Visits, model: ProgressionModel
) -> list[str]:
    """Return notes on unknown and absent items, late `visits` and unknown groups."""
    used_items = set(match_item_names(model.items, cohort.visits.values.columns).values())
    unknown_items = [item for item in cohort.visits.values if item not in used_items]
    cutoff_month = model.months[-1] + (model.months[-1] - model.months[-2]) / 2
    late_visit_count = (visits.metadata["month"] >= cutoff_month).sum()
    findings = {
        "ignored items that are not in the model": ", ".join(unknown_items),
        f"model items without any value, of {len(model.items)}": visits.values.isna().all().sum(),
        f"ignored visits at month {cutoff_month:g} or later": late_visit_count,
        "participants of unknown group, scored as patients": cohort.groups.isna().sum(),
    }
    notes = [f"{source}: {finding}: {value}." for finding, value in findings.items() if value]
    if message := describe_absent_items(cohort, model, visits.values.notna().any().to_numpy()):
        notes.append(message)
    return notes

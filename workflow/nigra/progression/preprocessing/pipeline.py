"""The preparation stage: from a cohort to its dataset, with a log of what was excluded."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nigra.exceptions import InsufficientDataError
from nigra.progression.inputs.loader import ProgressionCohort
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.preprocessing.inclusion import PreparationLog, build_dataset
from nigra.progression.preprocessing.scaling import MIN_CONTROLS, fit_scaler, is_scaled
from nigra.tables.columns.unused import describe_unused_columns

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PreparationResult:
    """The outputs of `prepare_dataset`.

    Attributes
    ----------
    dataset : None if the data are insufficient; the summary's `obstacle` then gives the reason.
    log : the excluded participants, dropped items and notes.
    summary : the content of preparation.json.
    """

    dataset: LongitudinalDataset | None
    log: PreparationLog
    summary: dict[str, Any]


def prepare_dataset(cohort: ProgressionCohort, months: Sequence[float] | None) -> PreparationResult:
    """Apply the inclusion criteria to `cohort`. `months` is as for `build_dataset`."""
    for line in describe_unused_columns(cohort.unused_columns):
        logger.info(line)
    log, dataset = PreparationLog(notes=list(cohort.notes)), None
    try:
        dataset, details = _build_and_describe_dataset(cohort, months, log)
        logger.info("%(patients)d patients, %(controls)d controls, %(items)d items", details)
    except InsufficientDataError as error:
        details = {"obstacle": str(error)}
        logger.info(str(error))
    summary = {
        "cohort": cohort.visits.cohort,
        "flow": log.flow,
        "notes": log.notes,
        "unused_columns": cohort.unused_columns,
        **details,
        "simulated": bool(cohort.is_simulated),
    }
    return PreparationResult(dataset, log, summary)


def _build_and_describe_dataset(
    cohort: ProgressionCohort, months: Sequence[float] | None, log: PreparationLog
) -> tuple[LongitudinalDataset, dict[str, Any]]:
    visits = cohort.visits
    if cohort.excluded_items:
        log.dropped_items += cohort.excluded_items.items()
        visits = visits.select_items(
            [item for item in visits.values if item not in cohort.excluded_items]
        )
    dataset = build_dataset(cohort.groups, visits, months, log)
    item_indices = fit_scaler(dataset).item_indices
    constant_items = np.delete(dataset.items, item_indices)
    log.dropped_items += [(item, "Constant after percentile clipping") for item in constant_items]
    control_count = int((~dataset.is_patient).sum())
    if control_count < MIN_CONTROLS:
        log.notes.append(_describe_missing_controls(control_count, dataset.has_custom_items))
    if is_scaled(dataset.values):
        log.notes.append("All values already lie between 0 and 1, so none was clipped.")
    details = {
        "obstacle": None,
        "patients": int(dataset.is_patient.sum()),
        "controls": control_count,
        "months": dataset.months.tolist(),
        "items": len(item_indices),
        "dropped_items": [{"item": item, "reason": reason} for item, reason in log.dropped_items],
        "interpolated": np.isnan(dataset.values[..., item_indices]).mean(),
    }
    # The order of summation depends on the memory layout, so use that of a saved dataset.
    return replace(dataset, values=np.ascontiguousarray(dataset.values)), details


def _describe_missing_controls(control_count: int, has_custom_items: bool) -> str:
    quantity = f"only {control_count}" if control_count else "no"
    note = (
        f"With {quantity} controls (the minimum is {MIN_CONTROLS}), the NMF reflects the patients, "
        "and the four-class AUC is not computed."
    )
    if has_custom_items:
        note += " Items that correlate negatively with the others are reverse-scored."
    return note

"""The inclusion criteria for participants, items and months."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray
from nigra.core.exclusions import ExclusionLog
from nigra.exceptions import InsufficientDataError
from nigra.progression.inputs.items import get_item_instruments
from nigra.progression.inputs.visits import CUSTOM_COHORT, Visits
from nigra.progression.preprocessing.dataset import (
    MIN_ITEMS,
    MIN_PATIENTS,
    LongitudinalDataset,
    align_to_months,
    has_any_value,
    is_visit_complete,
)

_PAPER_MONTHS = [0, 12, 24, 36, 48, 60]
# A month is dropped if less than this fraction of the baseline patients have a visit at it.
_MIN_RETAINED_FRACTION = 0.25


@dataclass
class PreparationLog(ExclusionLog):
    """An exclusion log that also has `dropped_items` (item, reason) and `notes` for the user."""

    dropped_items: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def filter_participants(
        self, participant_ids: pd.Index, is_included: BoolArray, reason: str
    ) -> pd.Index:
        """Return the `participant_ids` where `is_included`, and log the others with `reason`."""
        self.add_step(participant_ids[~is_included], reason, int(is_included.sum()))
        return participant_ids[is_included]

    def tabulate_dropped_items(self) -> pd.DataFrame:
        """Return one row per dropped item, with the columns item and reason."""
        return pd.DataFrame(self.dropped_items, columns=["item", "reason"])


def build_dataset(
    groups: pd.Series, visits: Visits, months: Sequence[float] | None, log: PreparationLog
) -> LongitudinalDataset:
    """Select the patients and controls who completed follow-up, and the items that most have.

    Parameters
    ----------
    groups : the diagnostic group by participant, including participants without any visit.
    visits : the cohort's visits.
    months : the months of the dataset, or None for `select_follow_up_months`.
    log : receives the exclusions, dropped items and notes.

    Returns
    -------
    The dataset. Raises InsufficientDataError if too few patients or items remain.
    """
    included_ids = log.filter_participants(
        groups.index, np.ones(len(groups), bool), "In the cohort"
    )
    included_ids = log.filter_participants(
        included_ids, groups.isin(["pd", "control"]).to_numpy(), "Neither patient nor control"
    )
    require_patients(groups)
    visits = visits.select_rows(visits.metadata["participant"].isin(included_ids))
    if months is None:
        months = _select_default_months(visits, log)
    values, participant_ids = align_to_months(visits, months), visits.groups.index
    is_attended, last_month = has_any_value(values), f"month {months[-1]:g}"
    if unused_count := len(visits.metadata) - is_attended.sum():
        log.notes.append(
            "Visits that are not the nearest to any analyzed month, and are mainly used to "
            f"estimate rates: {unused_count:,}."
        )
    for month_index, reason in [(0, "No baseline visit"), (-1, f"No visit at {last_month}")]:
        has_visit = included_ids.isin(participant_ids[is_attended[:, month_index]])
        included_ids = log.filter_participants(included_ids, has_visit, reason)

    is_patient = (visits.groups == "pd").to_numpy()
    items = visits.values.columns
    has_custom_items = visits.cohort == CUSTOM_COHORT or not set(items) <= set(
        get_item_instruments()
    )
    patient_values = values[participant_ids.isin(included_ids) & is_patient]
    is_common = _select_common_items(patient_values, items, last_month, log)
    values, items = values[:, :, is_common], items[is_common]

    completer_ids = participant_ids
    if len(items):
        completer_ids = participant_ids[is_visit_complete(values[:, -1], items, has_custom_items)]
    criterion = (
        "Over half of the items are missing" if has_custom_items else "An instrument is missing"
    )
    included_ids = log.filter_participants(
        included_ids, included_ids.isin(completer_ids), f"{criterion} at {last_month}"
    )
    is_included = participant_ids.isin(included_ids)
    if (patient_count := (is_included & is_patient).sum()) < MIN_PATIENTS:
        raise InsufficientDataError(
            f"Progression has too few patients: {patient_count} (group pd) have a baseline visit "
            f"and a complete visit at {last_month}, and the minimum is {MIN_PATIENTS}. Add "
            "patients, or end progression.months at an earlier month."
        )
    return LongitudinalDataset(
        participant_ids=np.array(participant_ids[is_included], str),
        is_patient=is_patient[is_included],
        months=np.array(months, float),
        items=np.array(items, str),
        values=values[is_included],
        has_custom_items=has_custom_items,
    )


def select_follow_up_months(visits: Visits, months: Sequence[float] = _PAPER_MONTHS) -> list[float]:
    """Return those of `months` at which enough of the patients in `visits` have a visit.

    Raises InsufficientDataError if only baseline qualifies.
    """
    patients = visits.select_rows(visits.metadata["group"] == "pd")
    is_attended = has_any_value(align_to_months(patients, months))
    counts = (is_attended & is_attended[:, :1]).sum(axis=0)
    month_indices = np.flatnonzero(counts >= max(MIN_PATIENTS, _MIN_RETAINED_FRACTION * counts[0]))
    if month_indices.max(initial=0) == 0:
        by_month = ", ".join(
            f"{count} at month {month:g}" for month, count in zip(months, counts, strict=True)
        )
        raise InsufficientDataError(
            f"Progression has too few patients or visits. At least {MIN_PATIENTS} patients (group "
            f"pd), and {_MIN_RETAINED_FRACTION:.0%} of those with a baseline visit (month 0), must "
            f"also have a visit at one follow-up month. The counts are {by_month}. Add patients or "
            "visits, or set progression.months to the months of your visits."
        )
    return [float(months[index]) for index in month_indices.tolist()]


def require_patients(groups: pd.Series) -> None:
    """Raise InsufficientDataError if `groups` has missing values and no patient."""
    if groups.isna().any() and not (groups == "pd").any():
        raise InsufficientDataError(
            f"Progression has no patients: the group of {groups.isna().sum()} participants is "
            "unknown. Add the table or column that identifies patients and controls; for PDBP, "
            "NeurologicalExam or amp_pd_case_control.csv."
        )


def _select_default_months(visits: Visits, log: PreparationLog) -> list[float]:
    months = select_follow_up_months(visits)
    if len(months) < len(_PAPER_MONTHS):
        skipped = ", ".join(str(month) for month in _PAPER_MONTHS if month not in months)
        log.notes.append(
            f"Follow-up ends at month {months[-1]:g}. These months of the default schedule were "
            f"dropped because too few patients have a visit: {skipped}."
        )
    return months


def _select_common_items(
    patient_values: FloatArray, items: pd.Index, last_month: str, log: PreparationLog
) -> BoolArray:
    """Return a mask of the `items` that half of the patients have at the first and last month."""
    answer_counts = np.isfinite(patient_values[:, [0, -1]]).sum(axis=0)
    is_common = (2 * answer_counts >= len(patient_values)).all(axis=0)
    reason = f"Missing in over half of the patients at baseline or {last_month}"
    log.dropped_items += [(item, reason) for item in items[~is_common]]
    if len(patient_values) >= MIN_PATIENTS and is_common.sum() < MIN_ITEMS:
        raise InsufficientDataError(
            f"Progression has too few items: {is_common.sum()} are recorded for at least half of "
            f"the patients at both baseline and {last_month}, and the minimum is {MIN_ITEMS}. Add "
            "items, with the same names at every visit."
        )
    return is_common

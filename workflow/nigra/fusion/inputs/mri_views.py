"""The MRI views from the results of morphometry."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nigra.core.baseline_window import (
    MIN_BASELINE_MONTH,
    get_visit_labels,
    infer_scan_months,
    is_baseline_month,
    select_baseline_dates,
    select_nearest_rows,
)
from nigra.core.scan_dates import DAYS_PER_MONTH, compute_elapsed_days, infer_visit_months
from nigra.core.timepoints import infer_months_from_names
from nigra.exceptions import InputError
from nigra.fusion.inputs.loader import FusionInputs
from nigra.fusion.inputs.sources import MorphometryTables
from nigra.fusion.inputs.views import SCANNER_COLUMNS, View
from nigra.stats.added_value.dataset import MAX_BASELINE_MONTH
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.store import conform_to_schema, get_features_or_empty

_SCAN_KEY = ["participant", "session"]


@dataclass(frozen=True)
class MriViews:
    """The measurements of each participant's baseline T1 scan.

    Attributes
    ----------
    views : cortical_thickness in the finest atlas, and subcortical_volume.
    scales : cortical_thickness in each coarser atlas.
    markers : the PD-ICA score, indexed by participant.
    """

    views: list[View] = field(default_factory=list)
    scales: list[View] = field(default_factory=list)
    markers: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(index=pd.Index([], dtype="str"))
    )


def build_mri_views(
    morphometry: MorphometryTables | None, inputs: FusionInputs, scores: pd.DataFrame | None
) -> MriViews:
    """Return the views of `morphometry`, or no views if it is None.

    Scans without a participant are added to `inputs`: as exclusions if it has a participants
    table, and otherwise as participants. The feature table `scores` gives the months of visits.
    """
    if morphometry is None:
        return MriViews()
    scans = conform_to_schema("t1_scans", morphometry.scans)
    scanned_ids = pd.Index(scans["participant"].unique()).sort_values()
    matches = match_identifiers(scanned_ids, inputs.participants.index)
    unmatched_ids = scanned_ids.difference(list(matches))
    if inputs.has_participants_table:
        if len(scans) and not matches:
            raise InputError(
                f"None of the {len(scanned_ids)} T1 scan identifiers matches a participant. Scans "
                f"have {list(scanned_ids[:3])}, and participants are "
                f"{list(inputs.participants.index[:3])}. "
                "Use the same identifiers in both, or set fusion.from_scans: false."
            )
        if len(unmatched_ids):
            inputs.notes.append(f"T1 scans that match no participant: {len(unmatched_ids)}.")
        inputs.exclusions.add_participants(
            unmatched_ids, "Identifier of a T1 scan matches no participant"
        )
    else:
        new_participants = pd.DataFrame({"group": inputs.groups[0]}, unmatched_ids)
        inputs.participants = pd.concat([inputs.participants, new_participants])
        matches |= dict(zip(unmatched_ids, unmatched_ids, strict=True))
    scans = scans[scans["participant"].isin(list(matches))]
    scans = _add_scan_months(scans, scans["participant"].map(matches), inputs.participants, scores)
    scans, absence_reasons = _select_baseline_scans(scans, morphometry.max_gap_days, inputs.notes)
    ages = inputs.participants.reindex(scans.index.map(matches), columns=["age"])["age"]
    age = ages + scans["elapsed_months"].fillna(0).to_numpy() / 12

    def build_view(name: str, rows: pd.DataFrame, value_column: str) -> View:
        rows = rows.merge(scans.reset_index()[_SCAN_KEY])
        values = rows.pivot(index="participant", columns="region", values=value_column)
        return View(
            name,
            values.rename(matches).sort_index(),
            is_mri=True,
            age=age,
            intracranial_volume=scans["intracranial_volume"].rename(matches),
            methods={name: morphometry.methods[name]},
            month=scans["month"].rename(matches),
            date=scans["date"].rename(matches),
            scanners=scans[SCANNER_COLUMNS].rename(matches),
            absence_reasons=absence_reasons.rename(matches),
        )

    thickness_views = [
        build_view("cortical_thickness", rows, "thickness_mm")
        for _, rows in morphometry.thickness.groupby("atlas")
    ]
    # The paper fuses its finest scale.
    thickness_views.sort(key=lambda view: -view.values.shape[1])
    volume_view = build_view("subcortical_volume", morphometry.volumes, "volume_mm3")
    # Without any baseline scan, the empty views still carry the reasons.
    is_empty = scans.empty and not absence_reasons.empty
    views = [view for view in [*thickness_views[:1], volume_view] if view.values.size or is_empty]
    return MriViews(views, thickness_views[1:], scans[["pd_ica"]].rename(matches))


def _add_scan_months(
    scans: pd.DataFrame,
    participant_ids: pd.Series,
    participants: pd.DataFrame,
    scores: pd.DataFrame | None,
) -> pd.DataFrame:
    """Add three estimates of each scan's time, in months, to the feature table `scans`.

    `elapsed_months` is since enrollment, and `month` is by the label alone. `baseline_month` is by
    the date of the baseline visit in `scores`, else by the visit with the scan's label, else by the
    participant's other scans. `participant_ids` are the scans' identifiers in `participants`.
    """
    scores, labels = get_features_or_empty("scores", scores), get_visit_labels(scans)
    # An unlabeled scan has the default session "1", which is not the clinical visit of that name.
    label_months = infer_visit_months(labels, participant_ids, scores).mask(scans["visit"] == "")
    enrollment_dates = participants.reindex(participant_ids, columns=["enrolled"])["enrolled"]
    enrolled_months, dated_months = (
        compute_elapsed_days(pd.to_datetime(dates).set_axis(scans.index), scans["date"])
        / DAYS_PER_MONTH
        for dates in (enrollment_dates, select_baseline_dates(scores).reindex(participant_ids))
    )
    known_months = dated_months.fillna(enrolled_months).fillna(label_months)
    # Features from before version 0.7.0 have no inferred_month.
    inferred_months = scans["inferred_month"].fillna(infer_scan_months(scans))
    return scans.assign(
        elapsed_months=enrolled_months.fillna(label_months),
        month=label_months.fillna(infer_months_from_names(labels, scans["participant"])),
        baseline_month=known_months.fillna(inferred_months),
        is_inferred=known_months.isna(),
    )


def _select_baseline_scans(
    scans: pd.DataFrame, max_gap_days: int, notes: list[str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Return each participant's baseline scan, and why each other participant has none.

    `scans` is from `_add_scan_months`. A `max_gap_days` over `MAX_BASELINE_MONTH` replaces it.
    """
    max_month = max(MAX_BASELINE_MONTH, max_gap_days / DAYS_PER_MONTH)
    scans = scans.sort_values(["date", "session"])
    rows = select_nearest_rows(scans["participant"], scans["baseline_month"], max_month)
    nearest = scans.loc[rows].set_index("participant")
    months = nearest["baseline_month"]
    is_baseline = is_baseline_month(months, max_month)
    reasons = pd.Series(None, nearest.index, "str").case_when(
        [
            (np.isinf(months), "No T1 scan that passed QC is known to be from baseline"),
            (months > max_month, f"Usable T1 scan is over {max_month:.3g} months after baseline"),
            (~is_baseline, f"Usable T1 scan is over {-MIN_BASELINE_MONTH} months before baseline"),
        ]
    )
    notes += [f"{reason} (n = {count})." for reason, count in reasons.value_counts().items()]
    if inferred_count := (is_baseline & nearest["is_inferred"]).sum():
        notes.append(
            "T1 scans without a date or label that matches a clinical visit: the participant's "
            f"first scan counts as baseline (n = {inferred_count})."
        )
    return nearest[is_baseline], reasons.dropna()

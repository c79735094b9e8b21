"""The subtypes in clinical terms: scales over time, mean coordinates and changed diagnoses."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from scipy.stats import binomtest

from nigra.core.categories import SUBTYPES
from nigra.progression.inputs.visits import merge_visits
from nigra.progression.preprocessing.dataset import LongitudinalDataset, align_to_months
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.intervals import Estimate

# Columns of the scores table, in order of preference.
_SCALES = """updrs1 updrs2 updrs3 hoehn_yahr schwab_england moca sdmt hvlt_recall gds scopa_aut ess
rbdsq updrs3_on updrs_total hoehn_yahr_on updrs_total_on stai_trait lns benton fluency""".split()
_MAX_SCALE_COUNT = 12
_DIAGNOSIS, _IDIOPATHIC_PD = "PRIMDIAG", 1

type Row = dict[str, Any]


def profile_subtypes(
    dataset: LongitudinalDataset,
    subtypes: pd.DataFrame,
    scores: pd.DataFrame | None,
    staging_inputs: pd.DataFrame | None,
) -> dict[str, list[Row]]:
    """Return the entries `scales`, `plane_means` and `changed_diagnoses` of biomarkers.json.

    Parameters
    ----------
    dataset : the training dataset.
    subtypes : that table of `describe_model`, indexed by participant.
    scores : the cohort's rows of the scores table. Without any scale there, the items are used.
    staging_inputs : the cohort's rows of that feature table, which has PPMI's diagnoses, or None.
    """
    labels = subtypes["subtype"]
    return {
        "scales": summarize_scales(dataset, labels, scores),
        "plane_means": [
            {"subtype": name, "people": len(rows)}
            | {column: _estimate_mean(rows[column]) for column in ("plane1", "plane2")}
            for name in SUBTYPES
            if len(rows := subtypes[labels == name]) >= MIN_GROUP_SIZE
        ],
        "changed_diagnoses": []
        if staging_inputs is None
        else count_changed_diagnoses(labels, staging_inputs),
    }


def summarize_scales(
    dataset: LongitudinalDataset, labels: pd.Series, scores: pd.DataFrame | None
) -> list[Row]:
    """Return each scale's observed mean by subtype and month, for groups that are not small.

    `labels` has the patients' subtypes, and the other participants of `dataset` are controls.
    """
    names, values = _align_scales(dataset, scores)
    groups = labels.reindex(dataset.participant_ids).fillna("control").to_numpy()
    rows: list[Row] = []
    for name, scale in zip(names, np.moveaxis(values, 2, 0), strict=True):
        scale_rows = [
            {"scale": name, "subtype": group, "month": month, "people": len(observed)}
            | {"mean": _estimate_mean(observed)}
            for group in ("control", *SUBTYPES)
            for month, column in zip(dataset.months.tolist(), scale[groups == group].T, strict=True)
            if len(observed := pd.Series(column).dropna()) >= MIN_GROUP_SIZE
        ]
        if len({row["month"] for row in scale_rows if row["subtype"] != "control"}) > 1:
            rows += scale_rows
        if len({row["scale"] for row in rows}) == _MAX_SCALE_COUNT:
            break
    return rows


def count_changed_diagnoses(labels: pd.Series, staging_inputs: pd.DataFrame) -> list[Row]:
    """Count, in each subtype of `labels`, the patients whose latest diagnosis is not idiopathic PD.

    Only patients with a diagnosis after baseline in `staging_inputs` count. The fraction has
    Wilson's interval.
    """
    diagnoses = staging_inputs[
        (staging_inputs["name"] == _DIAGNOSIS) & (staging_inputs["month"] > 0)
    ]
    latest = diagnoses.sort_values("month").groupby("participant")["value"].last().dropna()
    by_subtype = (latest != _IDIOPATHIC_PD).groupby(labels.reindex(latest.index))
    rows = []
    for name in SUBTYPES:
        if name not in by_subtype.groups:
            continue
        changes = by_subtype.get_group(name)
        test = binomtest(int(changes.sum()), len(changes))
        low, high = test.proportion_ci(method="wilson")
        fraction = Estimate(value=test.statistic, low=low, high=high)
        rows.append({"subtype": name, "people": test.n, "changed": test.k, "fraction": fraction})
    return rows


def _align_scales(
    dataset: LongitudinalDataset, scores: pd.DataFrame | None
) -> tuple[list[str], np.ndarray]:
    """Return the scales' names, and their values (n_participants, n_months, n_scales)."""
    if scores is not None:
        scores = scores[scores["participant"].isin(dataset.participant_ids)].dropna(subset="month")
        scales = scores.filter(_SCALES).dropna(axis="columns", how="all")
    if scores is None or scales.empty:
        return dataset.items.tolist(), dataset.values
    metadata = scores[["participant", "month"]].assign(
        group=None, years=scores["month"] / 12, state=None
    )
    visits = merge_visits("", metadata, scales)
    aligned = align_to_months(visits, dataset.months)
    row_indices = visits.groups.index.get_indexer(dataset.participant_ids)
    return scales.columns.tolist(), np.where(
        row_indices[:, None, None] < 0, np.nan, aligned[row_indices]
    )


def _estimate_mean(values: pd.Series) -> Estimate:
    mean, margin = values.mean(), stdtrit(len(values) - 1, 0.975) * values.sem()
    return Estimate(value=mean, low=mean - margin, high=mean + margin)

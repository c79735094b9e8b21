"""The stage of the rule fusion_prepare: from source tables to the preprocessed cohort."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.fusion.inputs.loader import (
    add_cohort_views,
    build_scale_view,
    read_custom_views,
    read_scale_view,
)
from nigra.fusion.inputs.mri_views import build_mri_views
from nigra.fusion.inputs.sources import ViewSources
from nigra.fusion.inputs.views import tabulate_views, to_long
from nigra.fusion.preprocessing.pipeline import preprocess_scales, preprocess_views, tabulate_flow
from nigra.fusion.preprocessing.view_preprocessor import FittedPreprocessors
from nigra.tables.columns.unused import describe_unused_columns, tabulate_unused_columns
from nigra.tables.table import Table

logger = logging.getLogger(__name__)

# A marker that few patients have cannot characterize the biotypes.
_MIN_MARKER_COVERAGE = 0.25


@dataclass(frozen=True)
class PreparedCohort:
    """The outputs of the rule fusion_prepare.

    Attributes
    ----------
    z_scores : the patients' rows of participant, view, feature and value.
    unadjusted : the same rows before covariate adjustment.
    auxiliary : the rows that only the comparisons use: controls, and views at other scales.
    views : who has which view, and when it was measured.
    scan_markers : the markers from T1 scans, indexed by participant.
    preprocessors : the fitted preprocessing, for the saved model.
    flow, exclusions, dropped_features, unused_columns : the tables of what was not used, and why.
    summary : the content of preparation.json.
    skip_reason : why fusion cannot run, if it cannot.
    """

    z_scores: pd.DataFrame
    unadjusted: pd.DataFrame
    auxiliary: pd.DataFrame
    views: pd.DataFrame
    scan_markers: pd.DataFrame
    preprocessors: FittedPreprocessors
    flow: pd.DataFrame
    exclusions: pd.DataFrame
    dropped_features: pd.DataFrame
    unused_columns: pd.DataFrame
    summary: dict[str, Any]
    skip_reason: str | None


def prepare_cohort(
    sources: ViewSources,
    *,
    groups: Sequence[str],
    mri_views: Collection[str],
    cohort_views: Sequence[str] | None,
    drop_outliers: bool,
    partial_views: bool,
    scales: Mapping[str, Sequence[Table]],
) -> PreparedCohort:
    """Build the views of `sources` and preprocess them.

    `groups`, `mri_views`, `cohort_views`, `drop_outliers`, `partial_views` and `scales` are the
    settings of those names under `fusion`, with tables for paths.
    """
    features = sources.features
    inputs = read_custom_views(
        features.get("participants"), sources.custom_views, mri_views, groups
    )
    is_simulated = sources.is_simulated()
    mri = build_mri_views(sources.morphometry, inputs, features.get("scores"))
    add_cohort_views(inputs, features, cohort_views, mri.views)
    if mri.views and not inputs.views:
        inputs.exclusions.add_reasons(mri.views[0].absence_reasons)
    arguments = inputs.views, inputs.participants, inputs.groups, drop_outliers
    result = preprocess_views(*arguments, partial_views)
    partial_result = result if partial_views else preprocess_views(*arguments, partial_views=True)
    flow = tabulate_flow(result, partial_result)

    scale_views = [
        (name, read_scale_view(inputs, name, table))
        for name, tables in scales.items()
        for table in tables
    ]
    if mri.scales and any(view is mri.views[0] for view in inputs.views):
        finest = mri.views[0]
        scale_views += [(finest.name, build_scale_view(finest, view.values)) for view in mri.scales]
    scale_z_scores, base_views = preprocess_scales(scale_views, inputs.participants, result)

    for line in describe_unused_columns(inputs.unused_columns):
        logger.warning(line)
    counts = f"{len(result.patient_ids)} patients, views: {', '.join(result.views)}"
    logger.info(result.skip_reason or counts)
    markers = mri.markers.reindex(result.patient_ids)
    additions = {
        "flow": flow.to_dict("records"),
        "scales": base_views,
        "unused_columns": inputs.unused_columns,
    }
    return PreparedCohort(
        z_scores=to_long(result.views),
        unadjusted=to_long(result.unadjusted),
        auxiliary=pd.concat([to_long(result.controls), to_long(scale_z_scores)]),
        views=tabulate_views(result.get_view_presence(), inputs.views),
        scan_markers=markers.loc[:, markers.notna().mean() >= _MIN_MARKER_COVERAGE],
        preprocessors=FittedPreprocessors(is_simulated, result.preprocessors),
        flow=flow,
        exclusions=ExclusionLog(rows=inputs.exclusions.rows + result.exclusions.rows).to_frame(),
        dropped_features=pd.DataFrame(
            result.dropped_features, columns=["view", "feature", "reason"]
        ),
        unused_columns=tabulate_unused_columns(inputs.unused_columns),
        summary=result.build_summary(inputs.notes) | additions,
        skip_reason=result.skip_reason,
    )

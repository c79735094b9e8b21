"""The stage of the rule fusion_distances: a grid's features and distance matrices."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from nigra.array_types import FloatArray
from nigra.exceptions import InsufficientDataError
from nigra.fusion.evaluation.comparison_plan import CLINICAL_VIEW
from nigra.fusion.inputs.views import split_views, to_wide
from nigra.fusion.snf.distances import compute_view_distances


def build_grid_inputs(
    z_scores: pd.DataFrame,
    auxiliary: pd.DataFrame,
    preparation: Mapping[str, Any],
    spec: Mapping[str, Any],
) -> tuple[pd.DataFrame, list[FloatArray]]:
    """Select the participants and features of a grid, and compute each view's distances.

    Parameters
    ----------
    z_scores, auxiliary, preparation : the two tables and the summary of a `PreparedCohort`.
    spec : a `Comparison.spec`, or for the main grid only its key distance.

    Returns
    -------
    The z-scores under (view, feature) columns, and one square matrix for each view. Raises
    InsufficientDataError if the preparation found that fusion cannot run.
    """
    if skip_reason := preparation["obstacle"]:
        raise InsufficientDataError(skip_reason)
    if "views" in spec:
        features = _select_features(z_scores, auxiliary, spec, preparation["partial_views"])
    else:
        features = to_wide(z_scores)
    return features, compute_view_distances(split_views(features), spec["distance"])


def _select_features(
    z_scores: pd.DataFrame, auxiliary: pd.DataFrame, spec: Mapping[str, Any], partial_views: bool
) -> pd.DataFrame:
    is_patient = auxiliary["participant"].isin(z_scores["participant"].unique())
    rows = pd.concat([z_scores, auxiliary if spec["controls"] else auxiliary[is_patient]])
    is_held_out = (rows["view"] == CLINICAL_VIEW) & rows["feature"].isin(spec["without"])
    features = to_wide(rows[rows["view"].isin(spec["views"]) & ~is_held_out])
    if not spec["controls"]:
        return features
    features = features if partial_views else features.dropna()
    return (features - features.mean()) / features.std()

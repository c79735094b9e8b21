"""The test of clusters against a continuum, on the leading components of the views."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.fusion.inputs.views import split_views, to_wide
from nigra.stats.cluster_tests.dequantization import dequantize_columns
from nigra.stats.cluster_tests.summary import summarize_cluster_tests
from nigra.stats.cluster_tests.unimodality import get_leading_components
from nigra.stats.models.pca import compute_principal_components

logger = logging.getLogger(__name__)

_INDICATORS_PER_VIEW, _REFINEMENT_STEP_COUNT = 5, 2
_MIN_UNIQUE_VARIANCE = 0.02


def run_cluster_test(features: pd.DataFrame, unadjusted: pd.DataFrame, seed: int) -> dict[str, Any]:
    """Test the patients who have every view for unimodality; return the content of summary.json.

    `features` are z-scores under (view, feature) columns, and `unadjusted` is that table of the
    `PreparedCohort`. `seed` is that of the imputation of ties and of the null distribution.
    """
    features = features.dropna()
    unadjusted_views = split_views(to_wide(unadjusted).reindex_like(features))
    components = compute_view_components(split_views(features), seed, unadjusted_views)
    summary = summarize_cluster_tests(components, seed)
    logger.info("verdict: {verdict} (p = {clusters_p:.3f}, power {power:.0%})".format_map(summary))
    return summary


def compute_view_components(
    views: Sequence[FloatArray], seed: int, unadjusted_views: Sequence[FloatArray] | None = None
) -> FloatArray:
    """Return the leading principal components of `views`, with every view weighted equally.

    `views` are (participants, features) arrays without NaN. Each is standardized, and scaled so
    that its matrix of inner products between participants has a Frobenius norm of 1. A wide view
    of noise distributes that norm over many directions, and so dominates none.

    Covariate adjustment blurs a scale's ties without closing its gaps. `unadjusted_views` are the
    values before it, in the same units, in which the ties are found.
    """
    rng = np.random.default_rng(seed)
    standardized_views = []
    for view, unadjusted in zip(views, unadjusted_views or views, strict=True):
        if (is_varying := np.ptp(unadjusted, axis=0) > 0).any():
            values = (dequantize_columns(unadjusted, rng) + (view - unadjusted))[:, is_varying]
            centered = values - values.mean(axis=0)
            standardized_views.append(centered / np.linalg.norm(centered, axis=0))
    if not standardized_views:
        return np.empty((0, len(views[0])))
    blocks = [
        scores * np.sqrt(eigenvalues / np.linalg.norm(eigenvalues))
        for scores, eigenvalues in map(compute_principal_components, standardized_views)
    ]
    return _refine_plane(get_leading_components(np.hstack(blocks)), standardized_views)


def _refine_plane(components: FloatArray, views: Sequence[FloatArray]) -> FloatArray:
    """Replace the first two `components` by Bartlett's factor scores, and keep all uncorrelated.

    Equal weights choose the plane, but give noisy and precise measurements the same influence on a
    participant's position, which blurs clusters. Features are reweighted within each view, and then
    the views' leading components, so that no view gains by its width.
    """
    plane = components[:2].T
    reweighted_views = (view / np.sqrt(_fit_loadings(plane, view)[1]) for view in views)
    indicators = np.hstack(
        [
            compute_principal_components(view)[0][:, :_INDICATORS_PER_VIEW]
            for view in reweighted_views
        ]
    )
    for _ in range(_REFINEMENT_STEP_COUNT):
        loadings, unique_variances = _fit_loadings(plane, indicators)
        weights = loadings / unique_variances
        plane = indicators @ weights.T @ np.linalg.pinv(weights @ loadings.T)
    return np.linalg.qr(np.hstack([plane, components[2:].T]))[0].T * np.sqrt(len(plane))


def _fit_loadings(plane: FloatArray, columns: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the loadings of unit-length `columns` on `plane`, and their unique variances."""
    loadings = np.linalg.qr(plane)[0].T @ columns
    return loadings, np.maximum(1 - (loadings**2).sum(axis=0), _MIN_UNIQUE_VARIANCE)

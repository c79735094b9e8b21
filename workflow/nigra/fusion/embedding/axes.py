"""The stage of the rule fusion_axes: from many diffusion maps to one set of axes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.fusion.embedding.batch import EmbeddingBatch
from nigra.fusion.embedding.procrustes import (
    align_embeddings,
    compute_correlations,
    compute_procrustes_mean,
    count_retained_axes,
    orient_axes,
)


@dataclass(frozen=True)
class AxesResult:
    """The outputs of the rule fusion_axes.

    Attributes
    ----------
    components : the columns axis1, axis2 and so on, indexed by participant.
    axes : the leading components that `count_retained_axes` retains.
    aligned : of shape (n_embeddings, n_participants, 2), each aligned map's first two axes.
    summary : the content of axes.json.
    """

    components: pd.DataFrame
    axes: pd.DataFrame
    aligned: FloatArray
    summary: dict[str, Any]


def compute_axes(batches: Sequence[EmbeddingBatch], features: pd.DataFrame) -> AxesResult:
    """Align and average the diffusion maps of all `batches`.

    `features` are the participants' z-scores under (view, feature) columns. They orient the axes,
    and the variance explained is theirs.
    """
    batches = [batch for batch in batches if len(batch.points)]
    points = np.concatenate([batch.points for batch in batches])
    # Sorted by grid point, so that the result does not depend on the batches.
    order = np.lexsort(points.T)
    embeddings = np.concatenate([batch.embeddings for batch in batches])[order]
    weights = np.concatenate([batch.weights for batch in batches])[order]
    values = orient_axes(compute_procrustes_mean(embeddings, weights), features.to_numpy())
    names = [f"axis{number}" for number in range(1, values.shape[1] + 1)]
    components = pd.DataFrame(values, features.index, names)
    descriptions = _describe_retained_axes(values, features)
    summary = {
        "axes": descriptions,
        "embeddings": len(points),
        "in_pieces": sum(int(batch.is_disconnected.sum()) for batch in batches),
    }
    aligned = align_embeddings(embeddings, components.to_numpy())[..., :2]
    return AxesResult(components, components.iloc[:, : len(descriptions)], aligned, summary)


def _describe_retained_axes(components: FloatArray, features: pd.DataFrame) -> list[dict[str, Any]]:
    """Return each retained axis's variance explained and its most correlated feature."""
    loadings = compute_correlations(components, features.to_numpy())
    variance_explained = (loadings**2).mean(axis=1)
    descriptions = []
    for axis in range(count_retained_axes(variance_explained)):
        feature_index = loadings[axis].argmax()
        view, feature = features.columns[feature_index]
        descriptions.append(
            {
                "variance_explained": float(variance_explained[axis]),
                "view": view,
                "feature": feature,
                "r": float(loadings[axis, feature_index]),
            }
        )
    return descriptions

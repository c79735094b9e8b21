"""Baseline methods: feature concatenation, and the criteria of Fereshtehnejad et al. (2017)."""

import numpy as np
import pandas as pd

from nigra.core.clinical_subtypes import assign_clinical_subtypes
from nigra.fusion.clustering.spectral import SpectralClusterer
from nigra.fusion.evaluation.comparison_plan import CLINICAL_VIEW
from nigra.fusion.snf.distances import compute_distances


def cluster_concatenated_features(
    features: pd.DataFrame, cluster_count: int, seed: int
) -> pd.Series:
    """Return `cluster_count` spectral clusters of the rows of `features`, from 1 for the largest.

    The affinity is cosine similarity plus 1, and NaN counts as 0. `seed` is that of k-means.
    """
    features = features.dropna(how="all")
    if cluster_count < 2:
        return pd.Series(1, features.index)
    network = 2 - compute_distances(features.fillna(0).to_numpy(), "cosine")
    labels = SpectralClusterer([cluster_count], seed).cluster_network(network.astype(np.float32))[0]
    size_ranks = (-np.bincount(labels)).argsort(kind="stable").argsort()
    return pd.Series(size_ranks[labels] + 1, features.index)


def apply_clinical_criteria(features: pd.DataFrame) -> pd.Series | None:
    """Label each participant mild, intermediate or diffuse malignant.

    `features` are z-scores under (view, feature) columns. Returns None unless the clinical view
    has a motor score, a cognitive score, rbdsq and scopa_aut.
    """
    if CLINICAL_VIEW not in features:
        return None
    labels = assign_clinical_subtypes(features[CLINICAL_VIEW].dropna())
    return labels if len(labels) else None

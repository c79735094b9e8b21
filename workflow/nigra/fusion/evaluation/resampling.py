"""The stability of the biotypes and axes under subsampling of the participants."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import orthogonal_procrustes
from scipy.optimize import linear_sum_assignment

from nigra.array_types import FloatArray
from nigra.core.progress import track_progress
from nigra.fusion.clustering.agreement import compute_adjusted_rand_index
from nigra.fusion.clustering.spectral import SpectralClusterer
from nigra.fusion.embedding.diffusion_map import compute_diffusion_embedding
from nigra.fusion.embedding.procrustes import compute_correlations
from nigra.fusion.snf.network import SimilarityNetworkFusion

_RESAMPLE_COUNT = 100
# Without replacement: a participant drawn twice would be their duplicate's nearest neighbor.
_SAMPLE_FRACTION = 0.8
_NETWORKS_PER_RESAMPLE = 3
_AXIS_COUNT = 5


def resample_participants(
    distances: Sequence[FloatArray],
    stability: pd.DataFrame,
    update: str,
    biotypes: pd.DataFrame,
    components: FloatArray,
    seed: int,
    resample_count: int = _RESAMPLE_COUNT,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Cluster and embed random subsamples, and compare each with the full cohort's result.

    Parameters
    ----------
    distances : one (n_participants, n_participants) matrix for each view.
    stability : the columns k, mu and weight. Networks are drawn in proportion to the weight.
    update : the setting fusion.update.
    biotypes : a table with the column biotype, numbered from 1, in the order of `distances`.
    components : the axes, of shape (n_participants, n_components).
    seed, resample_count : the seed and number of the subsamples.

    Returns
    -------
    `biotypes` with p_<n>, the fraction of a participant's subsamples that assign biotype n, and
    confidence, that fraction for their biotype; and the content of resampling.json.
    """
    rows = stability[["k", "mu", "weight"]].drop_duplicates().itertuples(index=False)
    points = [(k, mu) for k, mu, weight in rows for _ in range(weight)]
    labels = biotypes["biotype"].to_numpy() - 1
    participant_count, biotype_count = len(labels), int(labels.max()) + 1
    votes = np.zeros((participant_count, biotype_count))
    rand_indices, matched_correlations, rotated_correlations = [], [], []
    for resample_index in track_progress(range(resample_count), resample_count, "resamples"):
        rng = np.random.default_rng([seed, resample_index])
        sample_size = round(_SAMPLE_FRACTION * participant_count)
        sample = np.sort(rng.permutation(participant_count)[:sample_size])
        network = _fuse_sample(distances, sample, points, update, rng)
        original = resampled = labels[sample]
        if biotype_count > 1:
            resampled = SpectralClusterer([biotype_count], seed).cluster_network(network)[0]
        overlap = np.zeros((biotype_count, biotype_count))
        np.add.at(overlap, (resampled, original), 1)
        votes[sample, linear_sum_assignment(overlap, maximize=True)[1][resampled]] += 1
        rand_indices.append(compute_adjusted_rand_index(original, resampled))

        embedding = compute_diffusion_embedding(network)[0][:, :_AXIS_COUNT]
        axes = components[sample, : embedding.shape[1]]
        embedding, axes = embedding - embedding.mean(axis=0), axes - axes.mean(axis=0)
        matched_correlations.append(abs(compute_correlations(axes, embedding)).max(axis=1))
        rotated = embedding @ orthogonal_procrustes(embedding, axes)[0]
        rotated_correlations.append(compute_correlations(axes, rotated).diagonal())
    fractions = votes / np.maximum(votes.sum(axis=1, keepdims=True), 1)
    table = biotypes.assign(
        confidence=fractions[np.arange(participant_count), labels],
        **{f"p_{number}": column for number, column in enumerate(fractions.T, 1)},
    )
    return table, {
        "rounds": resample_count,
        "kept_share": _SAMPLE_FRACTION,
        "ari": _summarize_quantiles(rand_indices),
        "axes": [
            {
                "as_found": _summarize_quantiles(before),
                "after_rotation": _summarize_quantiles(after),
            }
            for before, after in zip(
                np.transpose(matched_correlations), np.transpose(rotated_correlations), strict=True
            )
        ],
    }


def _fuse_sample(
    distances: Sequence[FloatArray],
    sample: np.ndarray,
    points: Sequence[tuple[int, float]],
    update: str,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return the mean fused network of the rows `sample` at a few random (K, mu) `points`."""
    sample_distances, networks = [view[np.ix_(sample, sample)] for view in distances], []
    for index in rng.integers(len(points), size=_NETWORKS_PER_RESAMPLE):
        k, mu = points[index]
        sample_k = max(2, round(_SAMPLE_FRACTION * k))
        networks.append(SimilarityNetworkFusion(sample_distances, sample_k, update).fuse_views(mu))
    return np.asarray(np.mean(networks, axis=0))


def _summarize_quantiles(values: Sequence[float]) -> dict[str, float]:
    quantiles = np.quantile(values, [0.5, 0.025, 0.975])
    return dict(zip(["value", "low", "high"], quantiles, strict=True))

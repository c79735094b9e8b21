"""Tests of whether the subtypes are distinct clusters or a partition of a continuum."""

from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from nigra.array_types import FloatArray
from nigra.core.categories import SUBTYPES
from nigra.core.progress import track_progress
from nigra.exceptions import InsufficientDataError
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.subtyping.mixture import fit_mixture
from nigra.progression.subtyping.subtype_model import (
    SubtypeModel,
    compute_severity,
    fit_subtype_model,
)
from nigra.stats.cluster_tests.dequantization import dequantize_columns
from nigra.stats.cluster_tests.summary import summarize_cluster_tests
from nigra.stats.cluster_tests.unimodality import get_leading_components
from nigra.stats.intervals import compute_percentile_range

BOOTSTRAP_COUNT = 100
_COMPONENT_COUNTS = [1, 2, 3, 4, 5, 6, 10]
# The minimum adjusted Rand index at which the converged mixture agrees with the subtypes.
_MIN_CONVERGED_ARI = 0.8


def evaluate_clusters(
    dataset: LongitudinalDataset, subtype_model: SubtypeModel, seed: int
) -> dict[str, Any]:
    """Return the content of evidence.json: cluster tests, BIC and bootstrap stability.

    `subtype_model` was fitted on `dataset`. `seed` draws the surrogates and bootstrap samples.
    """
    return (
        summarize_cluster_tests(compute_plane_components(dataset, subtype_model, seed), seed)
        | compare_mixtures(dataset, subtype_model)
        | compute_bootstrap_stability(dataset, subtype_model, seed)
    )


def compute_plane_components(
    dataset: LongitudinalDataset, subtype_model: SubtypeModel, seed: int
) -> FloatArray:
    """Return the patients' rank-2 coordinates as the principal components for the cluster tests.

    The patients of `dataset` are projected with `subtype_model`. `seed` draws the dequantization of
    tied values.
    """
    # Clipping and non-negative scores would both create a spurious mode at the boundary.
    scaled = subtype_model.scaler.transform_and_impute(
        dataset.interpolated[dataset.is_patient], clip_margin=1
    )
    rows = dequantize_columns(scaled.reshape(len(scaled), -1), np.random.default_rng(seed))
    return get_leading_components(
        rows @ np.linalg.pinv(subtype_model.plane.loadings.reshape(2, -1))
    )


def compare_mixtures(dataset: LongitudinalDataset, subtype_model: SubtypeModel) -> dict[str, Any]:
    """Return BIC by component count, for the paper's mixture fit and for a converged one.

    The result also has the agreement between `subtype_model` and the converged mixture, on the
    patients of `dataset`.
    """
    scaled = subtype_model.scaler.transform_and_impute(dataset.interpolated[dataset.is_patient])
    points = subtype_model.plane.transform(scaled)
    counts = [count for count in _COMPONENT_COUNTS if 3 * count <= len(points)]
    paper_bics = [fit_mixture(points, count)[1] for count in counts]
    mixtures, converged_bics = zip(
        *(fit_mixture(points, component_count, converged=True) for component_count in counts),
        strict=True,
    )
    mixture = mixtures[counts.index(len(SUBTYPES))]
    converged_labels = mixture.sort_components(points, compute_severity(scaled)).predict(points)
    labels = subtype_model.mixture.predict(points)
    agreement = adjusted_rand_score(labels, converged_labels)
    return {
        "bic": {"components": counts, "paper": paper_bics, "converged": list(converged_bics)},
        "bic_choice": counts[int(np.argmin(paper_bics))],
        "bic_choice_converged": counts[int(np.argmin(converged_bics))],
        "converged_sizes": np.bincount(converged_labels, minlength=len(SUBTYPES)).tolist(),
        "converged_ari": agreement,
        "converged_reassigned": int((labels != converged_labels).sum()),
        "converged_agrees": bool(agreement >= _MIN_CONVERGED_ARI),
    }


def compute_bootstrap_stability(
    dataset: LongitudinalDataset,
    subtype_model: SubtypeModel,
    seed: int,
    bootstrap_count: int = BOOTSTRAP_COUNT,
) -> dict[str, Any]:
    """Refit on bootstrap samples of `dataset`, and compare the labels with `subtype_model`'s.

    `bootstrap_count` samples are drawn with `seed`, from patients and controls separately. Returns
    the ARI, and each subtype's mean Jaccard index, on the original patients.
    """
    interpolated = dataset.interpolated[dataset.is_patient]
    labels, subtype_indices = subtype_model.predict(interpolated), np.arange(len(SUBTYPES))[:, None]
    groups = [np.flatnonzero(dataset.is_patient), np.flatnonzero(~dataset.is_patient)]
    aris, jaccard_indices = [], []
    for replicate in track_progress(range(bootstrap_count), bootstrap_count, "bootstraps"):
        rng = np.random.default_rng([seed, replicate])
        sample_indices = np.concatenate([rng.choice(group, len(group)) for group in groups])
        try:
            refit_labels = fit_subtype_model(dataset.select_participants(sample_indices)).predict(
                interpolated
            )
        except InsufficientDataError:
            refit_labels = np.zeros_like(labels)
        aris.append(adjusted_rand_score(labels, refit_labels))
        in_original, in_refit = labels == subtype_indices, refit_labels == subtype_indices
        jaccard_indices.append(
            (in_original & in_refit).sum(axis=1)
            / np.maximum((in_original | in_refit).sum(axis=1), 1)
        )
    return {
        "bootstraps": len(aris),
        "bootstrap_ari": compute_percentile_range(aris),
        "bootstrap_jaccard": np.mean(jaccard_indices, axis=0).tolist(),
    }

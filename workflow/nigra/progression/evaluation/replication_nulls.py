"""Null distributions for the replication's agreement and AUC."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from nigra.array_types import FloatArray, IntArray
from nigra.progression.preprocessing.dataset import LongitudinalDataset, interpolate_months
from nigra.progression.subtyping.subtype_model import SubtypeModel, fit_subtype_model
from nigra.stats.metrics import compute_held_out_auc

NULL_REPLICATE_COUNT = 39


def compute_refit_ari(dataset: LongitudinalDataset, frozen_model: SubtypeModel) -> float:
    """Return the ARI between the subtypes of `frozen_model` and of a refit to `dataset` alone."""
    interpolated = dataset.interpolated[dataset.is_patient]
    return adjusted_rand_score(
        frozen_model.predict(interpolated), fit_subtype_model(dataset).predict(interpolated)
    )


def simulate_continuum_aris(
    dataset: LongitudinalDataset,
    frozen_model: SubtypeModel,
    seed: int,
    replicate_count: int = NULL_REPLICATE_COUNT,
) -> list[float]:
    """Return `compute_refit_ari` for `replicate_count` surrogates of `dataset` without clusters.

    `seed` draws the surrogates. `frozen_model` and a refit partition one continuum at similar
    points, so the null ARI is well above 0.
    """
    rng = np.random.default_rng(seed)
    surrogates = (draw_continuum(dataset, rng) for _ in range(replicate_count))
    return [compute_refit_ari(surrogate, frozen_model) for surrogate in surrogates]


def draw_continuum(dataset: LongitudinalDataset, rng: np.random.Generator) -> LongitudinalDataset:
    """Return `dataset` with its patients drawn from a Gaussian copula with `rng`.

    Each item's marginal distribution at each month is preserved exactly, and the correlations
    approximately. Controls are unchanged.
    """
    interpolated = dataset.interpolated.copy()
    rows = pd.DataFrame(interpolated[dataset.is_patient].reshape(dataset.is_patient.sum(), -1))
    rows = rows.fillna(rows.median()).to_numpy()
    covariance_root = np.linalg.qr(np.nan_to_num(rows - rows.mean(axis=0)), mode="r")
    gaussian = rng.normal(size=(len(rows), len(covariance_root))) @ covariance_root
    ranks = gaussian.argsort(axis=0).argsort(axis=0)
    surrogate_rows = np.take_along_axis(np.sort(rows, axis=0), ranks, axis=0)
    interpolated[dataset.is_patient] = surrogate_rows.reshape(-1, *interpolated.shape[1:])
    return replace(dataset, values=interpolated)


def simulate_permuted_aucs(
    patients: LongitudinalDataset,
    frozen_model: SubtypeModel,
    baseline_probabilities: FloatArray,
    seed: int,
    replicate_count: int = NULL_REPLICATE_COUNT,
) -> list[float]:
    """Return the external AUC with baseline visits permuted between patients.

    Baseline is then independent of follow-up, but still contributes to the subtype, so the null AUC
    is above 0.5.

    Parameters
    ----------
    patients : the external cohort's patients.
    frozen_model : the subtype model of the discovery cohort.
    baseline_probabilities : predictions from baseline, of shape (n_patients, n_subtypes).
    seed, replicate_count : the seed and the number of permutations.

    Returns
    -------
    One AUC per permutation, except those that assign all patients to one subtype.
    """
    rng, aucs = np.random.default_rng(seed), []
    for _ in range(replicate_count):
        order, values = rng.permutation(len(patients.values)), patients.values.copy()
        values[:, 0] = values[order, 0]
        labels = frozen_model.predict(interpolate_months(values, patients.months))
        if auc := compute_held_out_auc(labels, baseline_probabilities[order]).estimate_macro():
            aucs.append(auc["value"])
    return aucs


def compute_follow_up_labels(patients: LongitudinalDataset, frozen_model: SubtypeModel) -> IntArray:
    """Return the subtypes of `patients` under `frozen_model`, from follow-up visits only."""
    without_baseline = replace(
        frozen_model,
        scaler=replace(frozen_model.scaler, patient_means=frozen_model.scaler.patient_means[1:]),
        plane=replace(frozen_model.plane, loadings=frozen_model.plane.loadings[:, 1:]),
    )
    return without_baseline.predict(interpolate_months(patients.values[:, 1:], patients.months[1:]))

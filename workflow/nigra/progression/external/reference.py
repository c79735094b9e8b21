"""What a progression model stores for external validation: a cohort profile and a baseline."""

from dataclasses import replace

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.validation.demographics import encode_demographics
from nigra.core.validation.reference import (
    CohortProfile,
    FeatureProfile,
    TrainingReference,
    build_cohort_profile,
    fit_linear_baseline,
)
from nigra.progression.model import ProgressionModel
from nigra.progression.preprocessing.dataset import LongitudinalDataset

_BASELINE_KEY = "subtype"


def add_reference(
    model: ProgressionModel, dataset: LongitudinalDataset, participants: pd.DataFrame | None
) -> ProgressionModel:
    """Return `model` with the reference of `dataset`, its training data.

    `participants` is the participants feature table, or None if there are no demographics.
    """
    patients = dataset.select_participants(dataset.is_patient)
    points = model.subtype_model.transform(patients.interpolated)
    baseline = fit_linear_baseline(_tabulate_severity(model, patients), points)
    profile = build_cohort_profile(build_baseline_table(patients, participants))
    reference = TrainingReference(profile, {_BASELINE_KEY: baseline} if baseline else {})
    return replace(model, reference=reference)


def build_baseline_table(
    patients: LongitudinalDataset, participants: pd.DataFrame | None
) -> pd.DataFrame:
    """Return the demographics from `participants`, and the raw baseline items of `patients`."""
    items = pd.DataFrame(patients.values[:, 0], patients.participant_ids, patients.items)
    demographics = encode_demographics(participants, items.index)
    return demographics.drop(columns=items.columns, errors="ignore").join(items)


def predict_proba_from_severity(
    model: ProgressionModel, patients: LongitudinalDataset
) -> FloatArray | None:
    """Return the subtype probabilities of `patients` from their mean scaled item at baseline.

    Returns None if `model` does not store that regression.
    """
    if not (baseline := model.reference and model.reference.baselines.get(_BASELINE_KEY)):
        return None
    return model.subtype_model.mixture.predict_proba_with_error(
        baseline.predict(_tabulate_severity(model, patients)), baseline.ridge.residual_covariance
    )


def recover_profile(
    model: ProgressionModel, patients: LongitudinalDataset
) -> tuple[CohortProfile, pd.DataFrame]:
    """Return the profile of a `model` without a reference, and the matching table of `patients`.

    Such a model has only the training means of its clipped items.
    """
    scaler = model.subtype_model.scaler
    scaled_means = np.where(scaler.is_reversed, 1 - scaler.patient_means, scaler.patient_means)[0]
    means = scaler.low + scaled_means * (scaler.high - scaler.low)
    names = patients.items[scaler.item_indices].tolist()
    values = patients.interpolated[:, 0, scaler.item_indices].clip(scaler.low, scaler.high)
    profile = CohortProfile(None, list(map(FeatureProfile, names, means.tolist(), strict=True)))
    return profile, pd.DataFrame(values, columns=names)


def _tabulate_severity(model: ProgressionModel, patients: LongitudinalDataset) -> pd.DataFrame:
    scaled = model.subtype_model.scaler.transform(patients.values[:, :1])
    return pd.DataFrame({"severity": model.predictor.impute_features(scaled).mean(axis=1)})

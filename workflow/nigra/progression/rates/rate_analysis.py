"""The analysis of progression rates (pace): their estimation and prediction."""

from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.progression.inputs.visits import Visits
from nigra.progression.model import ProgressionModel
from nigra.progression.preprocessing.dataset import (
    LongitudinalDataset,
    align_to_months,
    has_any_value,
)
from nigra.progression.rates.rate_model import fit_rates
from nigra.progression.rates.rate_prediction import compute_follow_up_slopes, predict_rates
from nigra.progression.rates.visit_coordinates import project_visits

# Visits this far past the last month are included. A linear model would not fit a longer period.
_MAX_EXTRA_MONTHS = 6


def analyze_rates(
    visits: Visits, model: ProgressionModel, seed: int
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Run the rate stage.

    Parameters
    ----------
    visits : all visits of the cohort, including those of dropouts.
    model : the full model of that cohort.
    seed : the seed of the folds and of the bootstrap.

    Returns
    -------
    The level and yearly rate by patient and axis, and the content of pace.json.
    """
    is_in_follow_up = visits.metadata["month"] < model.months[-1] + _MAX_EXTRA_MONTHS
    is_patient = visits.metadata["group"] == "pd"
    visits = visits.select_rows(is_patient & is_in_follow_up).select_items(model.items)
    rate_fit = fit_rates(visits.metadata, project_visits(visits, model))
    patients = _build_patient_dataset(visits, model)

    # Follow-up is projected again without baseline, which would leak into it by interpolation.
    is_after_baseline = visits.metadata["month"] > 0
    follow_up = visits.select_rows(is_after_baseline)
    effects = rate_fit.treatment_effects[is_after_baseline].reset_index(drop=True)
    adjusted = project_visits(follow_up, model)[effects.columns] - effects
    slopes = {
        axis: compute_follow_up_slopes(follow_up.metadata, adjusted[axis]) for axis in adjusted
    }
    predictions = predict_rates(
        patients, pd.DataFrame(slopes), seed, _project_baseline(patients, model)
    )
    return rate_fit.participant_rates, {
        "people": rate_fit.participant_rates.dropna()["participant"].nunique(),
        "axes": [row | {"prediction": predictions.get(row["axis"])} for row in rate_fit.summary],
        # A released key. Trial sizes are in the results of the target prognosis.
        "trial": None,
    }


def _project_baseline(patients: LongitudinalDataset, model: ProgressionModel) -> FloatArray:
    """Return the baseline coordinates of `patients`, of shape (n_patients, n_axes)."""
    scaler = model.subtype_model.scaler
    scaled = scaler.transform(patients.values[:, 0])
    imputed = np.where(np.isnan(scaled), scaler.patient_means[0], scaled)
    return np.asarray(imputed @ model.embedding.visit_weights)


def _build_patient_dataset(visits: Visits, model: ProgressionModel) -> LongitudinalDataset:
    """Return the patients with a baseline visit, including dropouts, at the model's months."""
    values = align_to_months(visits, model.months)
    patients = LongitudinalDataset(
        participant_ids=np.array(visits.groups.index, str),
        is_patient=np.ones(len(values), bool),
        months=np.array(model.months),
        items=np.array(model.items),
        values=values,
        has_custom_items=model.has_custom_items,
    )
    return patients.select_participants(has_any_value(values)[:, 0])

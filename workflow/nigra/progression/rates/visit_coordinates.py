"""Projection of single visits onto the NMF axes."""

import numpy as np
import pandas as pd

from nigra.progression.inputs.visits import Visits, interpolate_visits
from nigra.progression.model import ProgressionModel

_MIN_ANSWERED_WEIGHT_FRACTION = 0.75


def project_visits(visits: Visits, model: ProgressionModel) -> pd.DataFrame:
    """Return the coordinates of `visits`, which have the items of `model`, as visits x axes.

    A coordinate is NaN unless `is_measured`. Missing items are interpolated from the participant's
    other visits.
    """
    scaler, weights = model.subtype_model.scaler, model.embedding.visit_weights
    scaled = scaler.transform(visits.values.to_numpy())
    participant_codes = pd.factorize(visits.metadata["participant"])[0]
    interpolated = interpolate_visits(
        scaled, visits.metadata["years"].to_numpy(), participant_codes
    )
    positions = (
        np.where(np.isnan(interpolated), scaler.patient_means.mean(axis=0), interpolated) @ weights
    )
    return pd.DataFrame(np.where(is_measured(scaled, model), positions, np.nan), columns=model.axes)


def is_measured(scaled: np.ndarray, model: ProgressionModel) -> np.ndarray:
    """Return whether the answered items carry enough of each axis's weight in `model`.

    `scaled` has shape (..., n_scaled_items), and the result (..., n_axes).
    """
    absolute_weights = abs(model.embedding.visit_weights)
    return np.isfinite(
        scaled
    ) @ absolute_weights >= _MIN_ANSWERED_WEIGHT_FRACTION * absolute_weights.sum(axis=0)

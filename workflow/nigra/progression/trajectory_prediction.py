"""Subtype prediction and trajectory forecasts from a saved model.

A participant's result depends on that participant's visits only, not on the rest of the batch.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from nigra.array_types import BoolArray, FloatArray
from nigra.core.categories import SUBTYPES
from nigra.progression.inputs.visits import Visits
from nigra.progression.model import ProgressionModel
from nigra.progression.model_description import build_probability_columns
from nigra.progression.preprocessing.dataset import (
    align_to_months,
    has_any_value,
    interpolate_months,
    is_visit_complete,
)
from nigra.progression.rates.visit_coordinates import is_measured

INTERVAL_COVERAGE = 0.9


def predict_early_proba(model: ProgressionModel, values: FloatArray) -> FloatArray:
    """Return the subtype probabilities under `model`, of shape (n_patients, n_subtypes).

    `values` has the raw items of the first visits, of shape (n_patients, n_visits, n_model_items),
    with NaN where missing.
    """
    predicted, error_covariance = model.predictor.predict(
        model.subtype_model.scaler.transform(values)
    )
    return model.subtype_model.mixture.predict_proba_with_error(
        predicted[:, :2], error_covariance[:, :2, :2]
    )


def predict_participants(
    visits: Visits, model: ProgressionModel
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Predict the subtype and the trajectory of each participant in `visits`.

    Parameters
    ----------
    visits : visits with exactly the items of `model`. A participant with no value near any of the
        model's months gets no row.
    model : a fitted model.

    Returns
    -------
    The subtypes, with one row per participant; and the forecast, with one row per participant,
    month and axis, with a 90% prediction interval where the coordinate was not observed.
    """
    values, is_completer = align_visits(visits, model)
    scaled = model.subtype_model.scaler.transform(values)
    is_attended = has_any_value(scaled)
    is_scorable = is_attended.any(axis=1)
    participant_ids = visits.groups.index[is_scorable]
    values, scaled = values[is_scorable], scaled[is_scorable]
    is_attended, is_completer = is_attended[is_scorable], is_completer[is_scorable]
    last_month_indices = is_attended.shape[1] - 1 - is_attended[:, ::-1].argmax(axis=1)
    probabilities = np.empty((len(participant_ids), len(SUBTYPES)))
    mean, variance = np.empty((2, *is_attended.shape, len(model.axes)))
    for month_index in np.unique(last_month_indices):
        participant_mask = last_month_indices == month_index
        predicted, error_covariance = model.predictor.predict(
            scaled[participant_mask, : month_index + 1]
        )
        probabilities[participant_mask] = model.subtype_model.mixture.predict_proba_with_error(
            predicted[:, :2], error_covariance[:, :2, :2]
        )
        mean[participant_mask] = predicted[:, 2:].reshape(-1, *mean.shape[1:])
        variance[participant_mask] = error_covariance.diagonal(axis1=1, axis2=2)[:, 2:].reshape(
            -1, *mean.shape[1:]
        )

    interpolated = interpolate_months(values, model.months)
    points = model.subtype_model.transform(interpolated[is_completer])
    probabilities[is_completer] = model.subtype_model.mixture.predict_proba(points)
    subtypes = pd.DataFrame(
        {
            "participant": participant_ids,
            "subtype": np.array(SUBTYPES)[probabilities.argmax(axis=1)],
            **build_probability_columns(probabilities),
            "basis": np.where(is_completer, "observed", "predicted"),
            "last_month": np.array(model.months)[last_month_indices],
            "answers": np.isfinite(scaled).sum(axis=(1, 2)),
        }
    )

    is_observed = is_measured(scaled, model)
    positions = (
        model.subtype_model.scaler.transform_and_impute(interpolated)
        @ model.embedding.visit_weights
    )
    value = np.where(is_observed, positions, mean)
    margin = np.where(is_observed, np.nan, ndtri(0.5 + INTERVAL_COVERAGE / 2) * np.sqrt(variance))
    columns = {
        "value": value,
        "low": value - margin,
        "high": value + margin,
        "observed": is_observed,
    }
    index = pd.MultiIndex.from_product(
        [participant_ids, model.months, model.axes], names=["participant", "month", "axis"]
    )
    forecast = pd.DataFrame({name: column.ravel() for name, column in columns.items()}, index)
    return subtypes, forecast.reset_index()


def embed_participants(visits: Visits, model: ProgressionModel) -> pd.DataFrame:
    """Return the rank-3 NMF coordinates of the participants in `visits`, as participants x axes.

    `visits` has exactly the items of `model`. Rows are NaN unless follow-up is complete.
    """
    values, is_completer = align_visits(visits, model)
    interpolated = interpolate_months(values[is_completer], model.months)
    coordinates = np.full((len(values), len(model.axes)), np.nan)
    coordinates[is_completer] = model.embedding.transform(
        model.subtype_model.scaler.transform_and_impute(interpolated)
    )
    return pd.DataFrame(coordinates, visits.groups.index, model.axes)


def align_visits(visits: Visits, model: ProgressionModel) -> tuple[FloatArray, BoolArray]:
    """Return the values at the model's months, and a mask of those who completed follow-up.

    Completers are aligned as in training. For the others, a month without a visit also takes
    one that training would skip.
    """
    strict_values = align_to_months(visits, model.months)
    lenient_values = align_to_months(visits, model.months, lenient=True)
    is_attended = has_any_value(strict_values)
    is_completer = is_attended[:, 0] & is_visit_complete(
        strict_values[:, -1], model.items, model.has_custom_items
    )
    is_strict = is_attended | is_completer[:, None]
    return np.where(is_strict[..., None], strict_values, lenient_values), is_completer

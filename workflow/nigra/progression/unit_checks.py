"""Validation that new values have the units of a progression model's training data."""

import numpy as np

from nigra.array_types import BoolArray, FloatArray
from nigra.exceptions import InputError
from nigra.progression.model import ProgressionModel
from nigra.stats.unit_checks import ReferenceRange, find_unit_mismatch, is_half_integer
from nigra.tables.columns.vocabulary import get_maximum, identify_column

_MISSING_CODES = [9, 88, 98, 99, 888, 998, 999, 9999]
# An implausible value is invalid beyond this multiple of the largest usual magnitude.
_EXTREME_FACTOR = 5
_MIN_ANSWER_COUNT = 5
_REMEDY = (
    "Convert the items to the units of the training data. Leave missing values empty, or list "
    "their codes in data.missing_codes."
)


def check_units(
    values: FloatArray, participant_count: int, model: ProgressionModel, source: str
) -> None:
    """Raise InputError unless `values` are compatible with the units of the training data.

    Parameters
    ----------
    values : raw values of shape (n_visits, n_model_items), with NaN where missing.
    participant_count : the number of participants that the visits belong to.
    model : the fitted model.
    source : the name of the input, for error messages.
    """
    _reject_invalid_values(values, model, source)
    _reject_unscaled_ratings(values, model, source)
    _reject_unit_mismatch(values, participant_count, model, source)


def _reject_invalid_values(values: FloatArray, model: ProgressionModel, source: str) -> None:
    """Reject single values that are missing-value codes, or far beyond the plausible limits."""
    columns, (lower, upper) = model.subtype_model.scaler.item_indices, model.plausible_limits
    is_implausible = ((values < lower) | (values > upper)) & ~_is_in_scale(values, model)
    is_invalid = is_implausible & (np.isin(values, _MISSING_CODES) | ((values < 0) & (lower == 0)))
    # A value just beyond the plausible limits may belong to an extreme patient.
    limits = np.maximum(_EXTREME_FACTOR * _build_reference(model).magnitude, 2 * upper[columns])
    is_invalid[:, columns] |= is_implausible[:, columns] & (abs(values[:, columns]) > limits)
    if _is_prescaled(model):
        is_invalid |= abs(values - 0.5) > 1
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        raise InputError(
            f"{source}: {model.items[column]} has the value {values[row, column]:g}, far outside "
            f"its range in the training data. {_REMEDY}"
        )


def _reject_unscaled_ratings(values: FloatArray, model: ProgressionModel, source: str) -> None:
    """Reject raw ratings of 0 and 1 if the training items were scaled to [0, 1]."""
    columns = model.subtype_model.scaler.item_indices
    if _is_prescaled(model) and _has_raw_ratings(values[:, columns], model):
        raise InputError(
            f"{source}: every value is 0 or 1, like unscaled ratings, but the model was trained on "
            f"items scaled to [0, 1]. {_REMEDY}"
        )


def _reject_unit_mismatch(
    values: FloatArray, participant_count: int, model: ProgressionModel, source: str
) -> None:
    """Reject items or visits in which most values differ from the training range by a factor."""
    scaler, upper = model.subtype_model.scaler, model.plausible_limits[1]
    columns = scaler.item_indices
    # A valid score may be many times those of a mild training cohort, so it is exempt.
    is_valid_score = _is_in_scale(values, model) & is_half_integer(values) & (values > upper / 2)
    unverified = np.where(is_valid_score, np.nan, values)[:, columns]
    mismatch = find_unit_mismatch(unverified, _build_reference(model), participant_count)
    if not (mismatch.features.any() or mismatch.rows.any()):
        return
    row_mask = mismatch.rows if mismatch.rows.any() else np.ones(len(values), bool)
    observed = values[row_mask][:, columns]
    index = _select_example_item(observed, mismatch.features)
    raise InputError(
        f"{source}: {row_mask.sum()} of {len(row_mask)} visits have values in other units than the "
        f"training data. For example, {model.items[columns[index]]} ranges from "
        f"{np.nanmin(observed[:, index]):g} to {np.nanmax(observed[:, index]):g} in these visits, "
        f"and from {scaler.low[index]:g} to {scaler.high[index]:g} in the training data. {_REMEDY}"
    )


def _select_example_item(observed: FloatArray, is_mismatched: BoolArray) -> int:
    """Return the first mismatched column if it has values, else the one with most nonzeros."""
    index = int(is_mismatched.argmax())
    if is_mismatched.any() and not np.isnan(observed[:, index]).all():
        return index
    return int((abs(observed) > 0).sum(axis=0).argmax())


def _is_prescaled(model: ProgressionModel) -> bool:
    """As `model.is_prescaled`, but also true if rounding left the maxima just above 1."""
    scaler, lower = model.subtype_model.scaler, model.plausible_limits[0]
    return model.is_prescaled or bool(
        scaler.low.min() > -1e-6 and scaler.high.max() < 1 + 1e-6 and (lower < 0).any()
    )


def _is_integer_item(model: ProgressionModel) -> BoolArray:
    """Return a mask of the model's items that are non-negative integer scores."""
    lower, upper = model.plausible_limits
    return (lower == 0) & is_half_integer(upper) & (not _is_prescaled(model))


def _is_in_scale(values: FloatArray, model: ProgressionModel) -> BoolArray:
    """Return a mask of the `values` within the defined range of a recognized clinical score."""
    maxima = [get_maximum(identify_column(item)) or np.nan for item in model.items]
    return _is_integer_item(model) & (values >= 0) & (values <= maxima)


def _build_reference(model: ProgressionModel) -> ReferenceRange:
    """Return the training range and the patients' mean of each scaled item, in raw units."""
    scaler = model.subtype_model.scaler
    means = np.where(scaler.is_reversed, 1 - scaler.patient_means, scaler.patient_means)
    center = scaler.low + means.mean(axis=0) * (scaler.high - scaler.low)
    is_integer = _is_integer_item(model)[scaler.item_indices]
    return ReferenceRange(scaler.low, center, scaler.high, is_integer)


def _has_raw_ratings(values: FloatArray, model: ProgressionModel) -> bool:
    """Return whether the non-binary items of `model` have only zeros and, less often, ones."""
    factors, item_count = model.predictor.factors, values.shape[1]
    mean = factors.mean[:item_count]
    variance = ((factors.loadings**2).sum(axis=1) + factors.unique_variances)[:item_count]
    # A binary item has the largest variance that its mean allows.
    graded = values[:, variance < 0.7 * mean * (1 - mean)]
    zero_count, one_count = (graded == 0).sum(), (graded == 1).sum()
    is_binary = zero_count + one_count == np.isfinite(graded).sum()
    return bool(is_binary and zero_count >= one_count >= _MIN_ANSWER_COUNT)

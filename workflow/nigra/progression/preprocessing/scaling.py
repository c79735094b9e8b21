"""Winsorization, min-max scaling and reverse scoring of items, so that higher means worse."""

import warnings
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cattrs import override
from scipy.stats import norm, ttest_1samp, ttest_ind

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.exceptions import InsufficientDataError
from nigra.progression.inputs.items import is_better_when_higher
from nigra.progression.preprocessing.dataset import MIN_ITEMS, LongitudinalDataset
from nigra.stats.models.pca import compute_principal_components
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

MIN_CONTROLS = 10
_CLIP_PERCENTILES = [2, 98]
_REVERSAL_P_THRESHOLD = 0.001


@dataclass(frozen=True)
class ItemScaler:
    """Maps raw items to [0, 1], where higher means worse.

    Attributes
    ----------
    item_indices : indices of the items that are not constant, of shape (n_scaled_items,).
    low, high : their clipping limits, in raw units.
    is_reversed : mask of those that are reverse-scored.
    patient_means : the patients' mean scaled values, of shape (n_months, n_scaled_items).
    """

    item_indices: Annotated[IntArray, override(rename="kept")]
    low: FloatArray
    high: FloatArray
    is_reversed: Annotated[BoolArray, override(rename="flipped")]
    patient_means: Annotated[FloatArray, override(rename="typical")]

    def transform(self, values: FloatArray, clip_margin: float = 0) -> FloatArray:
        """Scale `values`, of shape (..., n_items), to (..., n_scaled_items). NaN stays NaN.

        The result is clipped to [-`clip_margin`, 1 + `clip_margin`].
        """
        scaled = (values[..., self.item_indices] - self.low) / (self.high - self.low)
        scaled = scaled.clip(-clip_margin, 1 + clip_margin)
        return np.where(self.is_reversed, 1 - scaled, scaled)

    def transform_and_impute(self, interpolated: FloatArray, clip_margin: float = 0) -> FloatArray:
        """As `transform`, then impute the patients' mean for items that were never answered.

        `interpolated` has shape (n_participants, n_months, n_items); `clip_margin` is passed on.
        """
        scaled = self.transform(interpolated, clip_margin)
        return np.where(np.isnan(scaled), self.patient_means, scaled)


def is_scaled(values: FloatArray) -> bool:
    """Return whether all `values` lie in [0, 1]. Such data must not be clipped a second time."""
    return bool(np.nanmin(values) >= 0 and np.nanmax(values) <= 1)


def compute_plausible_limits(values: FloatArray) -> FloatArray:
    """Return each item's plausible limits, of shape (2, n_items).

    They are the range of `values` (n_participants, n_months, n_items), extended by its width at
    both ends.
    """
    lowest, highest = np.nanmin(values, axis=(0, 1)), np.nanmax(values, axis=(0, 1))
    low, high = 2 * lowest - highest, 2 * highest - lowest
    if is_scaled(values):
        return np.array([np.minimum(lowest, 0) - 0.5, np.maximum(highest, 1) + 0.5])
    # An integer score may be 0, and a rating may reach 4. Negative values are missing-value codes.
    is_score = ~(values % 1 > 0).any(axis=(0, 1)) & (lowest >= 0)
    return np.array([np.where(is_score, 0, low), np.where(is_score, np.maximum(high, 4), high)])


def fit_scaler(dataset: LongitudinalDataset) -> ItemScaler:
    """Fit the scaler to `dataset`. The clipping limits pool all participants and months.

    Raises InsufficientDataError if fewer than `MIN_ITEMS` items vary between patients.
    """
    pooled = dataset.interpolated.reshape(-1, len(dataset.items))
    is_prescaled = is_scaled(pooled)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        low, high = np.nanpercentile(
            pooled, [0, 100] if is_prescaled else _CLIP_PERCENTILES, axis=0
        )
        item_indices = np.flatnonzero(high > low)
        patients = dataset.interpolated[dataset.is_patient][..., item_indices].clip(
            low[item_indices], high[item_indices]
        )
        if (varying_count := (np.nanstd(patients, axis=0) > 1e-12).any(axis=0).sum()) < MIN_ITEMS:
            raise InsufficientDataError(
                f"Progression has too few items that vary between patients: {varying_count}, and "
                f"the minimum is {MIN_ITEMS}. Add items on which patients differ."
            )
        low, high = low[item_indices], high[item_indices]
        scaled = ((dataset.interpolated[..., item_indices] - low) / (high - low)).clip(0, 1)
        patient_means = np.nan_to_num(np.nanmean(scaled[dataset.is_patient], axis=0), nan=0.5)
        is_reversed = np.array(
            [is_better_when_higher(item) for item in dataset.items[item_indices]]
        )
        if dataset.has_custom_items:
            # A prescaled table is already reverse-scored, so its item names are uninformative.
            is_cognitive = is_reversed & (not is_prescaled)
            is_reversed = _infer_reversed_items(
                scaled, patient_means, dataset.is_patient, is_cognitive
            )
    return ItemScaler(
        item_indices,
        low,
        high,
        is_reversed,
        np.where(is_reversed, 1 - patient_means, patient_means),
    )


def _infer_reversed_items(
    scaled: FloatArray, patient_means: FloatArray, is_patient: BoolArray, is_cognitive: BoolArray
) -> BoolArray:
    """Return a mask of the items that are higher in controls, or anticorrelated with the rest.

    `is_cognitive` only relaxes the threshold, because a table may already be reverse-scored.
    """
    imputed = np.where(np.isnan(scaled), patient_means, scaled)
    means = imputed.mean(axis=1)
    z_scores = (means - means.mean(axis=0)) / np.maximum(means.std(axis=0), 1e-9)
    if (~is_patient).sum() >= MIN_CONTROLS:
        is_reversed = is_initially_reversed = _is_higher_in_controls(
            scaled[~is_patient, -1], scaled[is_patient, -1]
        )
    else:
        # The sign of the first principal component follows the majority of the items, unless
        # patients would then improve significantly over time.
        direction = compute_principal_components(z_scores)[0][:, 0] @ z_scores
        direction *= -1 if np.sign(direction) @ np.where(is_cognitive, 0, 1) < 0 else 1
        change = (imputed[is_patient, -1] - imputed[is_patient, 0]) @ direction
        is_improving = ttest_1samp(change, 0, alternative="less").pvalue < _REVERSAL_P_THRESHOLD
        is_initially_reversed = (direction < 0) != is_improving
        is_reversed = np.zeros_like(is_initially_reversed)
    oriented = np.where(is_initially_reversed, -z_scores, z_scores)
    oriented[:, is_cognitive & ~is_initially_reversed] = 0
    rest_scores = oriented.sum(axis=1, keepdims=True) - oriented
    item_rest_correlation = (z_scores * rest_scores).mean(axis=0) / np.maximum(
        rest_scores.std(axis=0), 1e-9
    )
    threshold = np.where(is_cognitive, 0, norm.ppf(_REVERSAL_P_THRESHOLD) / np.sqrt(len(z_scores)))
    return is_reversed | (item_rest_correlation < threshold)


def _is_higher_in_controls(controls: FloatArray, patients: FloatArray) -> BoolArray:
    """The paper's one-sided t test, pooled when the two SDs are within a factor of two."""
    pooled, welch = (
        ttest_ind(controls, patients, equal_var=equal, alternative="greater", nan_policy="omit")
        for equal in (True, False)
    )
    ratio = np.nanstd(controls, axis=0) / np.nanstd(patients, axis=0)
    return np.where((ratio >= 0.5) & (ratio <= 2), pooled.pvalue, welch.pvalue) < SIGNIFICANCE_LEVEL

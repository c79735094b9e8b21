"""Minimum detectable gains: the true held-out gain that a test detects with 80% power.

The standard error of a paired difference is not constant: two models without a gain predict almost
alike, and a better model must disagree with the baseline. The observed standard error alone
therefore understates the detectable gain, and each function here evaluates it at that gain.
"""

import numpy as np
from scipy.special import ndtri, softmax

from nigra.array_types import FloatArray, IntArray
from nigra.stats.intervals import Z_95, Estimate
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.verdicts import ONE_SIDED_LEVEL

TARGET_POWER = 0.8
# One-sided, to match the lower limit of a 95% confidence interval.
_GAIN_FRACTIONS = np.linspace(0, 1, 1001)
# Class separations, in SDs, of the simulated marker that is added to a classifier.
_MARKER_SEPARATIONS = (0, 0.2, 0.4, 0.6, 0.8, 1, 1.3, 1.7, 2.3, 3.5)
_MARKER_REPLICATES = 8
_MIN_PROBABILITY = 1e-13


def compute_detectable_r2_gain(
    gain: Estimate,
    baseline_r2: float,
    participant_count: float,
    significance_level: float = ONE_SIDED_LEVEL,
) -> float | None:
    """Return the smallest gain in cross-validated R² that is detected with `TARGET_POWER`.

    `gain` is the observed gain over a baseline model with `baseline_r2`, and its 95% confidence
    interval, in `participant_count` test participants. `significance_level` is one-sided: divide
    it by the number of tests to correct for them. Returns None if no gain is detectable.

    With Gaussian errors, a calibrated model that gains g on an unexplained variance u has paired
    differences in squared error of variance 4gu - 2g². Observed variance beyond that comes from
    noise in the predictions, and is proportional to the variance that the model leaves, u - g.
    """
    unexplained = 1 - baseline_r2

    def compute_variance(gains: FloatArray) -> FloatArray:
        return (4 * gains * unexplained - 2 * gains**2) / participant_count

    excess_variance = _get_standard_error(gain) ** 2 - compute_variance(np.array(gain["value"]))
    gains = unexplained * _GAIN_FRACTIONS[1:]
    excess_ratio = max(float(excess_variance), 0) / max(unexplained - gain["value"], 1e-12)
    standard_errors = np.sqrt(compute_variance(gains) + excess_ratio * (unexplained - gains))
    # The model is fitted to this cohort, so its standard error follows the estimated gain, and
    # the test rejects above one critical estimate whatever the true gain is.
    critical_gain = _find_crossing(gains, ndtri(1 - significance_level) * standard_errors)
    if critical_gain is None:
        return None
    return _find_crossing(gains, critical_gain + ndtri(TARGET_POWER) * standard_errors)


def compute_detectable_auc_gain(
    classes: IntArray,
    baseline_probabilities: FloatArray,
    probabilities: FloatArray,
    folds: IntArray | None,
    seed: int,
) -> float | None:
    """Return the smallest gain in macro AUC that is detected with `TARGET_POWER`.

    `classes` and `folds` are as in `compute_held_out_auc`. `probabilities` are updated, by Bayes'
    rule, with a marker of increasing strength that is simulated from `seed`, and compared with
    `baseline_probabilities` by DeLong's method. Returns None if no gain is detectable.
    """
    baseline = compute_held_out_auc(classes, baseline_probabilities, folds)
    log_probabilities = np.log(np.maximum(probabilities, _MIN_PROBABILITY))
    indicators = np.eye(probabilities.shape[-1])[classes]
    noise = np.random.default_rng(seed).normal(size=(_MARKER_REPLICATES // 2, *indicators.shape))
    curve = []
    for separation in _MARKER_SEPARATIONS:
        # Antithetic pairs cancel the first-order effect of the noise on the mean gain.
        markers = separation * indicators + np.concatenate([noise, -noise])
        posteriors = (softmax(log_probabilities + separation * m, axis=-1) for m in markers)
        differences = (
            compute_held_out_auc(classes, p, folds).estimate_gain(baseline) for p in posteriors
        )
        points = [(gain["value"], _get_standard_error(gain)) for gain in differences if gain]
        if not points:
            return None
        curve.append(np.mean(points, axis=0))
        if (detectable_gain := find_detectable_gain(*np.array(curve).T)) is not None:
            return detectable_gain
    return None


def find_detectable_gain(
    gains: FloatArray, standard_errors: FloatArray, significance_level: float = ONE_SIDED_LEVEL
) -> float | None:
    """Return the gain at which a curve of increasing `gains` first reaches `TARGET_POWER`.

    `standard_errors` are those of the estimate at each of the `gains`. Returns None if no point
    of the curve reaches it.
    """
    z_sum = ndtri(1 - significance_level) + ndtri(TARGET_POWER)
    return _find_crossing(gains, z_sum * standard_errors)


def _find_crossing(gains: FloatArray, required_gains: FloatArray) -> float | None:
    """Return the gain at which `gains` first exceed `required_gains`, by linear interpolation."""
    margins = gains - required_gains
    if not (margins > 0).any():
        return None
    index = int((margins > 0).argmax())
    bracket = slice(max(index - 1, 0), index + 1)
    return float(np.interp(0, margins[bracket], required_gains[bracket]))


def _get_standard_error(estimate: Estimate) -> float:
    return (estimate["high"] - estimate["low"]) / (2 * Z_95)

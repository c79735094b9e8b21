"""Mutual information between two images' intensities (Mattes et al. 2003), as ANTs bins them."""

from functools import cache

import numpy as np

from nigra.array_types import FloatArray
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.registration.separable import evaluate_cubic_spline

# The intensity range spans the bins except for the padding, which the Parzen window reaches.
_BIN_COUNT, _PADDING_BIN_COUNT = 28, 2
# Moving intensities are quantized this finely within a bin, so that the window is a matrix.
_LEVELS_PER_BIN = 64
_LEVEL_COUNT = _BIN_COUNT * _LEVELS_PER_BIN
_MIN_PROBABILITY = 1e-12


def compute_mutual_information(fixed: Volume, moving: Volume) -> tuple[float, Volume]:
    """Return the mutual information in nats of paired intensities, and its gradient in `moving`.

    `fixed` and `moving` are 1D and range from 0 to 1. The joint histogram has a box window for
    `fixed`, and a cubic B-spline window for `moving`.
    """
    window, window_derivative = _build_parzen_window()
    rows = (fixed * _BIN_COUNT).astype(np.intp).clip(0, _BIN_COUNT - 1)
    cells = rows * _LEVEL_COUNT + (moving * _LEVEL_COUNT).astype(np.intp).clip(0, _LEVEL_COUNT - 1)
    counts = np.bincount(cells, minlength=_BIN_COUNT * _LEVEL_COUNT).reshape(_BIN_COUNT, -1)
    joint = counts @ window / len(cells) + _MIN_PROBABILITY
    log_ratios = np.log(joint / (joint.sum(axis=0) * joint.sum(axis=1, keepdims=True)))
    derivatives = (log_ratios @ window_derivative.T / len(cells)).astype(np.float32)
    return float((joint * log_ratios).sum()), derivatives.take(cells)


def rescale_intensities(values: Volume) -> Volume:
    """Map the range of `values` to 0 to 1. Constant values become 0."""
    return (values - values.min()) / (np.ptp(values) or 1)


@cache
def _build_parzen_window() -> tuple[FloatArray, FloatArray]:
    """Return each level's weight in each bin, and its derivative with respect to intensity."""
    intensities = (np.arange(_LEVEL_COUNT) + 0.5) / _LEVEL_COUNT
    bins = np.arange(-_PADDING_BIN_COUNT, _BIN_COUNT + _PADDING_BIN_COUNT)
    window = evaluate_cubic_spline(_BIN_COUNT * intensities[:, None] - bins)
    return window, np.gradient(window, intensities, axis=0)

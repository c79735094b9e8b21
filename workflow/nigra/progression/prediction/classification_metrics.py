"""AUCs, ROC curves and calibration of held-out class probabilities."""

from typing import Any

import numpy as np
from sklearn.metrics import roc_curve

from nigra.array_types import FloatArray, IntArray
from nigra.stats.metrics import AucResult

_FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)
_CALIBRATION_EDGES = [0.1, 0.3, 0.5, 0.7, 0.9]
_MIN_BIN_SIZE = 5


def summarize_auc(auc: AucResult) -> dict[str, Any]:
    """Return the macro average of `auc` and each subtype's AUC, with confidence intervals."""
    return {"auc": auc.estimate_macro(), "by_subtype": auc.estimate_per_class()}


def compute_roc_curves(labels: IntArray, probabilities: FloatArray) -> list[list[float] | None]:
    """Return each class's one-vs-rest sensitivity at false-positive rates of 0, 0.01 ... 1.

    `labels` has shape (n_samples,) and `probabilities` (n_samples, n_classes). The curve is None
    for a class without positives or without negatives.
    """

    def compute_curve(is_positive: np.ndarray, scores: FloatArray) -> list[float] | None:
        if is_positive.all() or not is_positive.any():
            return None
        return (
            np.interp(_FALSE_POSITIVE_RATES, *roc_curve(is_positive, scores)[:2]).round(4).tolist()
        )

    return [compute_curve(labels == label, scores) for label, scores in enumerate(probabilities.T)]


def compute_calibration(labels: IntArray, probabilities: FloatArray) -> dict[str, Any]:
    """Return calibration bins, the Brier score, and the Brier score of the base rates.

    `labels` has shape (n_samples,) and `probabilities` (n_samples, n_classes). Each bin has the
    mean predicted probability, the observed frequency and the sample count.
    """
    one_hot = labels[:, None] == np.arange(probabilities.shape[1])
    bins = []
    for predicted, observed in zip(probabilities.T, one_hot.T, strict=True):
        bin_indices = np.digitize(predicted, _CALIBRATION_EDGES)
        bin_masks = [
            bin_indices == b
            for b in np.unique(bin_indices)
            if (bin_indices == b).sum() >= _MIN_BIN_SIZE
        ]
        bins.append(
            [[predicted[mask].mean(), observed[mask].mean(), int(mask.sum())] for mask in bin_masks]
        )
    return {
        "bins": bins,
        "brier": ((probabilities - one_hot) ** 2).sum(axis=1).mean(),
        "brier_base_rates": one_hot.var(axis=0).sum(),
    }

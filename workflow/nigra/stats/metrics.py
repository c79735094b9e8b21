"""One-vs-rest AUCs of held-out predictions, with DeLong confidence intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from nigra.array_types import FloatArray, IntArray
from nigra.stats.intervals import Estimate, compute_normal_interval


@dataclass(frozen=True)
class AucResult:
    """The AUCs `by_class` (n_classes,), and their `influence` (n_classes, n_participants)."""

    by_class: FloatArray
    influence: FloatArray

    def estimate_macro(self) -> Estimate | None:
        """Return the mean AUC over the classes that have one; None if no class does."""
        is_scored = np.isfinite(self.by_class)
        if not is_scored.any():
            return None
        return _compute_logit_interval(
            self.by_class[is_scored].mean(), self.influence[is_scored].mean(axis=0)
        )

    def estimate_per_class(self) -> list[Estimate | None]:
        """Return each class's AUC; None for a class that shares no fold with another class."""
        pairs = zip(self.by_class, self.influence, strict=True)
        return [
            _compute_logit_interval(value, influence) if np.isfinite(value) else None
            for value, influence in pairs
        ]

    def estimate_gain(self, baseline: AucResult) -> Estimate | None:
        """Return the paired gain in macro AUC over `baseline`, which has the same folds."""
        is_scored = np.isfinite(self.by_class)
        if not is_scored.any():
            return None
        influence = (self.influence - baseline.influence)[is_scored].mean(axis=0)
        gain = (self.by_class - baseline.by_class)[is_scored].mean()
        return compute_normal_interval(gain, float(np.linalg.norm(influence)))


def compute_held_out_auc(
    classes: IntArray, scores: FloatArray, folds: IntArray | None = None
) -> AucResult:
    """Compute one-vs-rest AUCs of cross-validated `scores`.

    Participants are compared only within their fold, since the folds' models differ in calibration.
    Repeats use the same participants, so they do not narrow the intervals.

    Parameters
    ----------
    classes : class indices, of shape (n_participants,) or (n_repeats, n_participants).
    scores : array of shape (n_participants, n_classes) or (n_repeats, n_participants, n_classes).
    folds : fold indices, shaped like `classes`; None for a single fold.
    """
    scores = scores.reshape(-1, *scores.shape[-2:])
    repeat_count, participant_count, class_count = scores.shape
    classes = np.broadcast_to(classes, (repeat_count, participant_count))
    folds = np.broadcast_to(0 if folds is None else folds, (repeat_count, participant_count))
    values, influence = np.full(class_count, np.nan), np.zeros((class_count, participant_count))
    for label in range(class_count):
        is_positive = classes == label
        placement_values = np.array(
            [*map(_compute_placement_values, is_positive, scores[..., label], folds, strict=True)]
        )
        if np.isnan(placement_values).all():
            continue
        values[label] = np.nanmean(placement_values[is_positive])
        for side_mask in (is_positive, ~is_positive):
            is_counted = side_mask & np.isfinite(placement_values)
            deviations = np.where(
                is_counted, placement_values - placement_values[is_counted].mean(), 0
            )
            influence[label] += deviations.sum(axis=0) / is_counted.sum()
    return AucResult(values, influence)


def _compute_placement_values(
    is_positive: np.ndarray, scores: FloatArray, folds: IntArray
) -> FloatArray:
    """Return the fraction of each participant's positive-negative pairs in the correct order."""
    placement_values = np.full(len(scores), np.nan)
    for fold in np.unique(folds):
        positives, negatives = (folds == fold) & is_positive, (folds == fold) & ~is_positive
        if positives.any() and negatives.any():
            placement_values[positives] = _compute_fraction_below(
                scores[positives], scores[negatives]
            )
            placement_values[negatives] = 1 - _compute_fraction_below(
                scores[negatives], scores[positives]
            )
    return placement_values


def _compute_fraction_below(scores: FloatArray, reference_scores: FloatArray) -> FloatArray:
    reference_scores = np.sort(reference_scores)
    return (
        reference_scores.searchsorted(scores) + reference_scores.searchsorted(scores, "right")
    ) / (2 * len(reference_scores))


def _compute_logit_interval(value: float, influence: FloatArray) -> Estimate:
    """Compute the interval on the logit scale, so that it stays between 0 and 1."""
    if value in (0, 1):
        return compute_normal_interval(value, 0)
    logit_interval = compute_normal_interval(
        logit(value), float(np.linalg.norm(influence)) / (value * (1 - value))
    )
    return Estimate(
        value=float(value),
        low=float(expit(logit_interval["low"])),
        high=float(expit(logit_interval["high"])),
    )

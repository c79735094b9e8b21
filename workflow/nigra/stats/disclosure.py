"""Disclosure control for shareable models: membership inference and attribute recovery."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nigra.array_types import BoolArray, FloatArray, IntArray

# The minimum number of participants in a stored leaf, cluster center or site statistic.
MIN_GROUP_SIZE = 5
# The tolerances of `Recovery`. Without any leakage they would be 0.5 and 0.
MAX_MEMBERSHIP_AUC, MAX_RECOVERY_ADVANTAGE = 0.6, 0.03
# Fixed, so that trying another seed cannot make a model pass.
AUDIT_SEED = 0


@dataclass(frozen=True)
class Recovery:
    """How much better stored vectors describe training participants than held-out participants.

    `membership_auc` is the AUC of distinguishing the two. `advantage` is their difference in
    the fraction of masked values that are recovered.
    """

    membership_auc: float
    advantage: float

    def describe_problem(self) -> str | None:
        """Return why the model must not be shared; None if both measures are within tolerance."""
        if self.membership_auc <= MAX_MEMBERSHIP_AUC and self.advantage <= MAX_RECOVERY_ADVANTAGE:
            return None
        return (
            "the cohort is too small to prevent disclosure of training data (membership AUC "
            f"{self.membership_auc:.2f}, limit {MAX_MEMBERSHIP_AUC}; advantage in recovered values "
            f"{self.advantage:.1%}, limit {MAX_RECOVERY_ADVANTAGE:.0%})"
        )


def compute_row_weights(participants: IntArray) -> FloatArray:
    """Return row weights that sum to 1 for each participant index in `participants`."""
    return 1 / np.bincount(participants)[participants]


def round_significant(values: FloatArray, digit_count: int) -> FloatArray:
    """Round `values` to `digit_count` significant digits, so that none is a participant's value."""
    return np.array([float(f"{value:.{digit_count}g}") for value in values])


def measure_recovery(
    vectors: FloatArray, rows: FloatArray, is_member: BoolArray, tolerances: FloatArray
) -> Recovery:
    """Measure what the span of stored `vectors` discloses about the training participants.

    Membership is inferred from each row's distance to the span. Every second column is then masked
    and estimated from the others.

    Parameters
    ----------
    vectors : array of shape (n_columns, n_vectors).
    rows : centered array of shape (n_participants, n_columns).
    is_member : mask of shape (n_participants,), true for the training participants.
    tolerances : array of shape (n_columns,). An estimate within the tolerance counts as recovered.
    """
    is_observed = np.arange(len(vectors)) % 2 == 0
    unit_vectors = vectors / np.linalg.norm(vectors, axis=0).clip(1e-12)
    basis, singular_values, _ = np.linalg.svd(unit_vectors, full_matrices=False)
    rank = min((singular_values > 1e-8).sum(), is_member.sum() - 1, len(vectors) - 1)
    basis = basis[:, :rank]
    residuals = np.linalg.norm(rows - rows @ basis @ basis.T, axis=1)
    distances = residuals / np.linalg.norm(rows, axis=1).clip(1e-12)
    estimates = (
        np.linalg.lstsq(basis[is_observed], rows[:, is_observed].T)[0].T @ basis[~is_observed].T
    )
    is_recovered = abs(estimates - rows[:, ~is_observed]) < tolerances[~is_observed]
    return Recovery(
        float((np.sign(distances[~is_member] - distances[is_member, None]).mean() + 1) / 2),
        float(is_recovered[is_member].mean() - is_recovered[~is_member].mean()),
    )


def summarize_recoveries(by_fold: Sequence[Sequence[Recovery]]) -> Recovery:
    """Average `by_fold` (folds, methods) over folds, and return each measure's maximum."""
    values = [[(result.membership_auc, result.advantage) for result in fold] for fold in by_fold]
    return Recovery(*np.mean(values, axis=0).max(axis=0).tolist())

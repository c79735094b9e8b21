"""Ridge penalties chosen by marginal likelihood (empirical Bayes), which needs no inner folds.

The log-likelihood of the coefficients b is taken as score @ b - b @ information @ b / 2, which is
exact for least squares and Laplace's approximation for a hazard model. Penalties are precisions:
the inverse variances of independent normal priors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from nigra.array_types import FloatArray, IntArray

# The group of a column whose penalty is never changed.
FIXED = -1
# How many well-determined coefficients the prior on a group's variance is worth.
_PRIOR_STRENGTH = 1.0
_ITERATION_COUNT = 4


@dataclass(frozen=True)
class PenaltyStructure:
    """The `precisions` to start from, and each column's `kinds` and `variables`, or FIXED.

    A kind is a family of columns such as all slopes. A variable's columns summarize one measure.
    """

    precisions: FloatArray
    kinds: IntArray
    variables: IntArray

    def update_shared(
        self, information: FloatArray, score: FloatArray, precisions: FloatArray
    ) -> FloatArray:
        """Return `precisions` after an update of the one penalty that all free columns share."""
        groups = np.where(self.kinds == FIXED, FIXED, 0)
        return _update_precisions(information, score, self.precisions, precisions, groups)

    def list_penalties(
        self, information: FloatArray, score: FloatArray, shared: FloatArray
    ) -> list[FloatArray]:
        """Return the penalties of the ensemble: `shared`, one by kind, and one by variable.

        Each is centered on the one before. The first suits many small effects, and the last a few
        large ones.
        """
        penalties = [shared]
        for groups in (self.kinds, self.variables):
            precisions = penalties[-1]
            for _ in range(_ITERATION_COUNT):
                precisions = _update_precisions(
                    information, score, penalties[-1], precisions, groups
                )
            penalties.append(precisions)
        return penalties


def average_solutions(
    information: FloatArray, score: FloatArray, penalties: list[FloatArray]
) -> FloatArray:
    """Return the mean over `penalties` of the coefficients with the best penalized likelihood."""
    solutions = [np.linalg.solve(information + np.diag(penalty), score) for penalty in penalties]
    return np.mean(solutions, axis=0)


def _update_precisions(
    information: FloatArray,
    score: FloatArray,
    prior_precisions: FloatArray,
    precisions: FloatArray,
    groups: IntArray,
) -> FloatArray:
    """Apply MacKay's fixed-point update to each group's multiple of `prior_precisions`."""
    if not (is_free := groups != FIXED).any():
        return precisions
    factor = dpotrf(information + np.diag(precisions), lower=True)[0]
    inverse_factor = dtrtri(factor, lower=True)[0]
    coefficients = inverse_factor @ score @ inverse_factor
    degrees_of_freedom = 1 - precisions * np.einsum("ij,ij->j", inverse_factor, inverse_factor)
    indices = groups[is_free]
    squares = np.bincount(indices, (prior_precisions * coefficients**2)[is_free])
    counts = np.bincount(indices, degrees_of_freedom[is_free].clip(0))
    updated = prior_precisions.copy()
    updated[is_free] *= ((counts + _PRIOR_STRENGTH) / (squares + _PRIOR_STRENGTH))[indices]
    return updated

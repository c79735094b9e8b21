"""The accuracy of risks at one horizon, with intervals from influence functions.

Arrays have the shape (n_participants,). `is_case` and `weights` are those of
`compute_censoring_weights`, so a participant with a competing event is a control. The intervals
treat the weights as known, which makes them slightly conservative.
"""

import numpy as np
from scipy.special import expit, logit

from nigra.array_types import BoolArray, FloatArray
from nigra.stats.influence import Statistic, compute_weighted_mean


def compute_brier_score(risk: FloatArray, is_case: BoolArray, weights: FloatArray) -> Statistic:
    """Return the mean squared difference between `risk` and the outcome."""
    return compute_weighted_mean((risk - is_case) ** 2, weights)


def compute_net_benefit(
    is_selected: BoolArray, is_case: BoolArray, weights: FloatArray, threshold: float
) -> Statistic:
    """Return the net benefit of acting on `is_selected`, at the risk `threshold` (Vickers 2006)."""
    gains = np.where(is_case, 1, -threshold / (1 - threshold))
    return compute_weighted_mean(np.where(is_selected, gains, 0.0), weights)


def compute_calibration_slope(
    risk: FloatArray, is_case: BoolArray, weights: FloatArray
) -> Statistic | None:
    """Return the slope of the outcome's logistic regression on logit(`risk`), ideally 1.

    Returns None if the fit does not converge, as when the risks are equal or separate the classes.
    """
    log_odds = logit(risk.clip(1e-6, 1 - 1e-6))
    design = np.column_stack([np.ones(len(risk)), log_odds - log_odds.mean()])
    coefficients = np.zeros(2)
    for _ in range(25):
        fitted = expit(design @ coefficients)
        information = design.T * (weights * fitted * (1 - fitted)) @ design
        if np.linalg.det(information) < 1e-9:
            break
        influence = np.linalg.solve(information, design.T * (weights * (is_case - fitted)))
        coefficients += (step := influence.sum(axis=1))
        if abs(step).max() < 1e-7:
            return Statistic(float(coefficients[1]), influence[1])
    return None

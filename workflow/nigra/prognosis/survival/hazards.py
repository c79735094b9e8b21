"""Cause-specific proportional hazards with a piecewise-constant baseline and interval censoring.

With cumulative hazard H, a participant who is event-free at `start` and has the event by `stop`
has the likelihood exp(-H(start)) - exp(-H(stop)). An exact time is an interval of negligible width.
`knots` are the n_intervals + 1 increasing limits of the baseline's intervals, in months from 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.stats.survival.incidence import OCCURRED

_EXACT_WIDTH = 1e-5
# The prior precision of the difference between adjacent log rates, which keeps the rate of an
# interval without events positive.
_SMOOTHING_PRECISION = 2.0
# The prior precision of a log rate around the crude rate. It matters only without any event.
_LEVEL_PRECISION = 0.01
_MAX_ITERATIONS, _MAX_LINEAR_PREDICTOR = 50, 30

type PrecisionUpdate = Callable[[FloatArray, FloatArray, FloatArray], FloatArray]


@dataclass(frozen=True)
class FollowUp:
    """The follow-up of n_rows participants, or of participants at several landmarks.

    Attributes
    ----------
    exposure : months known to be event-free, of shape (n_rows, n_intervals).
    event_rows : the indices of the rows with an event.
    windows : the months in which each event may lie, of shape (n_events, n_intervals).
    event_weights : the fraction of each event's window that precedes the last knot.
    """

    exposure: FloatArray
    event_rows: IntArray
    windows: FloatArray
    event_weights: FloatArray

    @classmethod
    def from_frame(cls, at_risk: pd.DataFrame, knots: FloatArray, cause: int = OCCURRED) -> Self:
        """Return the follow-up for the status `cause`, of a result of `select_at_risk`.

        The event's hazard is censored at the last event-free assessment, since it may have
        occurred unseen before a competing event. A competing event has the exact time `stop`.
        """
        stop = at_risk["stop"].to_numpy()
        start = at_risk["start" if cause == OCCURRED else "time"].to_numpy()
        return cls.from_intervals(start, stop, at_risk["status"].to_numpy() == cause, knots)

    @classmethod
    def from_intervals(
        cls, start: FloatArray, stop: FloatArray, is_event: BoolArray, knots: FloatArray
    ) -> Self:
        """Return the follow-up of rows that are event-free at `start`, up to the last knot.

        Those with `is_event` have the event by `stop`. The arrays have the shape (n_rows,).
        """
        knots = np.asarray(knots, float)
        start = np.where(is_event, np.minimum(start, stop - _EXACT_WIDTH).clip(0), start)
        exposure = split_by_interval(start, knots)
        rows = np.flatnonzero(is_event & (start < knots[-1]))
        windows = split_by_interval(stop[rows], knots) - exposure[rows]
        event_weights = (windows.sum(axis=1) / (stop - start)[rows]).clip(0, 1)
        exposure[rows] += (1 - event_weights[:, None]) * windows
        return cls(exposure, rows, windows, event_weights)


@dataclass(frozen=True)
class HazardFit:
    """A fitted model, whose hazard is `rates` (by interval) times exp(design @ `coefficients`).

    `information` is that of the coefficients, without the penalty and with the rates profiled out.
    `score` is the gradient of the log-likelihood at 0 under its quadratic approximation at the fit.
    `log_likelihood` excludes the penalty; exact times add a constant to it.
    """

    coefficients: FloatArray
    rates: FloatArray
    log_likelihood: float
    information: FloatArray
    score: FloatArray
    precisions: FloatArray

    @property
    def covariance(self) -> FloatArray:
        """The posterior covariance of the coefficients."""
        return np.linalg.inv(self.information + np.diag(self.precisions))


def split_by_interval(months: FloatArray, knots: FloatArray) -> FloatArray:
    """Return how much of (0, month] lies in each interval, of shape (n_months, n_intervals)."""
    return (np.asarray(months, float)[:, None] - knots[:-1]).clip(0, np.diff(knots))


def fit_hazards(
    design: FloatArray,
    follow_up: FollowUp,
    precisions: FloatArray,
    *,
    row_weight: float = 1,
    offset: FloatArray | float = 0,
    update_precisions: PrecisionUpdate | None = None,
    tolerance: float = 1e-8,
) -> HazardFit:
    """Maximize the penalized likelihood by Newton's method with step halving.

    Parameters
    ----------
    design : centered covariates of shape (n_rows, n_columns), without an intercept.
    follow_up : the outcomes of those rows.
    precisions : the ridge penalty of each column, as the inverse of its prior variance.
    row_weight : the weight of every row, below 1 if participants have several rows.
    offset : a fixed term of the linear predictor.
    update_precisions : maps each iteration's information, score and precisions to new precisions.
    tolerance : the expected gain in penalized log-likelihood at which the iteration stops.
    """
    exposure, rows = follow_up.exposure, follow_up.event_rows
    interval_count, event_weights = exposure.shape[1], follow_up.event_weights
    crude_rate = max(event_weights.sum(), 0.5) / (
        exposure.sum() + follow_up.windows.sum() / 2 + 1e-9
    )
    differences = np.diff(np.eye(interval_count), axis=0)
    rate_penalty = _SMOOTHING_PRECISION * differences.T @ differences
    rate_penalty += _LEVEL_PRECISION * np.eye(interval_count)

    def evaluate_model(
        coefficients: FloatArray, log_ratios: FloatArray
    ) -> tuple[float, FloatArray, FloatArray]:
        """Return the log-likelihood, and the cumulative hazards of exposure and of the windows."""
        rates = crude_rate * np.exp(log_ratios.clip(-_MAX_LINEAR_PREDICTOR, _MAX_LINEAR_PREDICTOR))
        ratios = compute_hazard_ratios(design @ coefficients + offset)[:, None]
        expected, in_window = ratios * (exposure * rates), ratios[rows] * follow_up.windows * rates
        value = event_weights @ np.log(-np.expm1(-in_window.sum(axis=1))) - expected.sum()
        return float(row_weight * value), expected, in_window

    def compute_penalty(coefficients: FloatArray, log_ratios: FloatArray) -> float:
        return float(precisions @ coefficients**2 + log_ratios @ rate_penalty @ log_ratios) / 2

    coefficients, log_ratios = np.zeros(design.shape[1]), np.zeros(interval_count)
    log_likelihood, expected, in_window = evaluate_model(coefficients, log_ratios)
    for _ in range(_MAX_ITERATIONS):
        totals = in_window.sum(axis=1)
        shares = in_window / totals[:, None]
        # The first and negative second derivative of log(1 - exp(-total)) by log(total).
        slopes = totals / np.expm1(totals.clip(max=500))
        curvatures = event_weights * (slopes * (totals + slopes - 1)).clip(0)
        residuals, weights = -expected, expected.copy()
        residuals[rows] += (event_weights * slopes)[:, None] * shares
        weights[rows] += curvatures[:, None] * shares
        rate_information = rate_penalty + row_weight * (
            np.diag(expected.sum(axis=0)) + shares.T * curvatures @ shares
        )
        rate_gradient = row_weight * residuals.sum(axis=0) - rate_penalty @ log_ratios
        cross_information = row_weight * (design.T @ weights)
        sensitivity = np.linalg.solve(rate_information, cross_information.T)
        scaled_design = design * np.sqrt(row_weight * weights.sum(axis=1))[:, None]
        information = scaled_design.T @ scaled_design - cross_information @ sensitivity
        gradient = row_weight * (residuals.sum(axis=1) @ design) - rate_gradient @ sensitivity
        score = information @ coefficients + gradient
        if update_precisions:
            precisions = update_precisions(information, score, precisions)
        gradient -= precisions * coefficients
        step = np.linalg.solve(information + np.diag(precisions), gradient)
        rate_step = np.linalg.solve(rate_information, rate_gradient)
        expected_gain = (gradient @ step + rate_gradient @ rate_step) / 2
        rate_step -= sensitivity @ step
        objective = log_likelihood - compute_penalty(coefficients, log_ratios)
        for fraction in 0.5 ** np.arange(30):
            candidate = coefficients + fraction * step, log_ratios + fraction * rate_step
            log_likelihood, expected, in_window = evaluate_model(*candidate)
            if log_likelihood - compute_penalty(*candidate) >= objective - 1e-9:
                break
        coefficients, log_ratios = candidate
        if expected_gain < tolerance:
            break
    rates = crude_rate * np.exp(log_ratios)
    return HazardFit(coefficients, rates, log_likelihood, information, score, precisions)


def compute_hazard_ratios(linear_predictor: FloatArray) -> FloatArray:
    """Return exp(`linear_predictor`), limited so that no sum of them overflows."""
    return np.exp(linear_predictor.clip(-_MAX_LINEAR_PREDICTOR, _MAX_LINEAR_PREDICTOR))


def compute_cumulative_incidence(
    event_rates: FloatArray, competing_rates: FloatArray, knots: FloatArray, horizons: FloatArray
) -> FloatArray:
    """Return the probability of the event by each of `horizons`, of shape (n_rows, n_horizons).

    `event_rates` and `competing_rates`, of shape (n_rows, n_intervals), are the cause-specific
    hazards per month. No horizon may exceed the last of `knots`.
    """
    knots, total_rates = np.asarray(knots, float), event_rates + competing_rates
    hazards = total_rates * np.diff(knots)
    survival = np.ones_like(hazards)
    survival[:, 1:] = np.exp(-hazards[:, :-1].cumsum(axis=1))
    exit_probabilities = -np.expm1(-total_rates[:, None] * split_by_interval(horizons, knots))
    event_shares = survival * event_rates / total_rates.clip(1e-300)
    return (event_shares[:, None] * exit_probabilities).sum(axis=2).clip(0, 1)

"""Estimate how treatment shifts and bends a course, from variation within patients.

Treatment starts earlier in patients who are worse or decline faster. A mixed-effects model assumes
that covariates are independent of the random effects, so it attributes part of those differences
to treatment. The estimator here (fixed effects with individual slopes) first removes each
patient's level and slope, and so does not need that assumption.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from nigra.stats.design_matrix import drop_collinear_columns
from nigra.stats.models.mixed_effects import MixedModelFit, fit_mixed_model

UNTREATED_STATE = "untreated"
# The least number of visits on each side of the start of treatment that gives a slope there.
_MIN_VISITS_FOR_SLOPE = 2


def compute_years_on_treatment(metadata: pd.DataFrame, state: pd.Series) -> pd.Series:
    """Return the years since the start of treatment at each visit; 0 before it.

    `metadata` is as in `Visits`, and `state` has the medication state of its rows. The start is
    midway between the first treated visit and the visit before it, or else the first visit.
    """
    years, participant_ids = metadata["years"], metadata["participant"]
    first_treated = years.where(state != UNTREATED_STATE).groupby(participant_ids).transform("min")
    last_untreated = years.where(years < first_treated).groupby(participant_ids).transform("max")
    start = (first_treated + last_untreated.fillna(first_treated)) / 2
    return (years - start).clip(lower=0).fillna(0)


def count_patients_with_both_slopes(state: pd.Series, participant_ids: pd.Series) -> int:
    """Count the patients with a slope both before and on treatment, from each visit's `state`."""
    is_untreated = state == UNTREATED_STATE
    counts = pd.DataFrame({"untreated": is_untreated, "treated": ~is_untreated})
    return int((counts.groupby(participant_ids).sum().min(axis=1) >= _MIN_VISITS_FOR_SLOPE).sum())


def fit_with_within_patient_effects(
    outcome: pd.Series, trend: pd.DataFrame, covariates: pd.DataFrame, participant_ids: pd.Series
) -> MixedModelFit:
    """Estimate the effects of `covariates` within patients, then fit `trend` to the remainder.

    Parameters
    ----------
    outcome : values of shape (n_rows,).
    trend : the intercept and the years, which have fixed and random effects.
    covariates : the treatment terms. Those that do not vary within patients are dropped.
    participant_ids : the participant of each row.

    Returns
    -------
    The fit, with the terms of `trend` and `covariates`. The covariates have cluster-robust errors,
    which propagate to the mean and individual rates.
    """
    codes = pd.factorize(participant_ids, sort=True)[0]
    basis = trend.to_numpy(float)

    def sum_by_participant(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        sums = np.zeros((codes.max() + 1, left.shape[1], right.shape[1]))
        np.add.at(sums, codes, left[:, :, None] * right[:, None, :])
        return sums

    gram = sum_by_participant(basis, basis)

    def remove_trends(values: np.ndarray) -> np.ndarray:
        trends = np.linalg.pinv(gram, rtol=1e-10) @ sum_by_participant(basis, values)
        return np.asarray(values - np.einsum("rt,rtv->rv", basis, trends[codes]))

    detrended = pd.DataFrame(remove_trends(covariates.to_numpy(float)), columns=covariates.columns)
    names = drop_collinear_columns(detrended.loc[:, detrended.abs().max() > 1e-6]).columns
    design, within = covariates[names].to_numpy(float), detrended[names].to_numpy()
    inverse = np.linalg.inv(within.T @ within)
    effects = inverse @ within.T @ outcome.to_numpy()
    adjusted = outcome - design @ effects
    scores = sum_by_participant(within, remove_trends(adjusted.to_numpy()[:, None]))[..., 0]
    covariance = inverse @ scores.T @ scores @ inverse

    fit = fit_mixed_model(adjusted, trend, participant_ids, trend.shape[1])
    # Given the variance components, both estimates are linear in the outcome. These are their
    # derivatives with respect to the covariates' effects, up to the sign.
    weights = np.linalg.inv(
        fit.residual_variance * np.eye(trend.shape[1]) + gram @ fit.random_effect_covariance
    )
    products = sum_by_participant(basis, design)
    mean_gradient = np.linalg.solve((weights @ gram).sum(axis=0), (weights @ products).sum(axis=0))
    gradients = mean_gradient + fit.random_effect_covariance @ weights @ (
        products - gram @ mean_gradient
    )
    all_gradients = np.vstack([-mean_gradient, np.eye(len(names))])
    terms = [*trend.columns, *names]
    return replace(
        fit,
        effects=pd.concat([fit.effects, pd.Series(effects, names)]),
        covariance=fit.covariance.reindex(index=terms, columns=terms, fill_value=0)
        + all_gradients @ covariance @ all_gradients.T,
        participant_standard_errors=(
            fit.participant_standard_errors**2 + ((gradients @ covariance) * gradients).sum(axis=2)
        )
        ** 0.5,
    )

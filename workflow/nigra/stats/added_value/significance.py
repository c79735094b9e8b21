"""Test whether predictors add to a baseline whose scores have measurement error.

A second measure of baseline severity improves on one noisy score, although it says nothing new
about the future. So a gain must pass two tests: the nested F test, and the same test with that
error corrected. The larger p-value is valid for their intersection. docs/trials.md has the method.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, fdtri, ncfdtrinc

from nigra.array_types import FloatArray
from nigra.stats.added_value.regression import RegressionData, remove_projection
from nigra.stats.models.pca import compute_principal_components
from nigra.stats.power import TARGET_POWER

_MAX_JOINT_COLUMNS = 3
_MAX_COMPONENTS, _MIN_PARTICIPANTS_PER_COMPONENT = 10, 10
# Residuals are winsorized at this many SDs, since F has heavy tails if a rare group has an outlier.
_MAX_RESIDUAL_SDS = 3.5
# Squared canonical correlations reach about 4 * n_scores / n_participants by chance.
_WEAK_INSTRUMENT_FACTOR, _MAX_INSTRUMENT_THRESHOLD = 8, 0.5
# Each pair of participants enters a cross-fitted statistic twice, once in each direction.
_CROSS_FITTING_INFLATION = 2.0


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    """How an outcome and its predictors are tested.

    Attributes
    ----------
    is_event : the outcome is a pseudo-value, whose variance depends on its mean.
    subtracted_score : the index of the baseline score that the outcome is a change from, if any.
    cross_fitted_sign : 1 or -1 for a single predictor that was trained on other participants'
        outcomes, and is expected to have that sign. Otherwise 0.
    """

    is_event: bool = False
    subtracted_score: int | None = None
    cross_fitted_sign: int = 0


@dataclass(frozen=True)
class Significance:
    """The p-values with and without the correction, and what the test's power depends on.

    `information` is the noncentrality per unit of Cohen's f². `level_fraction` is the share of the
    significance level that goes to the F test with `numerator_df` and `denominator_df`.
    """

    p: float
    p_uncorrected: float
    numerator_df: int
    denominator_df: int
    information: float
    level_fraction: float
    is_robust: bool

    def compute_detectable_fraction(self, level: float) -> float | None:
        """Return the partial R² that is detected with `TARGET_POWER` at `level`, if any is."""
        degrees = self.numerator_df, self.denominator_df
        critical_value = fdtri(*degrees, 1 - level * self.level_fraction)
        f_squared = ncfdtrinc(*degrees, 1 - TARGET_POWER, critical_value) / self.information
        # A score test's variance includes the effect, which makes its noncentrality f² / (1 + 3f²).
        fraction = f_squared / (1 - 2 * f_squared if self.is_robust else 1 + f_squared)
        return float(fraction) if 0 < fraction < 1 else None


def compute_significance(data: RegressionData, hypothesis: Hypothesis) -> Significance | None:
    """Test `data.predictors` under `hypothesis`; None if the covariates leave nothing to test."""
    outcome, predictors = data.apply_weights(data.outcome), data.apply_weights(data.predictors)
    basis = data.compute_basis(data.demographics, data.scores)
    if hypothesis.is_event:
        outcome = _remove_curvature(outcome, basis)
    is_distinct = (remove_projection(predictors, basis) ** 2).mean(axis=0) > 1e-8
    predictors, residual_df = predictors[:, is_distinct], len(basis) - basis.shape[1]
    plain = remove_projection(outcome, basis), remove_projection(predictors, basis)
    is_determined = plain[0] @ plain[0] <= 1e-12 * (outcome @ outcome)
    if not is_distinct.any() or is_determined or residual_df <= _MAX_COMPONENTS:
        return None
    if hypothesis.subtracted_score is None:
        corrected = _correct_by_replicates(data, basis, outcome, plain[1])
    else:
        # Adjusting a change for its noisy start, and not adjusting, err in opposite directions.
        other_scores = np.delete(data.scores, hypothesis.subtracted_score, axis=1)
        basis = data.compute_basis(data.demographics, other_scores)
        corrected = remove_projection(outcome, basis), remove_projection(predictors, basis)
    p_uncorrected, rank = _compute_p_value(*plain, residual_df, hypothesis)
    p_corrected, _ = _compute_p_value(*corrected, residual_df, hypothesis)
    has_same_direction = (plain[0] @ plain[1]) @ (corrected[0] @ corrected[1]) > 0
    inflations = [
        np.sum(after**2) / np.sum(before**2) for before, after in zip(plain, corrected, strict=True)
    ]
    inflation = max(float(np.prod(inflations)), 1)
    if hypothesis.cross_fitted_sign:
        inflation *= _CROSS_FITTING_INFLATION
    return Significance(
        p=max(p_uncorrected, p_corrected) if has_same_direction else 1.0,
        p_uncorrected=p_uncorrected,
        numerator_df=rank,
        denominator_df=residual_df - rank,
        information=residual_df / inflation,
        level_fraction=0.5 if rank > _MAX_JOINT_COLUMNS else 1,
        is_robust=hypothesis.is_event,
    )


def _remove_curvature(outcome: FloatArray, basis: FloatArray) -> FloatArray:
    """Return `outcome` without its quadratic and cubic dependence on its linear fit to `basis`.

    Risk is not linear in severity. Both terms have a mean derivative of 0, so the linear slope of
    the result is the mean slope, which is what a more precise measure of severity picks up.
    """
    fitted = basis @ (basis.T @ outcome)
    z_scores = (fitted - fitted.mean()) / max(fitted.std(), 1e-12)
    terms = np.column_stack([z_scores**2 - 1, z_scores**3 - 3 * z_scores])
    return outcome - terms @ np.linalg.lstsq(np.hstack([terms, basis]), outcome)[0][:2]


def _correct_by_replicates(
    data: RegressionData, basis: FloatArray, outcome: FloatArray, predictors: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the residuals and predictors of the two-stage least squares score test.

    The baseline scores are instruments for `data.replicates`, whose errors are independent of
    theirs. `outcome` is weighted, and `predictors` are orthogonal to the covariates' `basis`.
    """
    residuals = remove_projection(outcome, basis)
    demographic_basis = data.compute_basis(data.demographics)
    scores = remove_projection(data.apply_weights(data.scores), demographic_basis)
    replicates = remove_projection(_complete_replicates(data, basis), demographic_basis)
    if not (scores.any() and replicates.any()):
        return residuals, predictors
    score_basis, replicate_basis = (
        compute_principal_components(v)[0] for v in (scores, replicates)
    )
    left, correlations, right = np.linalg.svd(score_basis.T @ replicate_basis, full_matrices=False)
    threshold = _WEAK_INSTRUMENT_FACTOR * score_basis.shape[1] / len(scores)
    is_strong = correlations**2 > min(threshold, _MAX_INSTRUMENT_THRESHOLD)
    instruments = score_basis @ left[:, is_strong]
    errors = (
        remove_projection(replicate_basis @ right[is_strong].T, basis) / correlations[is_strong]
    )
    return (
        residuals - errors @ (instruments.T @ outcome),
        predictors - instruments @ (errors.T @ predictors),
    )


def _complete_replicates(data: RegressionData, basis: FloatArray) -> FloatArray:
    """Return the weighted replicates, with missing values imputed by regression on `basis`.

    The observed residuals are divided by the fraction observed, which keeps their covariance with
    the predictors unbiased. A replicate that under half of the participants have is 0.
    """
    completed = np.zeros_like(data.replicates)
    for index, values in enumerate(data.apply_weights(data.replicates).T):
        is_observed = ~np.isnan(values)
        if is_observed.mean() >= 0.5:
            fitted = basis @ np.linalg.lstsq(basis[is_observed], values[is_observed])[0]
            completed[:, index] = fitted + np.nan_to_num(values - fitted) / is_observed.mean()
    return completed


def _compute_p_value(
    residuals: FloatArray, predictors: FloatArray, residual_df: int, hypothesis: Hypothesis
) -> tuple[float, int]:
    """Return the p-value of `predictors`, and the number of components that are tested jointly.

    A set of many columns is tested by its leading components and by its best single column, with
    Bonferroni's correction. So it has power against both diffuse and sparse effects.
    """
    if not hypothesis.is_event:
        limit = _MAX_RESIDUAL_SDS * residuals.std()
        residuals = residuals.clip(-limit, limit)
    components = compute_principal_components(predictors)[0]
    max_rank = max(_MAX_JOINT_COLUMNS + 1, len(residuals) // _MIN_PARTICIPANTS_PER_COMPONENT)
    leading = components[:, : min(max_rank, _MAX_COMPONENTS)]

    def compute_tail(explained: FloatArray, robust: FloatArray, rank: int) -> FloatArray:
        unexplained = np.maximum(residuals @ residuals - explained, 1e-300) / (residual_df - rank)
        inflation = _CROSS_FITTING_INFLATION if hypothesis.cross_fitted_sign else 1
        p_values = fdtrc(rank, residual_df - rank, explained / rank / unexplained / inflation)
        # F is anticonservative if a small group has more events, the sandwich if it has fewer.
        robust_p_values = chdtrc(rank, robust / inflation) if hypothesis.is_event else 0
        return np.maximum(p_values, robust_p_values)

    projections, terms = residuals @ leading, leading * residuals[:, None]
    robust = projections @ np.linalg.lstsq(terms.T @ terms, projections)[0]
    p_value = float(compute_tail(projections @ projections, robust, leading.shape[1]))
    if components.shape[1] > _MAX_JOINT_COLUMNS:
        squares, sums = predictors**2, (residuals @ predictors) ** 2
        robust = sums / np.maximum(residuals**2 @ squares, 1e-300)
        single_p_values = compute_tail(sums / squares.sum(axis=0), robust, 1)
        p_value = min(1, 2 * min(p_value, len(sums) * float(single_p_values.min())))
    if hypothesis.cross_fitted_sign * (residuals @ predictors[:, 0]) < 0:
        # An out-of-fold mean correlates negatively with the held-out outcomes.
        p_value = 1.0
    return p_value, leading.shape[1]

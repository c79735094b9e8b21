"""Linear mixed-effects models with random effects by participant, fitted by REML.

The profiled deviance is computed from cross-products for all participants at once, which is much
faster than statsmodels' `MixedLM` (docs/benchmarks.md).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtr

from nigra.array_types import FloatArray
from nigra.stats.intervals import compute_normal_interval


@dataclass(frozen=True)
class MixedModelFit:
    """A fitted model: the fixed `effects` and their `covariance`, labeled by design column.

    `participant_effects` holds the fixed plus random effects (BLUPs), and
    `participant_standard_errors` their standard errors. Both have one row per participant.
    """

    effects: pd.Series
    covariance: pd.DataFrame
    random_effect_covariance: FloatArray
    residual_variance: float
    participant_effects: pd.DataFrame
    participant_standard_errors: pd.DataFrame

    def compute_wald_test(self, *terms: str) -> dict[str, float]:
        """Return the sum of the fixed effects `terms`, its 95% interval and its Wald p value."""
        names = list(terms)
        value = self.effects[names].sum()
        standard_error = np.sqrt(self.covariance.loc[names, names].to_numpy().sum())
        estimate = compute_normal_interval(value, standard_error)
        return {name: estimate[name] for name in ("value", "low", "high")} | {
            "p": float(2 * ndtr(-abs(value / standard_error)))
        }


def fit_mixed_model(
    outcome: pd.Series, design: pd.DataFrame, participant_ids: pd.Series, random_effect_count: int
) -> MixedModelFit:
    """Fit a linear mixed-effects model by restricted maximum likelihood.

    Parameters
    ----------
    outcome : values of shape (n_rows,).
    design : full-rank design matrix of shape (n_rows, n_terms), including any intercept.
    participant_ids : the participant of each row.
    random_effect_count : how many leading columns of `design` also have random effects, whose
        covariance is unstructured.
    """
    participant_indices, unique_ids = pd.factorize(participant_ids, sort=True)
    columns = np.column_stack([design.to_numpy(float), outcome])
    # Scaling the columns keeps the optimization well conditioned, whatever their units.
    scales = np.sqrt((columns**2).mean(axis=0))
    columns = columns / scales
    term_count, residual_df = design.shape[1], len(columns) - design.shape[1]
    cross_products = columns.T @ columns
    participant_products = np.zeros((len(unique_ids), random_effect_count, term_count + 1))
    np.add.at(
        participant_products,
        participant_indices,
        columns[:, :random_effect_count, None] * columns[:, None, :],
    )
    random_products = participant_products[..., :random_effect_count]
    flat_products = participant_products.reshape(-1, term_count + 1)

    def compute_deviance(
        cholesky_entries: FloatArray,
    ) -> tuple[float, FloatArray, FloatArray, FloatArray]:
        """The deviance, given the Cholesky factor of the random effects' relative covariance."""
        cholesky_factor = np.zeros((random_effect_count, random_effect_count))
        cholesky_factor[np.tril_indices(random_effect_count)] = cholesky_entries
        inner = cholesky_factor.T @ random_products @ cholesky_factor + np.eye(random_effect_count)
        conditional_covariance = cholesky_factor @ np.linalg.inv(inner) @ cholesky_factor.T
        flat_gains = (conditional_covariance @ participant_products).reshape(-1, term_count + 1)
        weighted = cross_products - flat_products.T @ flat_gains
        fixed_log_determinant = np.linalg.slogdet(weighted[:term_count, :term_count])[1]
        log_residual_ss = np.linalg.slogdet(weighted)[1] - fixed_log_determinant
        deviance = (
            np.log(np.linalg.det(inner)).sum()
            + fixed_log_determinant
            + residual_df * log_residual_ss
        )
        return float(deviance / len(columns)), cholesky_factor, conditional_covariance, weighted

    start = np.eye(random_effect_count)[np.tril_indices(random_effect_count)]
    # Without bounds, the optimization diverges for a noise-free outcome.
    optimum = minimize(
        lambda cholesky_entries: compute_deviance(cholesky_entries)[0],
        start,
        method="L-BFGS-B",
        bounds=[(-1e3, 1e3)] * len(start),
        options={"ftol": 1e-13, "gtol": 1e-7},
    )
    _, cholesky_factor, conditional_covariance, weighted = compute_deviance(optimum.x)
    inverse = np.linalg.inv(weighted[:term_count, :term_count])
    effects = inverse @ weighted[:term_count, term_count]
    residual_ss = weighted[term_count, term_count] - effects @ weighted[:term_count, term_count]
    variance = max(residual_ss, 1e-12) / residual_df
    gains = conditional_covariance @ participant_products
    # A participant's estimate depends on the fixed effects, so their error propagates to it.
    sensitivity = np.eye(random_effect_count, term_count) - gains[..., :term_count]
    participant_effects = sensitivity @ effects + gains[..., term_count]
    participant_covariances = variance * (
        conditional_covariance + sensitivity @ inverse @ sensitivity.mT
    )
    effect_scales = scales[-1] / scales[:-1]
    random_scales = effect_scales[:random_effect_count]
    random_names = design.columns[:random_effect_count]
    return MixedModelFit(
        pd.Series(effects * effect_scales, design.columns),
        pd.DataFrame(
            variance * inverse * np.outer(effect_scales, effect_scales),
            design.columns,
            design.columns,
        ),
        variance * cholesky_factor @ cholesky_factor.T * np.outer(random_scales, random_scales),
        float(variance * scales[-1] ** 2),
        pd.DataFrame(participant_effects * random_scales, unique_ids, random_names),
        pd.DataFrame(
            np.sqrt(participant_covariances.diagonal(axis1=1, axis2=2)) * random_scales,
            unique_ids,
            random_names,
        ),
    )

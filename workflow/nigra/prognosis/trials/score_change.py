"""Sample sizes for a score's change from baseline, by t test or analysis of covariance."""

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray
from nigra.prognosis.trials.designs import (
    ENROLLED_STRATUM_COUNTS,
    MIN_ENROLLED,
    DesignSizes,
    TrialSettings,
    assign_strata,
    draw_resample_counts,
)
from nigra.stats.intervals import Z_95

_COVARIATES = {"none": [], "baseline": ["baseline"], "prognostic": ["baseline", "prediction"]}


def size_score_trials(
    patients: pd.DataFrame, settings: TrialSettings, seed: int
) -> list[DesignSizes]:
    """Return the designs that the columns of `patients` allow, the plain design first.

    `patients` has one row for each patient with a baseline value. `seed` is the bootstrap's.

    ============  ======================================================================
    Column        Content
    ============  ======================================================================
    baseline      the score at baseline
    change        its change by the end of the trial; NaN for a dropout
    prediction    optional: the out-of-fold forecast of the score at the end
    ranking       optional: the out-of-fold forecast of its decline, for enrichment
    rate, weight  with `ranking`: its annual change after baseline, from `estimate_rates`
    ============  ======================================================================
    """
    counts = draw_resample_counts(len(patients), seed)
    is_complete, change = patients["change"].notna().to_numpy(), patients["change"].to_numpy()
    sign = np.sign(np.nanmean(change))
    mean_change = _compute_means(counts, change)

    def size_design(is_enrolled: BoolArray, adjustment: str) -> DesignSizes:
        enrolled_counts = counts * is_enrolled
        observed_change = progression = _compute_means(enrolled_counts, change)
        if not is_enrolled.all():
            # Selection on baseline values adds regression to the mean to the observed change, and
            # no treatment slows that. The rates of the later visits are free of it.
            weights, rates = patients["weight"].fillna(0).to_numpy(), patients["rate"].to_numpy()
            excess_rate = _compute_means(enrolled_counts * weights, rates)
            excess_rate -= _compute_means(counts * weights, rates)
            expected_change = mean_change + excess_rate * settings.months / 12
            progression = sign * np.minimum(sign * observed_change, sign * expected_change)
        effect = settings.slowing * np.maximum(sign * progression, 1e-12)
        columns = ["change", *_COVARIATES[adjustment]]
        is_analyzed = is_enrolled & is_complete
        variance = _compute_residual_variance(
            counts[:, is_analyzed], patients.loc[is_analyzed, columns].to_numpy()
        )
        # Guenther's correction for the t distribution, and the cost of each covariate.
        completers = 2 * settings.noncentrality * variance / effect**2
        completers += Z_95**2 / 4 + (len(columns) - 1) / 2
        retention = _compute_means(enrolled_counts, is_complete.astype(float))
        details = {
            "change": observed_change[0],
            "effect": effect[0],
            "sd": np.sqrt(variance[0]),
            "dropout": 1 - retention[0],
        }
        share = enrolled_counts.sum(axis=1) / len(patients)
        return DesignSizes(share, adjustment, completers / retention.clip(1e-12), details)

    adjustments = [name for name, columns in _COVARIATES.items() if set(columns) <= set(patients)]
    designs = [size_design(np.ones(len(patients), bool), name) for name in adjustments]
    if "ranking" in patients:
        strata = assign_strata(sign * patients["ranking"].to_numpy())
        for stratum_count in ENROLLED_STRATUM_COUNTS:
            is_enrolled = strata < stratum_count
            if not is_enrolled.all() and (is_enrolled & is_complete).sum() >= MIN_ENROLLED:
                designs += [size_design(is_enrolled, name) for name in adjustments[1:]]
    return designs


def _compute_means(counts: FloatArray, values: FloatArray) -> FloatArray:
    """Return the mean of the non-missing `values` under each row of weights in `counts`."""
    return counts @ np.nan_to_num(values) / (counts @ ~np.isnan(values)).clip(1e-12)


def _compute_residual_variance(counts: FloatArray, columns: FloatArray) -> FloatArray:
    """Return the variance of the first of `columns` given the others, for each row of `counts`."""
    columns = columns - columns.mean(axis=0)
    sizes, column_count = counts.sum(axis=1), columns.shape[1]
    sums = counts @ columns
    products = counts @ (columns[:, :, None] * columns[:, None, :]).reshape(len(columns), -1)
    scatter = products.reshape(-1, column_count, column_count)
    scatter -= sums[:, :, None] * sums[:, None, :] / sizes.clip(1)[:, None, None]
    inverse = np.linalg.pinv(scatter[:, 1:, 1:], rcond=1e-10, hermitian=True)
    explained = np.einsum("ri,rij,rj->r", scatter[:, 0, 1:], inverse, scatter[:, 0, 1:])
    return (scatter[:, 0, 0] - explained).clip(0) / (sizes - column_count).clip(1)

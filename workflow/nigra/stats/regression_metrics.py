"""Out-of-fold R² with bootstrap confidence intervals. Participants are the resampling unit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.stats.intervals import Estimate, compute_bootstrap_interval

_GROUPED_RESAMPLE_COUNT = 4000
_MIN_TOTAL_SUM_OF_SQUARES = 1e-9


def bootstrap_r2(
    model_errors: FloatArray, reference_errors: FloatArray, rng: np.random.Generator
) -> Estimate:
    """Return R² against the training mean, with its 95% confidence interval.

    `model_errors` and `reference_errors`, of shape (n_participants,), are the out-of-fold squared
    errors of the model and of the training folds' mean.
    """

    def compute_r2(indices: IntArray) -> float:
        return float(1 - model_errors[indices].sum() / max(reference_errors[indices].sum(), 1e-300))

    return compute_bootstrap_interval(compute_r2, len(model_errors), rng)


def bootstrap_r2_gain(
    model_errors: FloatArray,
    baseline_errors: FloatArray,
    reference_errors: FloatArray,
    rng: np.random.Generator,
) -> Estimate:
    """As `bootstrap_r2`, for the model's R² minus that of a baseline with `baseline_errors`."""

    def compute_gain(indices: IntArray) -> float:
        reduction = (baseline_errors[indices] - model_errors[indices]).sum()
        return reduction / reference_errors[indices].sum()

    return compute_bootstrap_interval(compute_gain, len(model_errors), rng)


def resample_grouped_r2(
    target: FloatArray,
    predictions: Mapping[str, FloatArray],
    groups: IntArray,
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return several models' R² in paired bootstrap resamples of participants with repeated rows.

    The denominator is each resample's total sum of squares, as in scikit-learn's `r2_score`.

    Parameters
    ----------
    target : array of shape (n_rows,).
    predictions : out-of-fold predictions of shape (n_rows,), by model name.
    groups : array of shape (n_rows,) that identifies each row's participant.
    rng : the source of the resamples.

    Returns
    -------
    One column for each model. The first row is the cohort itself, and each other row a resample
    in which `target` varies.
    """
    errors = {name: (values - target) ** 2 for name, values in predictions.items()}
    rows = pd.DataFrame({"count": 1.0, "sum": target, "squares": target**2, **errors})
    sums = rows.groupby(groups).sum()
    probabilities = np.full(len(sums), 1 / len(sums))
    counts = rng.multinomial(len(sums), probabilities, _GROUPED_RESAMPLE_COUNT)
    weights = np.vstack([np.ones(len(sums)), counts])
    resamples = pd.DataFrame(weights @ sums.to_numpy(), columns=sums.columns)
    total = resamples["squares"] - resamples["sum"] ** 2 / resamples["count"]
    return 1 - resamples[list(errors)].div(total, axis="index")[total > _MIN_TOTAL_SUM_OF_SQUARES]


def summarize_resamples(values: pd.Series, tail_probability: float) -> Estimate:
    """Return the estimate and percentile interval of a column of `resample_grouped_r2`.

    `values` may also be a difference of columns. Each tail has `tail_probability`.
    """
    low, high = np.quantile(values.iloc[1:], [tail_probability, 1 - tail_probability])
    return Estimate(value=float(values.iloc[0]), low=float(low), high=float(high))

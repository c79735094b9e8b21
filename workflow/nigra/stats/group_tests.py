"""Tests of group differences, vectorized over features that may have missing values."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator
from scipy.stats import (
    MonteCarloMethod,
    chi2_contingency,
    f,
    false_discovery_control,
    studentized_range,
)
from scipy.stats.contingency import crosstab

from nigra.array_types import FloatArray

_RESAMPLE_COUNT = 2000
# Smaller values of the studentized range integral are rounding error.
_MIN_TUKEY_P = 1e-9
_RANGE_GRID = np.concatenate([np.linspace(0, 6, 19), [7, 8, 9, 10, 12, 15, 20, 30, 60, 200]])


def adjust_p_values(p_values: pd.Series) -> pd.Series:
    """Return the Benjamini-Hochberg q values of `p_values`. NaN is not counted as a test."""
    valid_p_values = p_values.dropna()
    return pd.Series(false_discovery_control(valid_p_values), valid_p_values.index, float).reindex(
        p_values.index
    )


def compute_anova(values: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Run a one-way ANOVA of each column of `values` (participants, features) on `groups`.

    `groups` is aligned by index. Returns one row per feature: the number of non-missing values
    (`people`), `f`, eta squared (`explained`) and `p`. An undefined test is NaN.
    """
    counts, _, within_ss, residual_df = _compute_group_moments(values, groups)
    between_ss = values.var(ddof=0) * counts.sum() - within_ss
    between_df = (counts > 0).sum() - 1
    f_statistic = (between_ss.clip(lower=0) / between_df) / (within_ss / residual_df)
    f_statistic = f_statistic.where((between_df > 0) & (residual_df > 0))
    columns = {
        "people": counts.sum(),
        "f": f_statistic,
        "explained": between_ss / (between_ss + within_ss),
    }
    return pd.DataFrame(columns).assign(p=f.sf(f_statistic, between_df, residual_df))


def compute_tukey_hsd(values: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Run Tukey's HSD test on each column of `values` (participants, features), between `groups`.

    Returns one row per feature and pair of groups: `first`, `second`, the `difference` of their
    means (second minus first) and `p`. It replaces `scipy.stats.tukey_hsd`, which takes about
    50 ms per feature.
    """
    counts, means, within_ss, residual_df = _compute_group_moments(values, groups)
    parts = []
    for first, second in combinations(means.index, 2):
        difference = means.loc[second] - means.loc[first]
        standard_error = np.sqrt(
            within_ss / residual_df / 2 * (1 / counts.loc[first] + 1 / counts.loc[second])
        )
        pair = {
            "first": first,
            "second": second,
            "difference": difference,
            "range": abs(difference) / standard_error,
        }
        parts.append(pd.DataFrame(pair).assign(group_count=(counts > 0).sum(), df=residual_df))
    if not parts:
        return pd.DataFrame(
            index=values.columns[:0], columns=["first", "second", "difference", "p"]
        )
    table = pd.concat(parts).query("df > 0").dropna()
    table["p"] = table.groupby(["group_count", "df"])["range"].transform(
        lambda ranges: _compute_studentized_range_p(ranges.to_numpy(), *ranges.name)
    )
    return table[["first", "second", "difference", "p"]]


def compute_association_p(first: pd.Series, second: pd.Series, rng: np.random.Generator) -> float:
    """Return the p value of Pearson's chi-squared test between the labels `first` and `second`.

    The null distribution is of random tables with the same margins, drawn with `rng`. That equals
    a permutation test, so it is valid for small cells.
    """
    counts = crosstab(pd.factorize(first)[0], pd.factorize(second)[0]).count
    method = MonteCarloMethod(_RESAMPLE_COUNT, rng=rng)
    return float(chi2_contingency(counts, correction=False, method=method).pvalue)


def _compute_group_moments(
    values: pd.DataFrame, groups: pd.Series
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series, pd.Series]:
    """Return the group sizes and means, the within-group sums of squares, and their df."""
    by_group = values.groupby(groups.reindex(values.index).to_numpy())
    counts = by_group.count()
    within_ss = (by_group.var(ddof=0) * counts).sum()
    return counts, by_group.mean(), within_ss, counts.sum() - (counts > 0).sum()


def _compute_studentized_range_p(
    ranges: FloatArray, group_count: int, residual_df: int
) -> FloatArray:
    """Each p value costs a numerical integral, so many `ranges` are interpolated from a grid."""
    points = _RANGE_GRID if len(ranges) > len(_RANGE_GRID) else ranges.clip(max=_RANGE_GRID[-1])
    p_values = studentized_range.sf(points, group_count, residual_df).clip(_MIN_TUKEY_P)
    if points is not _RANGE_GRID:
        return p_values
    return np.exp(PchipInterpolator(points, np.log(p_values))(ranges.clip(max=_RANGE_GRID[-1])))

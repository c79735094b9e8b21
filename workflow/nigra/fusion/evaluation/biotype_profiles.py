"""Differences between biotypes in the fused features, in other markers and in confounders."""

from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.stats.group_tests import (
    adjust_p_values,
    compute_anova,
    compute_association_p,
    compute_tukey_hsd,
)
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL

_PERMUTATION_COUNT = 999
_CONFOUNDER_TITLES = {
    "sex": "Sex",
    "age": "Age",
    "education": "Education",
    "duration": "Years since diagnosis",
    "site": "Site",
    "field_strength": "MRI field strength",
    "views": "Pattern of missing views",
    "scanner": "MRI scanner",
}
_CONTINUOUS_CONFOUNDERS = ("age", "education", "duration")


def compute_feature_profiles(
    features: pd.DataFrame, biotypes: pd.Series, is_clustered: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return each feature's ANOVA with the means of the `biotypes`, and Tukey's contrasts.

    `features` has (view, feature) columns. `is_clustered` marks features that produced the
    biotypes, whose p-values are only descriptive.
    """
    tests = compute_anova(features, biotypes)
    means = features.groupby(biotypes).mean().T.add_prefix("mean_")
    tests = tests.assign(q=adjust_p_values(tests["p"]), clustered=is_clustered).join(means)
    return tests.reset_index(), compute_tukey_hsd(features, biotypes).sort_index(
        kind="stable"
    ).reset_index()


def count_differing_features(features: pd.DataFrame, labels: pd.Series) -> dict[str, int]:
    """Count each view's `features` that differ between `labels`, by FDR-corrected ANOVA."""
    q = adjust_p_values(compute_anova(features.reindex(labels.index), labels)["p"])
    return (q < SIGNIFICANCE_LEVEL).groupby("view").sum().to_dict()


def compute_marker_tests(markers: pd.DataFrame, labels: pd.Series) -> list[dict[str, Any]]:
    """Return the ANOVA of each column of `markers` on `labels`, with its FDR-adjusted `q`."""
    if markers.empty:
        return []
    tests = compute_anova(markers.reindex(labels.index), labels)
    tests = tests.assign(q=adjust_p_values(tests["p"])).rename_axis("marker")
    return tests.reset_index().to_dict("records")


def compute_confound_tests(
    confounders: pd.DataFrame, biotypes: pd.Series, seed: int
) -> list[dict[str, Any]]:
    """Test each column of `confounders`, indexed by participant, against `biotypes`.

    p is None for a missing or constant column. `seed` is that of the permutation tests.
    """
    rng, rows = np.random.default_rng(seed), []
    for column, title in _CONFOUNDER_TITLES.items():
        values = confounders.reindex(biotypes.index, columns=[column])[column].dropna()
        labels, p = biotypes[values.index], None
        if values.nunique() > 1 and labels.nunique() > 1 and column in _CONTINUOUS_CONFOUNDERS:
            p = compute_anova(values.astype(float).to_frame(), labels)["p"].iloc[0]
        elif values.nunique() > 1 and labels.nunique() > 1:
            p = compute_association_p(values, labels, rng)
        rows.append({"name": column, "title": title, "people": len(values), "p": p})
    q = adjust_p_values(pd.Series([row["p"] for row in rows], dtype=float))
    return [row | {"q": value} for row, value in zip(rows, q, strict=True)]


def compute_modularity(network: FloatArray, labels: IntArray) -> float:
    """Return Newman's modularity of `labels` on the square `network`, without self-loops."""
    members = (labels[:, None] == np.unique(labels)).astype(network.dtype)
    between = members.T @ network @ members - np.diag(network.diagonal() @ members)
    total = between.sum()
    return float(between.trace() / total - ((between.sum(axis=1) / total) ** 2).sum())


def compute_modularity_test(
    coassignment: FloatArray, biotypes: IntArray, seed: int
) -> dict[str, float]:
    """Return the modularity of `biotypes` on `coassignment`, and the paper's permutation p-value.

    The test is always significant, because the labels maximize modularity. `seed` is that of the
    permutations.
    """
    rng, value = np.random.default_rng(seed), compute_modularity(coassignment, biotypes)
    exceedance_count = sum(
        compute_modularity(coassignment, rng.permutation(biotypes)) >= value
        for _ in range(_PERMUTATION_COUNT)
    )
    return {"value": value, "p": (1 + exceedance_count) / (1 + _PERMUTATION_COUNT)}

"""How a validation cohort differs from a model's training cohort, and whether it is the same."""

from typing import TypedDict

import numpy as np
import pandas as pd
from scipy.special import fdtr

from nigra.core.validation.reference import (
    CohortProfile,
    FeatureProfile,
    select_disclosable_features,
)
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.intervals import Estimate, compute_normal_interval

_OVERLAP_SIGNIFICANCE_LEVEL = 0.001
_MAX_OVERLAP_FEATURES, _PARTICIPANTS_PER_OVERLAP_FEATURE = 100, 3


class FeatureComparison(TypedDict):
    """One feature in both cohorts. `difference` is standardized: validation minus training.

    `mean`, `sd` and `difference` are None if too few participants have the feature, or vary in it.
    """

    name: str
    training_mean: float
    training_sd: float | None
    training_missing: float | None
    mean: float | None
    sd: float | None
    missing: float
    difference: Estimate | None


class CohortComparison(TypedDict):
    """The `features` of both cohorts, and what the model `lacks` for a complete comparison.

    `is_training_cohort` is None if the model stores nothing from which to tell.
    """

    training_participants: int | None
    features: list[FeatureComparison]
    is_training_cohort: bool | None
    lacks: list[str]


def compare_with_training(
    profile: CohortProfile | None, table: pd.DataFrame, *subsets: pd.DataFrame
) -> CohortComparison:
    """Compare `table`, with one row per participant, with the training cohort's `profile`.

    `subsets` are the rows of `table` that training may have included; they are tested for overlap
    too. `profile` is None for a model that stores none.
    """
    if profile is None or not profile.features:
        lacks = ["a description of its training cohort"]
        return CohortComparison(
            training_participants=None, features=[], is_training_cohort=None, lacks=lacks
        )
    names = [feature.name for feature in profile.features]
    tables = [rows.reindex(columns=names).astype(float) for rows in (table, *subsets)]
    disclosable_names = set(select_disclosable_features(tables[0]))
    features = [
        _compare_feature(feature, profile, tables[0][name], name in disclosable_names)
        for name, feature in zip(names, profile.features, strict=True)
    ]
    p_values = [p for rows in tables if (p := compute_overlap_p(profile, rows)) is not None]
    is_missing = {
        "the training cohort's size": profile.participant_count is None,
        "standard deviations": all(f.sd is None for f in profile.features),
        "missingness": all(f.missing is None for f in profile.features),
    }
    return CohortComparison(
        training_participants=profile.participant_count,
        features=features,
        is_training_cohort=min(p_values) < _OVERLAP_SIGNIFICANCE_LEVEL if p_values else None,
        lacks=[name for name, is_absent in is_missing.items() if is_absent],
    )


def compute_overlap_p(profile: CohortProfile, table: pd.DataFrame) -> float | None:
    """Return the probability that an independent sample's means are this close to `profile`.

    It is the lower tail of Hotelling's T². Shared participants make two cohorts more alike than
    sampling error allows, so it is small if most of `table` was in training. Returns None if no
    feature of `profile` can be tested.
    """
    means = pd.Series({feature.name: feature.mean for feature in profile.features})
    table = table.reindex(columns=means.index).astype(float)
    table = table.loc[:, (table.count() >= max(MIN_GROUP_SIZE, len(table) / 2)) & (table.std() > 0)]
    if table.empty:
        return None
    # Evenly spaced, since features that were selected by their values would bias the statistic.
    limit = min(_MAX_OVERLAP_FEATURES, len(table) // _PARTICIPANTS_PER_OVERLAP_FEATURE)
    table = table.iloc[:, :: -(-table.shape[1] // limit)]
    size_factor = 1 + len(table) / (profile.participant_count or len(table))
    errors = table.std() * np.sqrt(size_factor / table.count())
    z_scores = ((table.mean() - means[table.columns]) / errors).to_numpy()
    eigenvalues, eigenvectors = np.linalg.eigh(table.fillna(table.mean()).corr())
    is_retained = eigenvalues > 1e-8
    t_squared = ((z_scores @ eigenvectors)[is_retained] ** 2 / eigenvalues[is_retained]).sum()
    rank, size = is_retained.sum(), len(table)
    return float(fdtr(rank, size - rank, t_squared * (size - rank) / (rank * (size - 1))))


def _compare_feature(
    feature: FeatureProfile, profile: CohortProfile, values: pd.Series, is_disclosable: bool
) -> FeatureComparison:
    mean = deviation = difference = None
    if is_disclosable or (values.count() >= MIN_GROUP_SIZE and values.nunique() == 1):
        mean, deviation = float(values.mean()), float(values.std())
        training_deviation = deviation if feature.sd is None else feature.sd
        if pooled_deviation := np.sqrt((deviation**2 + training_deviation**2) / 2):
            value = (mean - feature.mean) / pooled_deviation
            # An unknown training size is taken to be that of this cohort.
            size = (profile.participant_count or len(values)) * (1 - (feature.missing or 0))
            variance = (deviation**2 / values.count() + training_deviation**2 / size) / (
                pooled_deviation**2
            ) + value**2 / (2 * (values.count() + size))
            difference = compute_normal_interval(value, np.sqrt(variance))
    return FeatureComparison(
        name=feature.name,
        training_mean=feature.mean,
        training_sd=feature.sd,
        training_missing=feature.missing,
        mean=mean,
        sd=deviation,
        missing=float(values.isna().mean()),
        difference=difference,
    )

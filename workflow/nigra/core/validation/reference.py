"""What a saved model stores for external validation. It is part of the saved model format.

Everything here is aggregate: no statistic rests on fewer than `MIN_GROUP_SIZE` participants.
"""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.stats.disclosure import MIN_GROUP_SIZE, round_significant
from nigra.stats.models.ridge import RidgeModel, fit_ridge

_DIGIT_COUNT = 4


@dataclass(frozen=True)
class FeatureProfile:
    """The `mean` and `sd` of the feature `name`, and the fraction of participants `missing` it.

    `sd` and `missing` are None where they are unknown or suppressed.
    """

    name: str
    mean: float
    sd: float | None = None
    missing: float | None = None


@dataclass(frozen=True)
class CohortProfile:
    """The `features` of a training cohort, and its `participant_count` if that is known."""

    participant_count: int | None
    features: list[FeatureProfile]


@dataclass(frozen=True)
class LinearBaseline:
    """A `ridge` regression on a few simple `features`. It imputes a missing value by `means`."""

    features: list[str]
    means: FloatArray
    scales: FloatArray
    ridge: RidgeModel

    def predict(self, table: pd.DataFrame) -> FloatArray:
        """Return the predictions (n_rows, n_targets) for `table`, which may lack columns."""
        values = table.reindex(columns=self.features).to_numpy(float)
        return self.ridge.predict(np.nan_to_num((values - self.means) / self.scales))


@dataclass(frozen=True)
class TrainingReference:
    """The training `cohort`, and the frozen `baselines` to compare the model with, by outcome."""

    cohort: CohortProfile
    baselines: dict[str, LinearBaseline] = field(default_factory=dict)


def select_disclosable_features(table: pd.DataFrame) -> pd.DataFrame:
    """Return the columns of `table` in which `MIN_GROUP_SIZE` values differ from the mode.

    The mean of any other column would disclose the values of its few exceptions.
    """
    counts = (values.value_counts() for _, values in table.items())
    return table.loc[:, [count.iloc[1:].sum() >= MIN_GROUP_SIZE for count in counts]]


def build_cohort_profile(table: pd.DataFrame) -> CohortProfile:
    """Summarize `table`, which has numeric columns and one row per training participant.

    Columns that are not disclosable are omitted, and a small count of missing values is suppressed.
    """
    features = []
    for name, values in select_disclosable_features(table.astype(float)).items():
        moments = np.array([values.mean(), values.std(), values.isna().mean()])
        mean, deviation, missing = round_significant(moments, _DIGIT_COUNT).tolist()
        is_suppressed = 0 < values.isna().sum() < MIN_GROUP_SIZE
        features.append(FeatureProfile(name, mean, deviation, None if is_suppressed else missing))
    return CohortProfile(len(table), features)


def fit_linear_baseline(
    table: pd.DataFrame, targets: FloatArray, participants: pd.Series | None = None
) -> LinearBaseline | None:
    """Regress `targets`, of shape (n_rows, n_targets), on the disclosable columns of `table`.

    Rows without a target are skipped, and only the first of each of `participants` is used.
    Returns None without a usable column, or with under `MIN_GROUP_SIZE` rows per coefficient.
    """
    row_indices = np.flatnonzero(np.isfinite(targets).all(axis=1))
    if participants is not None:
        row_indices = row_indices[~participants.iloc[row_indices].duplicated().to_numpy()]
    table = select_disclosable_features(table.iloc[row_indices].astype(float))
    if table.empty or len(table) < MIN_GROUP_SIZE * (table.shape[1] + 1):
        return None
    means, scales = table.mean().to_numpy(), table.std().to_numpy()
    ridge = fit_ridge(np.nan_to_num((table.to_numpy() - means) / scales), targets[row_indices])
    return LinearBaseline(table.columns.tolist(), means, scales, ridge)

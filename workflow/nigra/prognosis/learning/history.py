"""Summaries of a participant's visits up to a landmark: the predictors of every model.

Each summary is a deviation from the population's mean line, so it is 0 where nothing was measured.
No predictor counts visits or marks a missing value, because visit schedules differ by prognosis.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray, IntArray
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.learning.trajectories import TrajectoryModel, VisitSums, fit_trajectories
from nigra.prognosis.learning.transforms import (
    SkewTransform,
    fit_skew_transform,
    round_limits,
    widen_rare_limits,
)
from nigra.stats.disclosure import MIN_GROUP_SIZE

# The last value, and the mixed model's estimates of the level at the landmark and of the slope.
SUMMARIES = LAST, LEVEL, SLOPE = range(3)
_MIN_PARTICIPANT_COUNT, _MIN_PARTICIPANT_FRACTION = 10, 0.05
_GROUP_PREFIX = "group="


@dataclass(frozen=True)
class HistoryEncoder:
    """Computes n_features = 3 n_channels + n_covariates predictors.

    A channel is a column of the visits under one transform. The features are the LAST summaries of
    all channels, then the LEVEL and the SLOPE summaries, then the covariates.

    Attributes
    ----------
    columns : the column of each channel. A column may have a second, untransformed channel.
    transform, mean, scale : give each channel's standardized values.
    month_mean, month_scale : give the standardized time of `trajectories`.
    covariates : baseline characteristics, standardized by `covariate_mean` and `covariate_scale`.
    """

    columns: list[str]
    transform: SkewTransform
    mean: FloatArray
    scale: FloatArray
    month_mean: float
    month_scale: float
    trajectories: TrajectoryModel
    covariates: list[str]
    covariate_mean: FloatArray
    covariate_scale: FloatArray

    @property
    def feature_count(self) -> int:
        """The number of predictors."""
        return len(SUMMARIES) * len(self.columns) + len(self.covariates)

    def get_feature_indices(self, channels: Sequence[int] | IntArray, summary: int) -> IntArray:
        """Return the indices of the features that hold `summary` of `channels`."""
        return np.asarray(channels, np.int64) + summary * len(self.columns)

    def get_covariate_indices(self, names: Collection[str]) -> IntArray:
        """Return the indices of the features of those covariates `names` that the encoder has."""
        positions = np.flatnonzero([name in names for name in self.covariates])
        return positions + len(SUMMARIES) * len(self.columns)

    def find_linear_channels(self, columns: Collection[str]) -> IntArray:
        """Return the untransformed channels of `columns`."""
        is_requested = np.array([name in columns for name in self.columns], bool)
        return np.flatnonzero(is_requested & (self.transform.curvature == 0))

    def encode_history(self, cohort: PrognosisCohort, landmarks: Sequence[float]) -> FloatArray:
        """Return the features of `cohort`, of shape (n_landmarks, n_participants, n_features)."""
        months, participants = _get_row_keys(cohort)
        participant_count, channel_count = len(cohort.participants), len(self.columns)
        is_needed = months <= max(landmarks)
        months, participants = months[is_needed], participants[is_needed]
        values = cohort.visits[is_needed].reindex(columns=self.columns).to_numpy(float)
        values = (self.transform.transform_values(values) - self.mean) / self.scale
        times = self.standardize_months(months)
        deviations = values - self.trajectories.intercept - self.trajectories.slope * times[:, None]
        # Row 0 of the padded deviations stands for a channel that has no value yet.
        padded = np.vstack([np.zeros(channel_count), deviations])
        last_rows = np.maximum.accumulate(np.isfinite(padded) * np.arange(len(padded))[:, None])
        first_rows = participants.searchsorted(np.arange(participant_count)) + 1
        covariates = tabulate_covariates(cohort.participants, self.covariates)[self.covariates]
        covariates = (covariates.to_numpy(float) - self.covariate_mean) / self.covariate_scale
        features = np.empty((len(landmarks), participant_count, self.feature_count))
        masks = [months <= landmark for landmark in landmarks]
        all_sums = VisitSums.from_rows(values, times, participants, participant_count, masks)
        for index, (landmark, is_known, sums) in enumerate(
            zip(landmarks, masks, all_sums, strict=True)
        ):
            intercepts, slopes = self.trajectories.predict_effects(sums)
            row_counts = np.bincount(participants[is_known], minlength=participant_count)
            rows = last_rows[first_rows + row_counts - 1]
            last = np.take_along_axis(padded, rows * (rows >= first_rows[:, None]), axis=0)
            levels = intercepts + slopes * self.standardize_months(landmark)
            summaries = [last, levels, slopes, np.nan_to_num(covariates).clip(-5, 5)]
            np.concatenate(summaries, axis=1, out=features[index])
        return features

    def standardize_months[T: (float, FloatArray)](self, months: T) -> T:
        """Return `months` in the time units of `trajectories`."""
        return (months - self.month_mean) / self.month_scale


def fit_history_encoder(
    cohort: PrognosisCohort, linear_columns: Collection[str], scores: Collection[str]
) -> HistoryEncoder:
    """Fit the encoder to all visits of the training participants in `cohort`.

    `linear_columns` also get an untransformed channel. That of a column in `scores`, which is
    forecast, is not winsorized.
    """
    visits = cohort.visits[select_informative_columns(cohort.visits)]
    transform = fit_skew_transform(visits.to_numpy(float))
    limits = pd.DataFrame(vars(transform), visits.columns).query("high > low")
    is_score = limits.index.isin(scores)
    is_linear = limits["curvature"] == 0
    linear = limits[is_score | (limits.index.isin(linear_columns) & ~is_linear)].assign(
        curvature=0.0
    )
    names = limits.index[is_score]
    linear.loc[names, "low"], linear.loc[names, "high"] = round_limits(
        visits[names].min().to_numpy(), visits[names].max().to_numpy()
    )
    limits = pd.concat([limits[~(is_score & is_linear)], linear])
    limits["low"], limits["high"] = widen_rare_limits(
        limits["low"].to_numpy(float),
        limits["high"].to_numpy(float),
        *_compute_extremes(visits[limits.index]),
    )
    transform = SkewTransform(*(limits[name].to_numpy(float, copy=True) for name in limits))
    values = transform.transform_values(visits[limits.index].to_numpy(float))
    mean, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    values = (values - mean) / scale

    months, participants = _get_row_keys(cohort)
    observed_months = months[np.isfinite(values).any(axis=1)] if values.size else months
    month_mean, month_scale = float(observed_months.mean()), float(observed_months.std()) or 1.0
    times, all_rows = (months - month_mean) / month_scale, np.ones(len(months), bool)
    (sums,) = VisitSums.from_rows(values, times, participants, len(cohort.participants), [all_rows])
    groups = sorted(cohort.participants["group"].dropna().unique())
    covariates = tabulate_covariates(cohort.participants, [_GROUP_PREFIX + name for name in groups])
    covariates = covariates[select_informative_columns(covariates)]
    return HistoryEncoder(
        list(limits.index),
        transform,
        mean,
        scale,
        month_mean,
        month_scale,
        # The sum of squares of standardized values is their count.
        fit_trajectories(sums, sums.count.sum(axis=0)),
        list(covariates),
        covariates.mean().to_numpy(float),
        covariates.std().to_numpy(float),
    )


def select_informative_columns(table: pd.DataFrame) -> list[str]:
    """Return the columns of `table` that enough participants have, and in which enough differ.

    The index of `table` is sorted by its level participant.
    """
    lowest, highest = _compute_extremes(table)
    min_count = max(_MIN_PARTICIPANT_COUNT, _MIN_PARTICIPANT_FRACTION * len(lowest))
    is_informative = (
        (np.isfinite(lowest).sum(axis=0) >= min_count)
        & ((highest > np.fmin.reduce(lowest)).sum(axis=0) >= MIN_GROUP_SIZE)
        & ((lowest < np.fmax.reduce(highest)).sum(axis=0) >= MIN_GROUP_SIZE)
    )
    return list(table.columns[is_informative])


def tabulate_covariates(participants: pd.DataFrame, names: Collection[str] = ()) -> pd.DataFrame:
    """Return age, male, education and duration of `participants`, and indicators of their group.

    Each of `names` that has the form "group=pd" adds that indicator.
    """
    covariates = participants[["age", "education", "duration"]].astype(float)
    covariates["male"] = participants["sex"].map({"male": 1.0, "female": 0.0}).astype(float)
    groups = participants["group"]
    for name in names:
        if name.startswith(_GROUP_PREFIX):
            is_member = groups == name.removeprefix(_GROUP_PREFIX)
            covariates[name] = is_member.astype(float).where(groups.notna())
    return covariates


def _compute_extremes(table: pd.DataFrame) -> tuple[FloatArray, FloatArray]:
    """Return each participant's minimum and maximum of each column of the sorted `table`."""
    participants = table.index.get_level_values("participant")
    starts, values = np.flatnonzero(~participants.duplicated()), table.to_numpy(float)
    return np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)


def _get_row_keys(cohort: PrognosisCohort) -> tuple[FloatArray, IntArray]:
    """Return each visit's month, and the position of its participant in `cohort.participants`."""
    index = cohort.visits.index
    positions = cohort.participants.index.get_indexer(index.levels[0])[index.codes[0]]
    return index.get_level_values("month").to_numpy(float), positions

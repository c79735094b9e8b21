"""The saved model, which predicts the biotypes and axes of new participants.

Adding a participant to the fused network would need every training participant's features.
Instead, each view has a ridge regression on the axes and biotypes, and a Gaussian model combines
the predictions of whichever views a participant has.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from cattrs import override
from scipy.special import softmax

from nigra.array_types import FloatArray
from nigra.core.modeling.saved_model import SavedModel
from nigra.fusion.preprocessing.view_preprocessor import ViewPreprocessor
from nigra.stats.models.ridge import RidgeModel


class Projection(NamedTuple):
    """Biotype `probabilities`, and `axes` with their `standard_errors`; one row per participant."""

    probabilities: FloatArray
    axes: FloatArray
    standard_errors: FloatArray


@dataclass(frozen=True)
class OutOfSampleProjector:
    """Linear discriminant analysis for the biotypes, and Gaussian conditioning for the axes.

    Both take the concatenated predictions of all views' ridge regressions.

    Attributes
    ----------
    ridges : one regression for each view.
    priors : of shape (n_biotypes,), the fraction of patients in each biotype.
    centers : of shape (n_biotypes, n_predictions), each biotype's mean predictions.
    within_covariance : the pooled covariance of the predictions within biotypes.
    joint_mean, joint_covariance : those of the predictions followed by the axes.
    """

    ridges: list[RidgeModel]
    priors: Annotated[FloatArray, override(rename="shares")]
    centers: Annotated[FloatArray, override(rename="centres")]
    within_covariance: Annotated[FloatArray, override(rename="within")]
    joint_mean: Annotated[FloatArray, override(rename="mean")]
    joint_covariance: Annotated[FloatArray, override(rename="joint")]

    def project_views(self, views: Sequence[FloatArray]) -> Projection:
        """Project `views`: z-scores of shape (n_participants, n_features), NaN where absent."""
        pairs = zip(self.ridges, views, strict=True)
        return self.combine_predictions(np.hstack([ridge.predict(view) for ridge, view in pairs]))

    def combine_predictions(self, predictions: FloatArray) -> Projection:
        """Project the ridges' `predictions`, of shape (n_participants, n_predictions)."""
        mean, covariance = self.joint_mean, self.joint_covariance
        axis_indices = np.arange(predictions.shape[1], len(mean))
        probabilities = np.empty((len(predictions), len(self.priors)))
        axes, standard_errors = np.empty((2, len(predictions), len(axis_indices)))
        patterns, pattern_ids = np.unique(np.isfinite(predictions), axis=0, return_inverse=True)
        for pattern_id, observed in enumerate(map(np.flatnonzero, patterns)):
            rows, block = pattern_ids == pattern_id, np.ix_(observed, observed)
            values, centers = predictions[rows][:, observed], self.centers[:, observed]
            slopes = np.linalg.solve(self.within_covariance[block], centers.T)
            offsets = np.log(self.priors) - (centers * slopes.T).sum(axis=1) / 2
            probabilities[rows] = softmax(values @ slopes + offsets, axis=1)
            cross_covariance = covariance[np.ix_(observed, axis_indices)]
            gain = np.linalg.solve(covariance[block], cross_covariance)
            axes[rows] = mean[axis_indices] + (values - mean[observed]) @ gain
            explained_variance = (gain * cross_covariance).sum(axis=0)
            variance = covariance[axis_indices, axis_indices] - explained_variance
            standard_errors[rows] = np.sqrt(variance.clip(0))
        return Projection(probabilities, axes, standard_errors)


@dataclass(frozen=True)
class FusionModel(SavedModel):
    """The model in fusion.json. `preprocessors` and the `projector`'s ridges are in one order."""

    ANALYSIS = "fusion"

    preprocessors: Annotated[list[ViewPreprocessor], override(rename="recipes")]
    projector: Annotated[OutOfSampleProjector, override(rename="placer")]

    @property
    def feature_names(self) -> list[str]:
        """The features of all views."""
        return [name for preprocessor in self.preprocessors for name in preprocessor.features]

    def tabulate_z_scores(self, views: Sequence[FloatArray]) -> pd.DataFrame:
        """Return `views`, as for `project_views`, in one table with columns "view: feature"."""
        names = [f"{view.name}: {name}" for view in self.preprocessors for name in view.features]
        return pd.DataFrame(np.hstack(views), columns=names)


def build_targets(biotypes: np.ndarray, axes: FloatArray) -> FloatArray:
    """Return the ridges' targets: `axes` at unit variance, and dummy-coded `biotypes`."""
    return np.hstack([axes / axes.std(axis=0), biotypes[:, None] == np.unique(biotypes)[1:]])

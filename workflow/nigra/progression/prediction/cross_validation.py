"""Cross-validation by participant. Each fold refits the scaler, the NMF and the mixture."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.core.categories import SUBTYPES
from nigra.progression.prediction.fold_count import FOLD_COUNT
from nigra.progression.prediction.ridge_predictor import RidgePredictor, fit_predictor
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.subtyping.subtype_model import SubtypeModel, fit_subtype_model
from nigra.stats.model_selection import assign_stratified_folds, iterate_folds
from nigra.stats.models.ridge import fit_ridge

REPEAT_COUNT = 5


@dataclass(frozen=True)
class Fold:
    """One split: `training` patients and controls, and `held_out` patients. Fits are lazy."""

    training: LongitudinalDataset
    held_out: LongitudinalDataset

    @cached_property
    def subtype_model(self) -> SubtypeModel:
        """The subtype model of the training patients and controls."""
        return fit_subtype_model(self.training)

    @cached_property
    def patients(self) -> LongitudinalDataset:
        """The training patients."""
        return self.training.select_participants(self.training.is_patient)

    @cached_property
    def targets(self) -> FloatArray:
        """The training patients' rank-2 coordinates over all of follow-up, of shape (n, 2)."""
        return self.subtype_model.transform(self.patients.interpolated)

    @cached_property
    def predictor(self) -> RidgePredictor:
        """The ridge predictor. It never takes the last visit, which would determine the target."""
        visit_count = len(self.training.months) - 1
        return fit_predictor(self.patients, self.subtype_model.scaler, self.targets, visit_count)

    def scale_visits(self, dataset: LongitudinalDataset, visit_count: int) -> FloatArray:
        """Return the first `visit_count` visits of `dataset`, scaled but not interpolated."""
        return self.subtype_model.scaler.transform(dataset.values[:, :visit_count])

    def build_features(self, visit_count: int) -> tuple[FloatArray, FloatArray]:
        """Return the first `visit_count` visits as imputed training and held-out feature rows."""
        train_features, test_features = (
            self.scale_visits(dataset, visit_count) for dataset in (self.patients, self.held_out)
        )
        return self.predictor.impute_features(train_features), self.predictor.impute_features(
            test_features
        )

    def predict_proba(self, visit_count: int) -> FloatArray:
        """Return held-out probabilities (n_held_out, n_subtypes) from `visit_count` visits."""
        predicted, error_covariance = self.predictor.predict(
            self.scale_visits(self.held_out, visit_count)
        )
        return self.subtype_model.mixture.predict_proba_with_error(predicted, error_covariance)

    def predict_proba_from_features(
        self, train_features: FloatArray, test_features: FloatArray
    ) -> FloatArray:
        """Fit ridge to `train_features`, and return subtype probabilities for `test_features`.

        They have one row per training patient and per held-out patient, respectively.
        """
        ridge = fit_ridge(train_features, self.targets)
        return self.subtype_model.mixture.predict_proba_with_error(
            ridge.predict(test_features), ridge.residual_covariance
        )

    def predict_proba_from_severity(self) -> FloatArray:
        """Return held-out subtype probabilities from the mean scaled item at baseline alone."""
        train_features, test_features = (
            features.mean(axis=1, keepdims=True) for features in self.build_features(1)
        )
        return self.predict_proba_from_features(train_features, test_features)


def assign_folds(
    dataset: LongitudinalDataset, labels: IntArray, seed: int, repeat_count: int = REPEAT_COUNT
) -> IntArray:
    """Assign participants to cross-validation folds, stratified by subtype and control status.

    Parameters
    ----------
    dataset : the patients and controls.
    labels : the patients' subtype indices, of shape (n_patients,).
    seed : the random seed.
    repeat_count : the number of independent assignments.

    Returns
    -------
    Fold indices of shape (repeat_count, n_participants).
    """
    classes = add_control_class(dataset, labels)
    rngs = (np.random.default_rng([seed, repeat]) for repeat in range(repeat_count))
    return np.array([assign_stratified_folds(classes, FOLD_COUNT, rng) for rng in rngs])


def add_control_class(dataset: LongitudinalDataset, labels: IntArray) -> IntArray:
    """Return a class per participant of `dataset`: the patients' `labels`, and 3 for controls."""
    classes = np.full(len(dataset.is_patient), len(SUBTYPES))
    classes[dataset.is_patient] = labels
    return classes


def build_fold(dataset: LongitudinalDataset, is_held_out: BoolArray) -> Fold:
    """Return the fold of `dataset` that is trained without the participants in `is_held_out`."""
    return Fold(
        dataset.select_participants(~is_held_out),
        dataset.select_participants(is_held_out & dataset.is_patient),
    )


def iterate_fitted_folds(
    dataset: LongitudinalDataset, fold_ids: IntArray
) -> Iterator[tuple[int, BoolArray, Fold]]:
    """Yield the repeat index, the mask of held-out patients and the fold, for every split.

    `fold_ids` is the result of `assign_folds` for `dataset`.
    """
    for repeat, repeat_fold_ids in enumerate(fold_ids):
        for _, is_held_out in iterate_folds(repeat_fold_ids):
            yield repeat, is_held_out[dataset.is_patient], build_fold(dataset, is_held_out)

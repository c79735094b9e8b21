"""Ridge regression of NMF coordinates on the items of the first visits."""

from dataclasses import dataclass

from nigra.array_types import FloatArray
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.preprocessing.scaling import ItemScaler
from nigra.stats.models.factor_model import FactorModel, fit_factor_model
from nigra.stats.models.ridge import RidgeModel, fit_ridge


@dataclass(frozen=True)
class RidgePredictor:
    """One ridge regression per number of visits: `ridges[n]` takes the first n + 1.

    `factors` is the factor model that imputes missing items, from those visits only.
    """

    factors: FactorModel
    ridges: list[RidgeModel]

    def impute_features(self, scaled: FloatArray) -> FloatArray:
        """Flatten `scaled` (n_participants, n_visits, n_items) to rows, and impute their NaNs."""
        return self.factors.impute_values(_flatten_visits(scaled))

    def predict(self, scaled: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Predict the targets from `scaled`, of shape (n_participants, n_visits, n_items).

        Returns the predictions (n_participants, n_targets), and each participant's error
        covariance, which includes the error of imputation.
        """
        ridge = self.ridges[scaled.shape[1] - 1]
        imputation_covariance = self.factors.compute_imputation_covariance(
            _flatten_visits(scaled), ridge.weights
        )
        return ridge.predict(
            self.impute_features(scaled)
        ), ridge.residual_covariance + imputation_covariance


def fit_predictor(
    patients: LongitudinalDataset, scaler: ItemScaler, targets: FloatArray, max_visit_count: int
) -> RidgePredictor:
    """Fit the factor model and the ridge regressions.

    Parameters
    ----------
    patients : the training patients.
    scaler : the fitted item scaler.
    targets : array of shape (n_patients, n_targets).
    max_visit_count : a regression is fitted for each number of visits from 1 to this.

    Returns
    -------
    The fitted predictor.
    """
    predictor = RidgePredictor(
        fit_factor_model(_flatten_visits(scaler.transform_and_impute(patients.interpolated))), []
    )
    scaled = scaler.transform(patients.values)
    predictor.ridges.extend(
        fit_ridge(predictor.impute_features(scaled[:, :visit_count]), targets)
        for visit_count in range(1, max_visit_count + 1)
    )
    return predictor


def _flatten_visits(values: FloatArray) -> FloatArray:
    return values.reshape(len(values), values.shape[1] * values.shape[2])

"""One outcome's samples, and the imputation and transform that are fitted on training rows."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cattrs import override

from nigra.array_types import BoolArray, FloatArray, IntArray


@dataclass(frozen=True)
class OutcomeDataset:
    """The samples that have one outcome.

    Attributes
    ----------
    species : concentrations of shape (n_samples, n_species); NaN below the detection limit.
    covariates : array of shape (n_samples, n_covariate_columns); NaN where missing.
    outcome : array of shape (n_samples,).
    groups : the index of each sample's participant.
    class_indices : the index of each species' lipid class.
    """

    species: FloatArray
    covariates: FloatArray
    outcome: FloatArray
    groups: IntArray
    class_indices: IntArray

    @property
    def class_count(self) -> int:
        """The number of lipid classes."""
        return int(self.class_indices.max()) + 1

    def select_samples(self, mask: BoolArray) -> OutcomeDataset:
        """Return the samples in `mask`."""
        return OutcomeDataset(
            self.species[mask],
            self.covariates[mask],
            self.outcome[mask],
            self.groups[mask],
            self.class_indices,
        )


@dataclass(frozen=True)
class LipidPreprocessor:
    """Builds the *variables*: the class sums, then the species, then the covariate columns.

    Attributes
    ----------
    value_transform : raw, log, or percent of each sample's total.
    class_indices : the index of each species' lipid class.
    species_fill, covariate_fill : the value that is imputed in each column.
    """

    value_transform: Annotated[str, override(rename="transform")]
    class_indices: Annotated[IntArray, override(rename="members")]
    species_fill: FloatArray
    covariate_fill: FloatArray

    @property
    def class_count(self) -> int:
        """The number of lipid classes."""
        return int(self.class_indices.max()) + 1

    def transform(self, species: FloatArray, covariates: FloatArray) -> FloatArray:
        """Return the variables (n_samples, n_variables) of `species` and `covariates`."""
        amounts = np.where(np.isnan(species), self.species_fill, species)
        if self.value_transform == "percent":
            amounts = 100 * amounts / amounts.sum(axis=1, keepdims=True)
        lipids = np.hstack([amounts @ np.eye(self.class_count)[self.class_indices], amounts])
        if self.value_transform == "log":
            lipids = np.log(lipids)
        return np.hstack([lipids, np.where(np.isnan(covariates), self.covariate_fill, covariates)])


def fit_preprocessor(dataset: OutcomeDataset, value_transform: str) -> LipidPreprocessor:
    """Fit the imputation on `dataset`: half of the minimum for a species, the covariates' medians.

    `value_transform` is as in `LipidPreprocessor`.
    """
    minima = np.fmin.reduce(dataset.species, axis=0)
    medians = [
        np.median(column[np.isfinite(column)]) if np.isfinite(column).any() else 0
        for column in dataset.covariates.T
    ]
    species_fill = np.where(np.isnan(minima), np.nanmin(minima), minima) / 2
    return LipidPreprocessor(
        value_transform, dataset.class_indices, species_fill, np.array(medians, float)
    )

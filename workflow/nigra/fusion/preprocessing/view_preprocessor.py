"""The fitted preprocessing of a view, which inference applies to new participants."""

from dataclasses import dataclass, field
from typing import Annotated

import pandas as pd
from cattrs import override

from nigra.array_types import FloatArray
from nigra.core.modeling.serialization import read_versioned_json, write_versioned_json
from nigra.fusion.preprocessing.combat import SiteCorrection
from nigra.fusion.preprocessing.covariate_adjustment import CovariateAdjustment
from nigra.fusion.preprocessing.filters import impute_columns

_FORMAT_VERSION = 1


@dataclass(frozen=True)
class ViewPreprocessor:
    """The preprocessing of one view. It is part of the saved model format.

    Attributes
    ----------
    name, features : the names of the view and of its features.
    methods : as `View.methods`.
    site_correction : ComBat's correction of each site.
    medians : of shape (n_features,), the values that impute missing ones.
    adjustment : the effects of the covariates.
    mean, standard_deviation : of shape (n_features,), those of the patients' residuals.
    is_integer : which features are scores or ratings. Empty in models before version 0.4.0.
    """

    name: str
    features: list[str]
    methods: dict[str, str]
    site_correction: Annotated[SiteCorrection, override(rename="sites")]
    medians: FloatArray
    adjustment: CovariateAdjustment
    mean: FloatArray
    standard_deviation: Annotated[FloatArray, override(rename="sd")]
    is_integer: list[bool] = field(default_factory=list)

    def compute_z_scores(self, harmonized: pd.DataFrame, covariates: pd.DataFrame) -> pd.DataFrame:
        """Impute, adjust for `covariates` and standardize the site-corrected `harmonized` values.

        Both are indexed by participant. The scale is that of the training patients.
        """
        values = impute_columns(harmonized[self.features], self.medians)
        residuals = values - self.adjustment.predict(covariates.loc[values.index])
        return (residuals - self.mean) / self.standard_deviation


@dataclass(frozen=True)
class FittedPreprocessors:
    """The preprocessors of all `views`, and whether they were fitted on simulated data."""

    is_simulated: bool
    views: list[ViewPreprocessor]

    def save(self, path: str) -> None:
        """Write the JSON file `path`, from which a later rule builds the model."""
        write_versioned_json(self, _FORMAT_VERSION, path)

    @staticmethod
    def load(path: str) -> FittedPreprocessors:
        """Return what `save` wrote to `path`."""
        return read_versioned_json(FittedPreprocessors, _FORMAT_VERSION, path)

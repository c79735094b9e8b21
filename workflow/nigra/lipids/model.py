"""The saved lipid model: for each outcome, a preprocessor and a random forest."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cattrs import override

from nigra.array_types import FloatArray, IntArray
from nigra.core.modeling.saved_model import SavedModel
from nigra.lipids.inputs.clinical import Covariate
from nigra.lipids.inputs.preprocessing import LipidPreprocessor
from nigra.stats.models.forest import Forest
from nigra.stats.verdicts import Verdict


@dataclass(frozen=True)
class LipidPanel:
    """The regression of one outcome on its selected variables.

    Attributes
    ----------
    outcome, verdict : the outcome's name, and whether the lipids beat the baselines.
    preprocessor : builds the variables.
    columns : the indices of the selected variables.
    forest : the forest on those variables, or None if there are none.
    mean : the training mean of the outcome, which is the prediction without a forest.
    margins : the 5% and 95% quantiles of the out-of-fold residuals.
    """

    outcome: str
    verdict: Verdict
    preprocessor: Annotated[LipidPreprocessor, override(rename="preparation")]
    columns: IntArray
    forest: Forest | None
    mean: float
    margins: FloatArray

    def find_required_species(self) -> IntArray:
        """Return the indices of the species from which the selected variables are computed."""
        class_indices = self.preprocessor.class_indices
        species_columns = self.preprocessor.class_count + np.arange(len(class_indices))
        is_used = np.isin(class_indices, self.columns) | np.isin(species_columns, self.columns)
        needs_total = is_used.any() and self.preprocessor.value_transform == "percent"
        return np.flatnonzero(is_used | needs_total)

    def predict(self, species: FloatArray, covariates: FloatArray) -> dict[str, FloatArray]:
        """Return each sample's `value`, and the 90% prediction interval from `low` to `high`.

        `species` and `covariates` have a row for each sample, and the model's columns.
        """
        features = self.preprocessor.transform(species, covariates)[:, self.columns]
        if self.forest:
            value = self.forest.predict(features)[:, 0]
        else:
            value = np.full(len(features), self.mean)
        low, high = value + self.margins[:, None]
        return {"value": value, "low": low, "high": high}


@dataclass(frozen=True)
class LipidModel(SavedModel):
    """The panels of all outcomes, and the inputs that they expect.

    Attributes
    ----------
    species : the names of the species, in column order.
    species_medians : each species' training median, against which new units are checked.
    covariates : the covariates and their encodings, in column order.
    panels : one for each outcome.
    """

    ANALYSIS = "lipids"

    species: list[str]
    species_medians: Annotated[FloatArray, override(rename="typical")]
    covariates: list[Covariate]
    panels: list[LipidPanel]

"""The saved model of prognosis: models/prognosis.json."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.modeling.saved_model import SavedModel
from nigra.prognosis.inputs.cohort import SCORE_NAMES, PrognosisCohort
from nigra.prognosis.inputs.landmarks import get_last_values
from nigra.prognosis.inputs.plan import Target
from nigra.prognosis.learning.history import tabulate_covariates
from nigra.prognosis.learning.predictor import Predictor
from nigra.stats.intervals import Estimate
from nigra.stats.unit_checks import ReferenceRange

PERCENTILES = np.arange(10, 100, 10.0)


@dataclass(frozen=True)
class TargetReference:
    """The cross-validated accuracy of one `target`, in `participant_count` participants.

    Attributes
    ----------
    accuracy : the AUC of a risk or the RMSE of a forecast; None if there were too few outcomes.
    coverage : the fraction of outcomes within a forecast's interval.
    deciles : PERCENTILES of the training cohort's risks, or of its last values of the score.
    """

    target: Target
    participant_count: int
    accuracy: Estimate | None
    coverage: float | None
    deciles: FloatArray

    def compute_percentiles(self, values: FloatArray) -> FloatArray:
        """Return the percentile of each of `values`, as 5, 15 ... 95; tied deciles count half."""
        values = np.asarray(values, float)[:, None]
        ranks = (values > self.deciles).sum(axis=1) + (values == self.deciles).sum(axis=1) / 2
        return np.where(np.isnan(values[:, 0]) | (not len(self.deciles)), np.nan, 5 + 10 * ranks)


@dataclass(frozen=True)
class SavedPrognosis(SavedModel):
    """A `predictor`, with what inference needs to check its input and describe its output.

    It holds coefficients and rounded summaries: no participant's row, and no event time.

    Attributes
    ----------
    groups : the diagnostic groups of the training cohort; empty if it had none.
    columns, ranges : the columns of the visits that the predictor reads, and their usual values.
    risks, forecasts : a reference for each target of the predictor.
    """

    ANALYSIS: ClassVar[str] = "prognosis"

    groups: list[str]
    predictor: Predictor
    columns: list[str]
    ranges: ReferenceRange
    risks: list[TargetReference]
    forecasts: list[TargetReference]


def tabulate_baseline(cohort: PrognosisCohort, scores: list[str]) -> pd.DataFrame:
    """Return by participant the covariates, and the known scores and `scores` at month 0."""
    columns = [name for name in cohort.visits if name in {*SCORE_NAMES, *scores}]
    values = get_last_values(cohort.visits[columns], 0)
    covariates = tabulate_covariates(cohort.participants)
    return covariates.join(values.drop(columns=list(covariates), errors="ignore"))

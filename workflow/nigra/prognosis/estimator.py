"""The scikit-learn-style estimator of personal prognosis."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd

from nigra.core.containers import CohortData
from nigra.core.modeling.estimator import AnalysisEstimator, limit_threads_and_annotate_errors
from nigra.core.modeling.prediction import PredictionResult
from nigra.exceptions import InputError
from nigra.prognosis.fitting import fit_prognosis
from nigra.prognosis.inference import predict_participants
from nigra.prognosis.inputs.preparation import FEATURE_TABLES, prepare_cohort
from nigra.prognosis.model import SavedPrognosis
from nigra.tables.frames import read_frame
from nigra.tables.settings import TableSettings
from nigra.tables.table import Table

logger = logging.getLogger(__name__)


class PrognosisModel(AnalysisEstimator[SavedPrognosis]):
    """Risks of events and forecasts of scores, from each participant's visits up to a landmark.

    The `data` of every method is a `CohortData` of `nigra.datasets`. `events` is a DataFrame like
    the file prognosis.events, whose events are added to the milestones of `data`.

    Parameters
    ----------
    groups, scores, landmarks, horizons, folds : as the settings of the section `prognosis`.
    table_options : the table settings of the configuration's section `data`, by name. They apply
        to `events`, and feature_columns also lets an undated column predict.

    Attributes
    ----------
    risks_, forecasts_ : the out-of-fold predictions, as risks.parquet and forecasts.parquet.
    summary_ : their accuracy, as prognosis/validation.json.
    exclusions_ : the participants who were excluded from `fit`, with the reason.
    notes_ : warnings about the training data.
    """

    MODEL_CLASS = SavedPrognosis

    def __init__(
        self,
        *,
        groups: Sequence[str] = ("pd",),
        scores: Sequence[str] = ("updrs2", "updrs3", "moca"),
        landmarks: Sequence[float] = (0, 12, 24),
        horizons: Sequence[float] = (24, 60),
        folds: int = 10,
        table_options: Mapping[str, Any] | None = None,
    ) -> None:
        self.groups = groups
        self.scores = scores
        self.landmarks = landmarks
        self.horizons = horizons
        self.folds = folds
        self.table_options = table_options

    @limit_threads_and_annotate_errors()
    def fit(self, data: CohortData, events: pd.DataFrame | None = None) -> Self:
        """Cross-validate, fit and audit the model on the first cohort of `data`, with `events`.

        Raises InputError for invalid input or parameters, and InsufficientDataError for too few
        participants, events or visits.
        """
        parameters, features = self._resolve_parameters(), _get_features(data)
        cohort_names = features["participants"]["cohort"][:1]
        features = {
            name: rows[rows["cohort"].isin(cohort_names)] for name, rows in features.items()
        }
        trusted_columns = (parameters["table_options"] or {}).get("feature_columns", [])
        preparation = prepare_cohort(
            features, self._read_events(events), parameters, trusted_columns
        )
        result = fit_prognosis(
            preparation.cohort, preparation.summary, parameters["folds"], data.is_simulated
        )
        self.model_, self.disclosure_problem_ = result.model, result.audit["problem"]
        self.risks_, self.forecasts_, self.summary_ = result.risks, result.forecasts, result.summary
        self.exclusions_, self.notes_ = preparation.log.to_frame(), preparation.summary["notes"]
        for note in self.notes_:
            logger.warning(note)
        return self

    @limit_threads_and_annotate_errors()
    def predict_report(
        self, data: CohortData, events: pd.DataFrame | None = None
    ) -> PredictionResult:
        """Return the tables risks, forecasts, observed and participants of `data`, with notes.

        An event that `events` or the milestones record by a landmark gets no risk there.
        """
        model, features = self.get_model(), _get_features(data)
        events_table = self._read_events(events)
        return predict_participants(model, features, events_table, data.is_simulated).log_warnings()

    def predict(self, data: CohortData, events: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return the `risk` by participant, event, landmark and horizon, as `predict_report`."""
        return self.predict_report(data, events).tables["risks"].drop(columns="percentile")

    def predict_scores(self, data: CohortData) -> pd.DataFrame:
        """Return each forecast `value` of `data`, with its 90% interval from `low` to `high`."""
        return self.predict_report(data).tables["forecasts"].drop(columns="percentile")

    def _read_events(self, events: pd.DataFrame | None) -> Table | None:
        if events is None:
            return None
        settings = TableSettings(**self._resolve_parameters()["table_options"] or {})
        return read_frame(events, "events", settings)


def _get_features(data: CohortData) -> dict[str, pd.DataFrame]:
    if not isinstance(data, CohortData):
        raise InputError(
            f"data must be a CohortData, not {type(data).__name__}. Load it with load_visits, "
            "load_ppmi or load_pdbp of nigra.datasets."
        )
    return {name: data.tables[name] for name in (*FEATURE_TABLES, "stages")}

"""The scikit-learn-style estimator of progression subtypes."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any, Self

import pandas as pd
from sklearn.utils.validation import check_is_fitted

from nigra.core.categories import SUBTYPES
from nigra.core.containers import CohortData
from nigra.core.modeling.estimator import AnalysisEstimator, limit_threads_and_annotate_errors
from nigra.core.modeling.prediction import PredictionResult
from nigra.exceptions import InputError, InsufficientDataError
from nigra.progression.evaluation.cluster_test import evaluate_clusters
from nigra.progression.external.sources import get_source_setting, resolve_origin
from nigra.progression.fitting import fit_and_audit
from nigra.progression.inference import predict_cohorts, select_patient_visits
from nigra.progression.inputs.loader import (
    ProgressionCohort,
    build_custom_cohort,
    build_imported_cohort,
)
from nigra.progression.inputs.visits import CUSTOM_COHORT
from nigra.progression.model import ProgressionModel
from nigra.progression.parameters import check_parameters
from nigra.progression.prediction.validation import cross_validate_ridge
from nigra.progression.preprocessing.item_selection import select_requested_items
from nigra.progression.preprocessing.pipeline import prepare_dataset
from nigra.progression.trajectory_prediction import embed_participants
from nigra.tables.columns.unused import describe_unused_columns
from nigra.tables.frames import read_frame, restore_identifier_dtype
from nigra.tables.settings import TableSettings

logger = logging.getLogger(__name__)

_FRAME_NAME = "visits"
_NO_TRAINING_DATA = "This method needs the training data, which a loaded %(name)s lacks. Call fit."


class ProgressionSubtyping(AnalysisEstimator[ProgressionModel]):
    """Progression subtypes by NMF and a Gaussian mixture, and their prediction from early visits.

    The `visits` argument of every method is either a DataFrame with one row per participant, month
    and item (columns participant, group, month, item, value, and optionally state), which is
    validated like the file progression.visits, or a `CohortData`.

    Parameters
    ----------
    months : increasing months from baseline, starting with 0. None selects those of 0, 12 ... 60
        at which enough patients have a visit.
    items : the items or totals to train on. None selects all.
    anchors : the items that name the axes, under the keys motor and cognitive. They default to
        NHY and delayed_recall, and do not affect the subtypes.
    table_options : the table settings of the configuration's section `data`, such as
        missing_codes, by name. They apply to a DataFrame.
    seed : the random seed of `cross_validate` and `run_cluster_test`. The subtypes do not depend
        on it.

    Attributes
    ----------
    labels_ : the subtype of each training patient: slow, moderate or fast.
    embedding_ : the rank-3 NMF coordinates of the training patients and controls.
    exclusions_ : the participants who were excluded from `fit`, with the reason.
    dropped_items_ : the items that were dropped, with the reason.
    notes_ : warnings about the training data and the anchors.
    dataset_ : the training data, as a `LongitudinalDataset`. `save` does not write it.
    """

    MODEL_CLASS = ProgressionModel

    def __init__(
        self,
        *,
        months: Sequence[float] | None = None,
        items: Sequence[str] | None = None,
        anchors: Mapping[str, str] | None = None,
        table_options: Mapping[str, Any] | None = None,
        seed: int = 1234,
    ) -> None:
        self.months = months
        self.items = items
        self.anchors = anchors
        self.table_options = table_options
        self.seed = seed

    @limit_threads_and_annotate_errors()
    def fit(self, visits: pd.DataFrame | CohortData) -> Self:
        """Fit the subtypes and their predictor to `visits`, and audit the model.

        Of a `CohortData` with several cohorts, the first is used, as in the workflow. Raises
        InputError for invalid input or parameters, and InsufficientDataError for too few data.
        """
        parameters = self._resolve_parameters()
        months, anchors = parameters["months"], parameters["anchors"]
        check_parameters(months, anchors)
        items = parameters["items"] or ()
        cohorts = _build_cohorts(visits, self._build_table_settings(items), items)
        cohort = select_requested_items(next(iter(cohorts.values())), items)
        preparation = prepare_dataset(cohort, months)
        if preparation.dataset is None:
            raise InsufficientDataError(preparation.summary["obstacle"])
        participants = visits.participants if isinstance(visits, CohortData) else None
        result = fit_and_audit(
            preparation.dataset, anchors, bool(cohort.is_simulated), participants
        )
        self.model_, self.disclosure_problem_ = result.saved_model, result.audit["problem"]
        self.labels_ = self._index_by_participant(result.tables["subtypes"], visits)["subtype"]
        coordinates = self._index_by_participant(result.tables["coordinates"], visits)
        self.embedding_ = coordinates[self.model_.axes]
        self.exclusions_ = self._index_by_participant(
            preparation.log.to_frame(), visits
        ).reset_index()
        self.dropped_items_ = preparation.log.tabulate_dropped_items()
        self.notes_ = [
            *preparation.log.notes,
            *describe_unused_columns(cohort.unused_columns),
            *result.summary["notes"],
        ]
        for note in self.notes_:
            logger.warning(note)
        self.dataset_ = preparation.dataset
        return self

    @limit_threads_and_annotate_errors()
    def predict_report(self, data: pd.DataFrame | CohortData) -> PredictionResult:
        """Return the tables `subtypes` and `forecast`, exclusions and notes for the visits `data`.

        Controls, and patients with none of the model's items near its months, are excluded here
        and in every other prediction method.
        """
        model = self.get_model()
        return predict_cohorts(
            _build_cohorts(data, self._build_table_settings(model.items), model.items), model
        ).log_warnings()

    def predict(self, visits: pd.DataFrame | CohortData) -> pd.Series:
        """Return the most probable subtype of each patient in `visits`, from the visits so far."""
        return self._predict_table(visits, "subtypes")["subtype"]

    def predict_proba(self, visits: pd.DataFrame | CohortData) -> pd.DataFrame:
        """Return the probabilities p_slow, p_moderate and p_fast of each patient in `visits`."""
        return self._predict_table(visits, "subtypes")[[f"p_{name}" for name in SUBTYPES]]

    def predict_trajectories(self, visits: pd.DataFrame | CohortData) -> pd.DataFrame:
        """Return one row per patient in `visits`, month and axis, indexed by participant.

        `value` is the coordinate. Unless `observed` is true it is a forecast, with the 90%
        prediction interval from `low` to `high`.
        """
        return self._predict_table(visits, "forecast").drop(columns=["cohort", "simulated"])

    @limit_threads_and_annotate_errors()
    def transform(self, visits: pd.DataFrame | CohortData) -> pd.DataFrame:
        """Return the rank-3 NMF coordinates of each patient in `visits`, as in `embedding_`.

        They summarize all of follow-up, so they are NaN for a patient who has not completed it.
        `predict_trajectories` covers those patients.
        """
        model = self.get_model()
        settings = self._build_table_settings(model.items)
        cohorts = _build_cohorts(visits, settings, model.items)
        # Inference checks the units and the origin of the data.
        predict_cohorts(cohorts, model).log_warnings()
        coordinates = pd.concat(
            embed_participants(select_patient_visits(cohort, model, source), model)
            for source, cohort in cohorts.items()
        )
        return restore_identifier_dtype(coordinates, [visits], settings)

    @limit_threads_and_annotate_errors()
    def cross_validate(self) -> tuple[pd.DataFrame, dict[str, Any]]:
        """Cross-validate the prediction of the subtype from early visits, on the training data.

        Returns the content of the workflow's predictions.parquet and prediction.json.
        """
        check_is_fitted(self, "dataset_", msg=_NO_TRAINING_DATA)
        return cross_validate_ridge(self.dataset_, self.model_.subtype_model, self.seed)

    @limit_threads_and_annotate_errors()
    def run_cluster_test(self) -> dict[str, Any]:
        """Test the training data for distinct clusters; return the content of evidence.json."""
        check_is_fitted(self, "dataset_", msg=_NO_TRAINING_DATA)
        return evaluate_clusters(self.dataset_, self.model_.subtype_model, self.seed)

    def _build_table_settings(self, model_items: Sequence[str] = ()) -> TableSettings:
        """Return `table_options`, under which `model_items` are never taken for metadata."""
        options = self._resolve_parameters()["table_options"] or {}
        return TableSettings(**options).with_features(model_items)

    def _predict_table(self, visits: pd.DataFrame | CohortData, name: str) -> pd.DataFrame:
        return self._index_by_participant(self.predict_report(visits).tables[name], visits)

    def _index_by_participant(self, table: pd.DataFrame, visits: object) -> pd.DataFrame:
        settings = self._build_table_settings()
        return restore_identifier_dtype(table.set_index("participant"), [visits], settings)


def _build_cohorts(
    visits: pd.DataFrame | CohortData, settings: TableSettings, requested_items: Sequence[str]
) -> dict[str, ProgressionCohort]:
    """Return the cohorts of `visits` by source name. `settings` apply to a DataFrame.

    `requested_items` is as for `build_imported_cohort`. A download takes precedence.
    """
    if isinstance(visits, pd.DataFrame):
        table = read_frame(visits, _FRAME_NAME, settings)
        return {_FRAME_NAME: build_custom_cohort(table)}
    if not isinstance(visits, CohortData):
        raise InputError(
            f"visits must be a DataFrame or a CohortData, not {type(visits).__name__}."
        )
    names = [name for name in visits.participants["cohort"].unique() if name != CUSTOM_COHORT]
    if not names and (visits.scores["cohort"] == CUSTOM_COHORT).any():
        names = [CUSTOM_COHORT]
    if not names:
        raise InputError(
            "The CohortData has no download and no visits. Pass the result of load_visits, or a "
            "DataFrame with the columns participant, group, month, item and value."
        )
    tables = [visits.participants, visits.items, visits.scores]
    return {
        get_source_setting(name): build_imported_cohort(
            name,
            *(table[table["cohort"] == name].reset_index(drop=True) for table in tables),
            is_simulated=resolve_origin(name, visits.is_simulated),
            requested_items=requested_items,
        )
        for name in names
    }

"""The lipid analysis as an estimator. It calls the workflow's stage functions in order."""

import logging
from collections.abc import Mapping, Sequence
from typing import Self

import pandas as pd
from numpy.typing import ArrayLike

from nigra.core.containers import LipidData
from nigra.core.modeling.estimator import AnalysisEstimator, limit_threads_and_annotate_errors
from nigra.core.modeling.prediction import PredictionResult
from nigra.exceptions import InputError
from nigra.lipids.evaluation.cross_validation import run_splits
from nigra.lipids.evaluation.paper_selection import select_on_all_samples
from nigra.lipids.evaluation.permutations import PERMUTATION_COUNT, run_permutations
from nigra.lipids.evaluation.selection_frequency import compute_selection_frequencies
from nigra.lipids.inference import predict_samples
from nigra.lipids.inputs.dataset import DEFAULT_COLUMNS, build_dataset
from nigra.lipids.inputs.in_memory import (
    add_lipid_classes,
    build_clinical_rows,
    build_lipid_table,
    read_sample_names,
)
from nigra.lipids.model import LipidModel
from nigra.lipids.selection.selector import SelectionSettings
from nigra.lipids.summary import summarize_splits
from nigra.tables.settings import CodeList, TableSettings

logger = logging.getLogger(__name__)


class LipidPanelRegressor(AnalysisEstimator[LipidModel]):
    """Random forest regression of clinical scores on a selected panel of lipids.

    `fit` selects lipid classes by a vote of four methods and species by backward elimination,
    repeats that within Monte Carlo cross-validation, and tests it against permutations; see
    docs/lipids.md.

    Parameters
    ----------
    value_transform : `raw`, `log` or `percent`; the setting lipids.transform, whose name would
        shadow scikit-learn's method.
    elimination : `best` takes the subset with the lowest out-of-bag error; `first` stops at the
        first rise.
    classes_only : the outcomes to model on class sums instead of species.
    splits : the number of random 80/20 splits of the participants.
    valid_values : extreme values that are not missing-value codes, as a list or by column, like
        the setting data.valid_values. Replace actual codes by NaN.
    seed : seed of the splits, permutations and forests.

    Attributes
    ----------
    scores_ : each outcome's RMSE, baselines and verdict, as in lipids/summary.json.
    panels_ : the classes and species that are selected above chance, as in panels.json.
    frequencies_, votes_, importances_, predictions_ : the parquet tables of these names.
    signatures_, preparation_ : as signatures.json and preparation.json, less the unused columns.
    exclusions_ : the sample, participant, outcome and reason of each value that was not modeled.
    """

    MODEL_CLASS = LipidModel

    def __init__(
        self,
        *,
        value_transform: str = "raw",
        elimination: str = "best",
        classes_only: Sequence[str] = (),
        splits: int = 200,
        valid_values: CodeList = (),
        seed: int = 1234,
    ) -> None:
        self.value_transform = value_transform
        self.elimination = elimination
        self.classes_only = classes_only
        self.splits = splits
        self.valid_values = valid_values
        self.seed = seed

    @limit_threads_and_annotate_errors()
    def fit(
        self,
        lipids: LipidData | pd.DataFrame,
        outcomes: Sequence[str] | pd.DataFrame | None = None,
        *,
        covariates: Sequence[str] | pd.DataFrame | None = None,
        groups: ArrayLike | None = None,
        classes: Mapping[str, str] | pd.Series | None = None,
        diagnoses: ArrayLike | None = None,
    ) -> Self:
        """Select, cross-validate and fit a panel for each outcome, and return the estimator.

        Parameters
        ----------
        lipids : a LipidData, or concentrations of samples by species, where NaN or 0 is below the
            detection limit. Every column is used, so drop class totals and internal standards.
        outcomes, covariates : for a LipidData, names of its clinical fields; None takes the
            defaults of lipids.outcomes and lipids.covariates. For a DataFrame, tables that are
            matched to its index. A text or categorical covariate is dummy-coded.
        groups : each sample's participant, if some have several samples. DataFrame only.
        classes : the lipid class of each column; None derives it from the name. DataFrame only.
        diagnoses : each sample's group, such as pd or control; only patients are modeled. None
            treats all samples as patients. DataFrame only.
        """
        self._resolve_parameters()
        table_settings = TableSettings(valid_values=self.valid_values)
        if isinstance(lipids, LipidData):
            _reject_arguments(groups=groups, classes=classes, diagnoses=diagnoses)
            table, clinical_rows, is_simulated = lipids.lipids, lipids.samples, lipids.is_simulated
            columns = {
                "outcomes": _read_field_names(outcomes, "outcomes"),
                "covariates": _read_field_names(covariates, "covariates"),
            }
        else:
            table = add_lipid_classes(build_lipid_table(lipids, groups, table_settings), classes)
            tables = {"outcomes": outcomes, "covariates": covariates}
            clinical_rows, columns = build_clinical_rows(lipids, tables, diagnoses)
            is_simulated = False
        if not columns["outcomes"]:
            raise InputError("outcomes must have at least one column.")
        if invalid_names := set(self.classes_only) - set(columns["outcomes"]):
            raise InputError(
                f"classes_only has {sorted(invalid_names)}, but outcomes are {columns['outcomes']}."
            )

        dataset, preparation, exclusions = build_dataset(
            table, clinical_rows, columns, table_settings
        )
        preparation |= {"simulated": is_simulated}
        for note in preparation["notes"]:
            logger.warning(note)
        settings = SelectionSettings(
            self.seed, self.value_transform, self.elimination, self.classes_only
        )
        selection = select_on_all_samples(dataset, settings)
        splits = run_splits(dataset, selection.importances, settings, range(self.splits))
        permutations = run_permutations(dataset, settings, range(PERMUTATION_COUNT), self.splits)
        results = summarize_splits(dataset, preparation, splits, settings, table)

        self.frequencies_, self.panels_ = compute_selection_frequencies(
            dataset, splits, permutations
        )
        self.model_, self.disclosure_problem_ = results.model, results.audit["problem"]
        self.scores_, self.predictions_ = results.summary, results.predictions
        self.votes_, self.importances_ = selection.votes, selection.importances
        self.signatures_, self.preparation_ = selection.signatures, preparation
        self.exclusions_ = exclusions
        return self

    def predict(
        self, lipids: LipidData | pd.DataFrame, *, covariates: pd.DataFrame | None = None
    ) -> pd.DataFrame:
        """Return a row for each sample of `lipids`, and a column for each outcome.

        A sample that cannot be scored has NaN, and `predict_report` gives the reason.
        `lipids` and `covariates` are as in `fit`.
        """
        result = self.predict_report(lipids, covariates=covariates)
        scores = result.tables["scores"].pivot(index="sample", columns="outcome", values="value")
        outcomes = [panel.outcome for panel in self.get_model().panels]
        if isinstance(lipids, LipidData):
            samples = pd.Index(lipids.lipids["sample"].unique(), name="sample")
            return scores.reindex(samples, columns=outcomes).rename_axis(columns=None)
        scores = scores.reindex(read_sample_names(lipids), columns=outcomes)
        return scores.set_axis(lipids.index).rename_axis(columns=None)

    @limit_threads_and_annotate_errors()
    def predict_report(
        self, data: LipidData | pd.DataFrame, *, covariates: pd.DataFrame | None = None
    ) -> PredictionResult:
        """Return the table `scores`, with 90% prediction intervals, and the excluded samples.

        `data` is the `lipids` of `fit`, in the same units. `covariates` accompanies a DataFrame;
        missing values are imputed by the training medians.
        """
        model, table_settings = self.get_model(), TableSettings(valid_values=self.valid_values)
        if isinstance(data, LipidData):
            _reject_arguments(covariates=covariates)
            return predict_samples(
                model, data.lipids, data.samples, table_settings, data.is_simulated
            ).log_warnings()
        table = build_lipid_table(data, None, table_settings)
        clinical_rows, _ = build_clinical_rows(data, {"covariates": covariates})
        return predict_samples(model, table, clinical_rows, table_settings).log_warnings()


def _read_field_names(names: object, argument: str) -> list[str]:
    if names is None:
        return DEFAULT_COLUMNS[argument]
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(
            f"{argument} must be a list of field names when lipids is a LipidData, but is a "
            f"{type(names).__name__}."
        )
    return list(dict.fromkeys(names))


def _reject_arguments(**arguments: object) -> None:
    if names := [name for name, value in arguments.items() if value is not None]:
        raise InputError(
            f"{', '.join(names)} cannot be passed with a LipidData, which has that information. "
            "Give it to nigra.datasets.load_lipids instead."
        )

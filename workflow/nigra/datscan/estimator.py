"""The DaT-SPECT analysis as an estimator. It calls the workflow's stage functions in order."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from pandas.api.types import is_integer_dtype

from nigra.core.containers import DatScanData
from nigra.core.exclusions import ExclusionLog
from nigra.core.modeling.estimator import AnalysisEstimator, limit_threads_and_annotate_errors
from nigra.core.modeling.prediction import PredictionResult
from nigra.datscan.inference import predict_scans
from nigra.datscan.inputs.cross_fitting import HALVES, get_half_mask
from nigra.datscan.inputs.in_memory import (
    VolumeInput,
    build_clinical_table,
    build_scan_table,
    read_binding_ratios,
    read_volumes,
)
from nigra.datscan.inputs.qc_summary import MIN_PARTICIPANTS_PER_HALF, count_participants_by_half
from nigra.datscan.model import DatScanModel
from nigra.datscan.reference import build_reference
from nigra.datscan.regression.evaluation import regress_outcome
from nigra.datscan.regression.feature_spaces import encode_scans
from nigra.datscan.summary import summarize_outcomes
from nigra.datscan.vae.training import TrainingSettings, fit_autoencoder
from nigra.exceptions import InsufficientDataError
from nigra.tables.arguments import check_row_order, read_identifiers
from nigra.tables.settings import CodeList, TableSettings


class DatScanRegressor(AnalysisEstimator[DatScanModel]):
    """Regression of clinical scores on the latent space of a variational autoencoder.

    `fit` trains autoencoders on each half of the participants, and evaluates each outcome by
    cross-fitting and nested cross-validation; see docs/datscan.md. Training on a CPU with glibc
    stops the process from returning freed memory to the operating system.

    Parameters
    ----------
    model : the architecture: `striatum`, `paper`, or `auto` for `striatum`.
    dimensions : the numbers of latent variables. Two autoencoders are trained for each.
    epochs, beta : the training length and the KL weight. None takes the architecture's default.
    valid_values : extreme outcome values that are not missing-value codes, as a list or by
        column, like the setting data.valid_values. Replace actual codes by NaN.
    seed : seed of the initial weights, the inner folds and the bootstrap.
    thread_count : CPU threads for training and encoding, which do not change the result.

    Attributes
    ----------
    scores_ : each outcome's R², baselines and verdict, as in datscan/summary.json.
    details_ : the errors of all candidates, SHAP values and skipped outcomes, as in details.json.
    training_ : the losses and reconstruction errors, as in training.json.
    latents_ : each scan's latent means and PCA scores, indexed by participant, in input order.
    predictions_ : the out-of-fold predictions. The column `scan` is the position in `volumes`.
    traversal_ : decoded slices along two latent variables, as in traversal.npy.
    exclusions_ : the participant, scan, outcome and reason of each value that was not modeled.
    """

    MODEL_CLASS = DatScanModel

    def __init__(
        self,
        *,
        model: str = "auto",
        dimensions: Sequence[int] = (3, 8, 20),
        epochs: int | None = None,
        beta: float | None = None,
        valid_values: CodeList = (),
        seed: int = 1234,
        thread_count: int = 1,
    ) -> None:
        self.model = model
        self.dimensions = dimensions
        self.epochs = epochs
        self.beta = beta
        self.valid_values = valid_values
        self.seed = seed
        self.thread_count = thread_count

    @limit_threads_and_annotate_errors()
    def fit(
        self,
        volumes: DatScanData | Iterable[VolumeInput],
        outcomes: pd.DataFrame,
        *,
        groups: ArrayLike,
        binding_ratios: pd.DataFrame | None = None,
        covariates: pd.DataFrame | None = None,
        paper_outcomes: pd.DataFrame | None = None,
        is_simulated: bool = False,
    ) -> Self:
        """Train the autoencoders, cross-validate and fit each outcome, and return the estimator.

        The rows of all arguments are matched to `volumes` by position.

        Parameters
        ----------
        volumes : a DatScanData, which also gives `binding_ratios` and `is_simulated`; or
            preprocessed scans of shape (91, 109, 91) as arrays, NIfTI images or their paths.
        outcomes : a column for each score; NaN where it is missing.
        groups : each scan's participant. A hash of the identifier gives the half and the fold.
        binding_ratios : the columns caudate, anterior_putamen and posterior_putamen, each with
            _left and _right. Without this baseline, no verdict is `beats_binding_ratios`.
        covariates : any of the columns age, sex and group. Age and sex are a baseline. The verdict
            comes from the group pd, or from all scans if there is no group.
        paper_outcomes : the targets of `r2_paper_protocol`; by default `outcomes`, with 0 for NaN.
        is_simulated : whether the inputs are simulated, which the model records.
        """
        self._resolve_parameters()
        if isinstance(volumes, DatScanData):
            binding_ratios = volumes.binding_ratios if binding_ratios is None else binding_ratios
            is_simulated = is_simulated or volumes.is_simulated
            volumes = volumes.volumes
        check_row_order(
            outcomes=outcomes,
            groups=groups,
            binding_ratios=binding_ratios,
            covariates=covariates,
            paper_outcomes=paper_outcomes,
        )
        arrays = read_volumes(volumes)
        scans = build_scan_table(arrays, groups)
        table_settings = TableSettings(valid_values=self.valid_values)
        clinical = build_clinical_table(scans, outcomes, paper_outcomes, covariates, table_settings)
        if binding_ratios is not None:
            binding_ratios = read_binding_ratios(binding_ratios, len(arrays))
        if min((counts := count_participants_by_half(scans)).values()) < MIN_PARTICIPANTS_PER_HALF:
            raise InsufficientDataError(
                f"groups has {counts['training']} participants in the first half and "
                f"{counts['held_out']} in the second. Each needs {MIN_PARTICIPANTS_PER_HALF}."
            )
        # The workflow sorts by participant, and the order determines the training batches.
        order = scans.sort_values(["participant", "session"]).index
        arrays, clinical = [arrays[i] for i in order], clinical.loc[order].reset_index(drop=True)
        if binding_ratios is not None:
            binding_ratios = binding_ratios.loc[order]
        outcome_names = clinical.filter(regex="^paper_").columns.str.removeprefix("paper_")

        settings = TrainingSettings(self.seed, self.model, self.beta, self.epochs)
        with _isolate_global_state():
            trainings = {
                half: [
                    fit_autoencoder(arrays, mask, latent_count, settings, self.thread_count)
                    for latent_count in sorted(self.dimensions)
                ]
                for half in HALVES
                for mask in [get_half_mask(clinical["participant"], half)]
            }
            encoded = encode_scans(clinical, arrays, trainings, self.thread_count)
            outcome_results = {
                name: regress_outcome(
                    name, encoded.latents, encoded.records, binding_ratios, clinical, self.seed
                )
                for name in outcome_names
            }
            latents, weights = encoded.latents[HALVES[0]], [t[0] for t in trainings[HALVES[0]]]
            results = summarize_outcomes(
                outcome_results,
                weights,
                encoded.records,
                latents,
                bool(is_simulated),
                build_reference(clinical, binding_ratios, list(outcome_names)),
            )

        self.model_, self.disclosure_problem_ = results.model, results.disclosure_problem
        self.scores_, self.details_ = results.summary, results.details
        self.training_, self.traversal_ = encoded.records, results.traversal
        latents = latents.sort_values("session").drop(columns=["session", "date"])
        self.latents_ = latents.drop(columns="participant").set_axis(
            _build_index(groups, len(arrays))
        )
        self.predictions_ = results.predictions.rename(columns={"session": "scan"})
        self.exclusions_ = _list_exclusions(clinical, outcome_names, results.details["skipped"])
        return self

    def transform(
        self, volumes: DatScanData | Iterable[VolumeInput], *, groups: ArrayLike | None = None
    ) -> pd.DataFrame:
        """Return the latent means of `volumes` (as in `fit`), in columns such as latents8_1.

        The index is the participant if `groups` is given, and otherwise the scan's position.
        """
        result = self.predict_report(volumes)
        latents = result.tables["latents"].filter(regex="^latents")
        return latents.set_axis(_build_index(groups, result.scored_count))

    def predict(
        self, volumes: DatScanData | Iterable[VolumeInput], *, groups: ArrayLike | None = None
    ) -> pd.DataFrame:
        """Return a column of predictions for each fitted outcome. Arguments as in `transform`."""
        result = self.predict_report(volumes)
        values = result.tables["scores"].groupby("outcome", sort=False)["value"]
        index = _build_index(groups, result.scored_count)
        return pd.DataFrame({name: column.to_numpy() for name, column in values}, index)

    @limit_threads_and_annotate_errors()
    def predict_report(
        self, data: DatScanData | Iterable[VolumeInput], *, groups: ArrayLike | None = None
    ) -> PredictionResult:
        """Return the tables `scores`, with 90% prediction intervals, and `latents`.

        `data` is the `volumes` of `fit`, and the column `scan` is the position among those.
        `groups` adds the column `participant`.
        """
        model = self.get_model()
        if isinstance(data, DatScanData):
            model.check_origin(data.is_simulated or None)
            data = data.volumes
        arrays = read_volumes(data)
        identifiers = pd.DataFrame({"scan": np.arange(len(arrays))})
        if groups is not None:
            identifiers.insert(0, "participant", read_identifiers(groups, "groups", len(arrays)))
        exclusions = ExclusionLog(tuple(identifiers)).to_frame()
        with _isolate_global_state():
            return predict_scans(
                model, identifiers, arrays, exclusions, self.thread_count
            ).log_warnings()


@contextmanager
def _isolate_global_state() -> Iterator[None]:
    """Restore torch's thread count and CPU random state afterwards."""
    thread_count = torch.get_num_threads()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(thread_count)


def _build_index(groups: ArrayLike | None, scan_count: int) -> pd.Index:
    if groups is None:
        return pd.RangeIndex(scan_count, name="scan")
    index = pd.Index(read_identifiers(groups, "groups", scan_count), name="participant")
    return index.astype(np.int64) if is_integer_dtype(np.asarray(groups)) else index


def _list_exclusions(
    clinical: pd.DataFrame, outcome_names: Iterable[str], skip_reasons: dict[str, str]
) -> pd.DataFrame:
    exclusions = ExclusionLog(("participant", "scan", "outcome"))
    scans = clinical[["participant"]].assign(scan=clinical["session"])
    for name in outcome_names:
        is_missing = clinical[name].isna()
        exclusions.add_table(scans[is_missing].assign(outcome=name, reason="Outcome missing"))
        if name in skip_reasons:
            reason = f"Outcome skipped: {skip_reasons[name]}"
            exclusions.add_table(scans[~is_missing].assign(outcome=name, reason=reason))
    return exclusions.to_frame()

"""The regression of one outcome: cross-validation, verdict, SHAP values and the final fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from nigra.array_types import BoolArray, FloatArray
from nigra.core.modeling.serialization import read_versioned_json, write_versioned_json
from nigra.datscan.inputs.cross_fitting import assign_test_folds
from nigra.datscan.inputs.visit_matching import get_patient_mask
from nigra.datscan.model import DatScanModel, OutcomePredictor
from nigra.datscan.regression.cross_validation import (
    MIN_TESTED_PARTICIPANTS,
    RegressionDataset,
    evaluate_configs,
    evaluate_paper_protocol,
    is_testable,
)
from nigra.datscan.regression.feature_sets import build_feature_sets
from nigra.datscan.regression.gain_test import compare_families
from nigra.datscan.regression.regressors import RegressorConfig, fit_regressor
from nigra.exceptions import InsufficientDataError
from nigra.stats.verdicts import Verdict
from nigra.tables.store import read_json, write_json

_RESIDUAL_QUANTILES = [0.05, 0.95]
_EXPLAINED_VARIABLE_COUNT = 3


@dataclass(frozen=True)
class _PredictorFile:
    predictor: OutcomePredictor | None


@dataclass(frozen=True)
class OutcomeResult:
    """The result of `regress_outcome`.

    Attributes
    ----------
    summary : the metrics and verdicts; for a skipped outcome, only the reason under `obstacle`.
    predictions : participant, session, outcome, observed and predicted (out of fold).
    predictor : the regressor fitted on all scans, or None for a skipped outcome.
    """

    summary: dict[str, Any]
    predictions: pd.DataFrame
    predictor: OutcomePredictor | None

    def save(self, summary_path: str, predictions_path: str, predictor_path: str) -> None:
        """Write each attribute to its path: JSON, parquet and JSON."""
        write_json(self.summary, summary_path)
        self.predictions.to_parquet(predictions_path, index=False)
        version = DatScanModel.FORMAT_VERSION
        write_versioned_json(_PredictorFile(self.predictor), version, predictor_path)

    @classmethod
    def load(cls, summary_path: str, predictions_path: str, predictor_path: str) -> OutcomeResult:
        """Return the result that `save` wrote to these paths."""
        stored = read_versioned_json(_PredictorFile, DatScanModel.FORMAT_VERSION, predictor_path)
        return cls(read_json(summary_path), pd.read_parquet(predictions_path), stored.predictor)


def regress_outcome(
    name: str,
    latents: Mapping[str, pd.DataFrame],
    training_records: Mapping[str, Mapping[str, Any]],
    binding_ratios: pd.DataFrame | None,
    clinical: pd.DataFrame,
    seed: int,
) -> OutcomeResult:
    """Evaluate and fit the outcome `name`, or skip it if too few participants have it.

    Parameters
    ----------
    name : a column of `clinical`.
    latents, training_records : the result of `encode_scans`.
    binding_ratios, clinical : one row for each scan, as in `MatchedScans`.
    seed : seed of the inner folds, of k-means and of the bootstrap.
    """
    features = {
        half: build_feature_sets(table, binding_ratios, clinical) for half, table in latents.items()
    }
    learned_spaces = [
        f"latents{size}" for size, record in training_records.items() if record["learned"]
    ]
    try:
        summary, predicted, predictor = evaluate_outcome(
            name, features, clinical, learned_spaces, seed
        )
    except InsufficientDataError as error:
        summary, predictor = {"obstacle": str(error)}, None
        predicted = np.full(len(clinical), np.nan)
    predictions = clinical[["participant", "session"]].assign(
        outcome=name, observed=clinical[name], predicted=predicted
    )
    return OutcomeResult(summary, predictions.dropna(), predictor)


def evaluate_outcome(
    name: str,
    features: Mapping[str, dict[str, FloatArray]],
    clinical: pd.DataFrame,
    learned_spaces: Sequence[str],
    seed: int,
) -> tuple[dict[str, Any], FloatArray, OutcomePredictor]:
    """Cross-validate the prediction of the column `name` of `clinical`, then fit on all scans.

    `features` has the feature sets of each half. `learned_spaces` names the latent spaces whose
    autoencoders beat the mean scan; if there are any, the others are not candidates. `seed` is as
    in `RegressionDataset`.

    Returns the summary, the out-of-fold predictions (n_scans,) and the final predictor. Raises
    InsufficientDataError if too few participants have the outcome.
    """
    groups, target = pd.factorize(clinical["participant"])[0], clinical[name].to_numpy(float)
    all_scans = [
        RegressionDataset(
            feature_sets, target, groups, assign_test_folds(clinical["participant"], half), seed
        )
        for half, feature_sets in features.items()
    ]
    has_outcome, predictions = ~np.isnan(target), np.full(len(clinical), np.nan)
    all_spaces = [half.select_scans(has_outcome) for half in all_scans]
    if not is_testable(all_spaces):
        raise InsufficientDataError(
            f"{len(set(groups[has_outcome]))} participants have this score near a scan; the "
            f"minimum is {MIN_TESTED_PARTICIPANTS}, in three or more folds and with varying scores"
        )
    halves = [_select_spaces(half, learned_spaces) for half in all_spaces]
    is_patient = get_patient_mask(clinical)
    test_options = _count_testable_outcomes(all_scans, clinical, is_patient), bool(learned_spaces)
    summary, predictions[has_outcome] = compare_families(halves, *test_options)

    patient_halves = [half.select_scans(is_patient[has_outcome]) for half in halves]
    patient_summary = None
    if is_patient[has_outcome].all():
        patient_summary = dict(summary)
    elif is_testable(patient_halves):
        patient_summary = compare_families(patient_halves, *test_options)[0]
    verdict = Verdict(patient_summary["verdict"]) if patient_summary else Verdict.NOT_TESTED

    paper_target = clinical[f"paper_{name}"].to_numpy(float)
    paper_dataset = replace(all_scans[0], target=paper_target).select_scans(~np.isnan(paper_target))
    paper_rows = evaluate_paper_protocol(paper_dataset)
    summary |= {
        "patients": patient_summary,
        "verdict": verdict.value,
        "verdict_with_controls": summary["verdict"],
        "r2_paper_protocol": max(row["r2"] for row in paper_rows),
        "recipes": evaluate_configs(all_spaces),
        "paper_recipes": paper_rows,
        "shap": _compute_shap_values(all_spaces[0]),
    }
    return summary, predictions, _fit_predictor(name, verdict, halves[0], target - predictions)


def _fit_predictor(
    name: str, verdict: Verdict, dataset: RegressionDataset, residuals: FloatArray
) -> OutcomePredictor:
    config, target = dataset.select_config(dataset.list_configs("latents")), dataset.target
    features = dataset.features[config.inputs]
    regressor = fit_regressor(config, features, target, dataset.groups, dataset.seed)
    margins = np.nanquantile(residuals, _RESIDUAL_QUANTILES)
    limits = np.array([target.min(), target.max()])
    return OutcomePredictor(name, verdict, regressor, margins, limits)


def _count_testable_outcomes(
    halves: Sequence[RegressionDataset], clinical: pd.DataFrame, is_patient: BoolArray
) -> int:
    """Return how many outcomes in `clinical` get a verdict in patients; at least 1."""
    names = clinical.filter(regex="^paper_").columns.str.removeprefix("paper_")
    testable_count = 0
    for target in clinical[names].to_numpy(float).T:
        mask = is_patient & ~np.isnan(target)
        testable_count += is_testable(
            [replace(half, target=target).select_scans(mask) for half in halves]
        )
    return max(1, testable_count)


def _select_spaces(dataset: RegressionDataset, learned_spaces: Sequence[str]) -> RegressionDataset:
    features = {
        name: values
        for name, values in dataset.features.items()
        if not name.startswith("latents") or name in learned_spaces or not learned_spaces
    }
    return replace(dataset, features=features)


def _compute_shap_values(dataset: RegressionDataset) -> dict[str, Any]:
    """Explain XGBoost on the widest latent space, as the paper does.

    Returns the variables with the largest mean absolute SHAP value, numbered from 1. Each has its
    strongest interaction `partner`, and the points (value, SHAP value, partner's value).
    """
    space = max(
        (name for name in dataset.features if name.startswith("latents")),
        key=lambda name: dataset.features[name].shape[1],
    )
    latents, config = dataset.features[space], RegressorConfig(space, "xgboost")
    regressor = fit_regressor(config, latents, dataset.target, dataset.groups, dataset.seed)
    inputs = xgboost.DMatrix(regressor.transformer.transform(latents))
    interactions = regressor.booster.predict(inputs, pred_interactions=True)[:, :-1, :-1]
    shap_values = interactions.sum(axis=2)
    importances = abs(shap_values).mean(axis=0)
    # The diagonal holds the main effects, which must not be selected.
    partners = (abs(interactions).mean(axis=0) - 1e9 * np.eye(latents.shape[1])).argmax(axis=1)
    variables = []
    for index in (-importances).argsort(kind="stable")[:_EXPLAINED_VARIABLE_COUNT]:
        points = [latents[:, index], shap_values[:, index], latents[:, partners[index]]]
        variables.append(
            {
                "variable": index + 1,
                "importance": importances[index],
                "partner": partners[index] + 1,
                "points": np.column_stack(points).round(4).tolist(),
            }
        )
    return {"inputs": space, "variables": variables}

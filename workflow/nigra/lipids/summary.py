"""The stage after cross-validation: metrics, out-of-fold predictions and the model to save."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nigra.lipids.evaluation.batch_io import RunArrays
from nigra.lipids.evaluation.metrics import score_predictions
from nigra.lipids.inputs.clinical import Covariate
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.model import LipidModel
from nigra.lipids.selection.selector import LipidSelector, SelectionSettings
from nigra.lipids.shareable_model import DisclosureAudit, build_model

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LipidResults:
    """The contents of summary.json and predictions.parquet, and the model with its audit."""

    summary: dict[str, dict[str, Any]]
    predictions: pd.DataFrame
    model: LipidModel
    audit: DisclosureAudit


def summarize_splits(
    dataset: LipidDataset,
    preparation: Mapping[str, Any],
    splits: Mapping[str, RunArrays],
    settings: SelectionSettings,
    lipids: pd.DataFrame,
) -> LipidResults:
    """Score the cross-validation, and fit the final panels on all samples.

    Parameters
    ----------
    dataset, preparation : the dataset and the summary of `prepare_dataset`.
    splits : the results of `run_splits` for all splits.
    settings : those of `run_splits`.
    lipids : the feature table, of which only the columns sample and participant are read.
    """
    summary, selectors, tables = {}, {}, []
    for name, runs in splits.items():
        samples = dataset.select_outcome(name)
        selectors[name] = LipidSelector(samples, settings.get_method(name), settings.seed)
        participant_count = len(np.unique(samples.groups))
        summary[name] = score_predictions(samples.outcome, runs["predictions"], participant_count)
        observed = dataset.get_outcome_values(name).dropna().reset_index()
        predicted = pd.DataFrame(runs["predictions"][:, 0]).mean()
        tables.append(observed.assign(outcome=name, predicted=predicted))
        logger.info("%s: %s, RMSE %.3g", name, summary[name]["verdict"], summary[name]["rmse"])
    covariates = [Covariate(**entry) for entry in preparation["covariates"]]
    model, audit = build_model(
        dataset, selectors, splits, summary, covariates, preparation["simulated"]
    )
    predictions = lipids[["sample", "participant"]].drop_duplicates().merge(pd.concat(tables))
    return LipidResults(summary, predictions, model, audit)

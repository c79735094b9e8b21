"""The last stage: the outcomes' results combined, the latent traversal, and the model to save."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.validation.reference import TrainingReference
from nigra.datscan.model import DatScanModel
from nigra.datscan.regression.evaluation import OutcomeResult
from nigra.datscan.regression.feature_sets import extract_component_sets
from nigra.datscan.vae.encoding import TrainedAutoencoder, Weights

logger = logging.getLogger(__name__)

# The keys of an outcome's summary that go to details.json instead of summary.json.
_DETAIL_KEYS = ("recipes", "paper_recipes", "shap")
_PREFERRED_EXPLAINED_OUTCOME = "updrs_total"


@dataclass(frozen=True)
class DatScanResults:
    """The result of `summarize_outcomes`.

    Attributes
    ----------
    summary, details : the content of summary.json and details.json.
    predictions : the out-of-fold predictions of all outcomes.
    traversal : decoded slices along two latent variables; see `decode_traversal`.
    model : the model to save.
    disclosure_problem : always None. The learners enforce a minimum number of participants in each
        leaf and k-means center, and the model holds no decoder.
    """

    summary: dict[str, dict[str, Any]]
    details: dict[str, Any]
    predictions: pd.DataFrame
    traversal: FloatArray
    model: DatScanModel
    disclosure_problem: str | None = None


def summarize_outcomes(
    results: Mapping[str, OutcomeResult],
    weights: Sequence[Weights],
    training_records: Mapping[str, Mapping[str, Any]],
    latents: pd.DataFrame,
    is_simulated: bool,
    reference: TrainingReference,
) -> DatScanResults:
    """Combine the outcomes' `results`, and assemble the model.

    Parameters
    ----------
    results : the result of `regress_outcome`, by outcome.
    weights : the first half's autoencoders, in the order of `training_records`.
    training_records, latents : the records and the first half's table from `encode_scans`.
    is_simulated : the origin of the inputs, which the model records.
    reference : the result of `build_reference`, which the model stores.
    """
    summary, details, skip_reasons = {}, {}, {}
    for name, result in results.items():
        if result.predictor is None:
            skip_reasons[name] = result.summary["obstacle"]
            continue
        summary[name] = dict(result.summary)
        details[name] = {key: summary[name].pop(key) for key in _DETAIL_KEYS}
        logger.info("%s, in patients: %s", name, result.predictor.verdict)

    architectures = {f"latents{size}": record["model"] for size, record in training_records.items()}
    weights_by_space = dict(zip(architectures, weights, strict=True))
    widest_space = list(architectures)[-1]
    means = extract_component_sets(latents)[widest_space]
    explained_outcome = next(iter(summary), None)
    if _PREFERRED_EXPLAINED_OUTCOME in summary:
        explained_outcome = _PREFERRED_EXPLAINED_OUTCOME
    # Latent variables are numbered from 1, and ranked by SHAP importance or else by variance.
    if explained_outcome:
        ranking = [row["variable"] for row in details[explained_outcome]["shap"]["variables"]]
    else:
        ranking = ((-means.var(axis=0)).argsort() + 1).tolist()
    autoencoder = TrainedAutoencoder(architectures[widest_space], weights_by_space[widest_space])
    predictors = [result.predictor for result in results.values() if result.predictor]
    model = DatScanModel.from_weights(is_simulated, architectures, weights_by_space, predictors)
    return DatScanResults(
        summary,
        {
            "outcomes": details,
            "skipped": skip_reasons,
            "explained": explained_outcome,
            "traversed": ranking[:2],
        },
        pd.concat([result.predictions for result in results.values()], ignore_index=True),
        autoencoder.decode_traversal(means, [number - 1 for number in ranking[:2]]),
        replace(model, reference=reference),
    )

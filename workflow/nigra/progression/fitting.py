"""The fitting stage: fit the model, describe it, and audit it for disclosure risk."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from nigra.progression.disclosure_audit import audit_model, reduce_model
from nigra.progression.external.reference import add_reference
from nigra.progression.model import ProgressionModel, fit_model
from nigra.progression.model_description import describe_model
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.subtyping.axis_naming import check_anchors

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FitResult:
    """The outputs of `fit_and_audit`.

    Attributes
    ----------
    full_model : the model whose predictor takes all items. Training rows can be reconstructed from
        it, so it must never be shared.
    saved_model : the reduced model if the audit passed. Otherwise `full_model`, which belongs in
        a private directory.
    audit : the result of `audit_model`; its `problem` is None if the audit passed.
    tables, summary : the results of `describe_model`. The summary also has `notes` on the anchors.
    """

    full_model: ProgressionModel
    saved_model: ProgressionModel
    audit: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    summary: dict[str, Any]


def fit_and_audit(
    dataset: LongitudinalDataset,
    anchors: Mapping[str, str],
    is_simulated: bool,
    participants: pd.DataFrame | None = None,
) -> FitResult:
    """Run the fitting stage. `dataset`, `anchors` and `is_simulated` are as for `fit_model`.

    `participants` is the participants feature table, whose demographics the model summarizes.
    """
    model = add_reference(fit_model(dataset, anchors, is_simulated), dataset, participants)
    notes = check_anchors(model, anchors)
    tables, summary = describe_model(dataset, model)
    audit = audit_model(model, dataset, anchors)
    saved_model = model if audit["problem"] else reduce_model(model, dataset)
    logger.info("%d slow, %d moderate, %d fast", *summary["sizes"])
    return FitResult(model, saved_model, audit, tables, summary | {"notes": notes})

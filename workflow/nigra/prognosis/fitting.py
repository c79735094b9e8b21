"""The fitting stage: cross-validate, fit the model to everyone, and audit it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cattrs
import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.validation.reference import TrainingReference, build_cohort_profile
from nigra.exceptions import InsufficientDataError
from nigra.prognosis.evaluation.accuracy import summarize_forecasts, summarize_risks
from nigra.prognosis.evaluation.cross_validation import CrossValidation, cross_validate
from nigra.prognosis.evaluation.description import describe_cohort, rank_predictors
from nigra.prognosis.evaluation.disclosure_audit import audit_predictor
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.landmarks import get_last_values
from nigra.prognosis.inputs.plan import PredictionPlan, Target
from nigra.prognosis.learning.predictor import (
    FORECAST_COLUMNS,
    RISK_COLUMNS,
    Predictor,
    fit_predictor,
)
from nigra.prognosis.learning.risks import MODEL
from nigra.prognosis.model import PERCENTILES, SavedPrognosis, TargetReference, tabulate_baseline
from nigra.prognosis.unit_checks import build_reference_ranges
from nigra.stats.disclosure import round_significant

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class FitResult:
    """The saved `model`, its `audit`, the out-of-fold `risks` and `forecasts`, and a `summary`."""

    model: SavedPrognosis
    audit: dict[str, Any]
    risks: pd.DataFrame
    forecasts: pd.DataFrame
    summary: dict[str, Any]


def fit_prognosis(
    cohort: PrognosisCohort, preparation: Mapping[str, Any], fold_count: int, is_simulated: bool
) -> FitResult:
    """Fit `cohort` as its `preparation` summary plans, and validate it in `fold_count` folds.

    The model is marked with `is_simulated`. Raises InsufficientDataError if nothing is planned.
    """
    if skip_reason := preparation["obstacle"]:
        raise InsufficientDataError(skip_reason)
    plan = cattrs.structure(preparation["plan"], PredictionPlan)
    # The saved model keeps its baselines, for external validation.
    predictor = fit_predictor(cohort, plan)
    validation = cross_validate(cohort, plan, fold_count)
    profile = build_cohort_profile(tabulate_baseline(cohort, plan.scores))
    summary = {
        "participants": len(cohort.participants),
        "folds": fold_count,
        "landmarks": plan.landmarks,
        "horizons": plan.horizons,
        "risks": summarize_risks(validation.risks, cohort.participants),
        "forecasts": summarize_forecasts(validation.forecasts, cohort.participants),
        "skipped": preparation["skipped"],
        "cohort": describe_cohort(cohort, profile),
        "predictors": rank_predictors(predictor, cohort),
    }
    columns = list(dict.fromkeys(predictor.encoder.columns))
    model = SavedPrognosis(
        simulated=is_simulated,
        groups=preparation["groups"],
        predictor=predictor,
        columns=columns,
        ranges=build_reference_ranges(cohort.visits[columns]),
        risks=_build_risk_references(validation, summary["risks"]),
        forecasts=_build_forecast_references(predictor, cohort, summary["forecasts"]),
        reference=TrainingReference(profile),
    )
    logger.info(
        "%d participants: risks of %d events, forecasts of %d scores",
        len(cohort.participants),
        len(predictor.events),
        validation.forecasts["score"].nunique(),
    )
    return FitResult(
        model,
        audit_predictor(predictor, validation.recoveries, len(cohort.participants)),
        validation.risks[RISK_COLUMNS],
        validation.forecasts[FORECAST_COLUMNS],
        summary,
    )


def _build_risk_references(
    validation: CrossValidation, entries: list[dict[str, Any]]
) -> list[TargetReference]:
    groups = validation.risks.groupby(["event", "landmark", "horizon"])["risk"]
    return [
        TargetReference(
            Target(*key),
            entry["at_risk"],
            entry["models"][MODEL]["auc"] if entry["models"] else None,
            None,
            _compute_deciles(risks),
        )
        for entry, (key, risks) in zip(entries, groups, strict=True)
    ]


def _build_forecast_references(
    predictor: Predictor, cohort: PrognosisCohort, entries: list[dict[str, Any]]
) -> list[TargetReference]:
    by_target = {Target(e["score"], e["landmark"], e["horizon"]): e for e in entries}
    references = []
    for target in (entry.target for entry in predictor.scores):
        entry = by_target.get(target)
        references.append(
            TargetReference(
                target,
                entry["participants"] if entry else 0,
                entry["models"][MODEL]["rmse"] if entry else None,
                entry["models"][MODEL]["coverage"]["value"] if entry else None,
                _compute_deciles(get_last_values(cohort.visits[target.name], target.landmark)),
            )
        )
    return references


def _compute_deciles(values: pd.Series) -> FloatArray:
    """Return no deciles if too few values would lie beyond the first and the last."""
    if values.count() < 2 * len(PERCENTILES):
        return np.empty(0)
    return round_significant(np.nanpercentile(values, PERCENTILES), 3)

"""A saved DaT model's predictions, against the scores of another cohort's patients."""

import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.core.modeling.prediction import PredictionResult
from nigra.core.validation.comparison import CohortComparison, compare_with_training
from nigra.core.validation.outcomes import OutcomeValidation, skip_outcome, validate_values
from nigra.core.validation.reference import CohortProfile, FeatureProfile
from nigra.core.validation.results import ModelValidation
from nigra.datscan.inputs.visit_matching import (
    add_scores,
    get_patient_mask,
    link_scans,
    list_exclusions,
)
from nigra.datscan.model import DatScanModel
from nigra.datscan.reference import tabulate_features

_PATIENT_NOTE = "Only patients are evaluated, since controls would inflate the discrimination."


def validate_scans(
    model: DatScanModel,
    prediction: PredictionResult,
    scans: pd.DataFrame,
    participants: pd.DataFrame,
    scores: pd.DataFrame,
    max_gap_days: int,
) -> ModelValidation:
    """Validate `prediction`, the result of `model` for `scans`.

    `scans` are those that passed QC, in the order of `prediction`. `participants`, `scores` and
    `max_gap_days` are as for `match_scans`.
    """
    names = [predictor.outcome for predictor in model.predictors]
    absent_columns = {name: float("nan") for name in names if name not in scores}
    clinical = add_scores(
        link_scans(scans, participants), scores.assign(**absent_columns), names, max_gap_days
    )
    is_patient = get_patient_mask(clinical)
    patients, features = clinical[is_patient], tabulate_features(clinical, scans)[is_patient]
    exclusions = ExclusionLog(("participant", "session", "outcome"))
    failed_scans = prediction.exclusions.rename(columns={"problem": "reason"})
    exclusions.add_table(failed_scans.assign(outcome=None))
    exclusions.add_table(
        clinical[~is_patient].assign(
            outcome=None, reason="Not a patient, or not in the clinical cohort"
        )
    )
    exclusions.add_table(list_exclusions(patients, names, max_gap_days))
    predicted = prediction.tables["scores"].groupby("outcome")
    outcomes = [
        _validate_outcome(model, name, predicted.get_group(name)[is_patient], patients, features)
        for name in names
    ]
    if model.reference:
        table = features.join(patients[names])[~patients["participant"].duplicated()]
        comparison = compare_with_training(model.reference.cohort, table)
    else:
        comparison = _compare_latents(model, prediction.tables["latents"], clinical)
    notes = prediction.notes + ([] if is_patient.all() else [_PATIENT_NOTE])
    participant_count = patients["participant"].nunique()
    return ModelValidation(participant_count, outcomes, comparison, exclusions.to_frame(), notes)


def _validate_outcome(
    model: DatScanModel,
    name: str,
    predicted: pd.DataFrame,
    patients: pd.DataFrame,
    features: pd.DataFrame,
) -> OutcomeValidation:
    observed = patients[name].astype(float)
    if observed.isna().all():
        reason = (
            f"No patient has {name} within images.max_gap_days of a scan. Give the scores in "
            "data.scores or a download."
        )
        return skip_outcome(name, name, reason)
    baseline = model.reference and model.reference.baselines.get(name)
    return validate_values(
        name,
        name,
        observed,
        predicted["value"],
        baseline=baseline.predict(features)[:, 0] if baseline else observed.mean(),
        baseline_name="binding ratios, age and sex" if baseline else "this cohort's mean",
        participants=patients["participant"],
        interval=(predicted["low"], predicted["high"]),
    )


def _compare_latents(
    model: DatScanModel, latents: pd.DataFrame, clinical: pd.DataFrame
) -> CohortComparison:
    """Compare `latents` with the training moments that a model without a reference stores."""
    if not model.predictors:
        return compare_with_training(None, latents)
    regressor, outcome = model.predictors[0].regressor, model.predictors[0].outcome
    table = latents.filter(regex=f"^{regressor.config.inputs}_")
    table.columns = [f"Latent variable {number + 1}" for number in range(table.shape[1])]
    moments = regressor.transformer.mean.tolist(), regressor.transformer.scale.tolist()
    comparison = compare_with_training(
        CohortProfile(None, list(map(FeatureProfile, table.columns, *moments, strict=True))),
        table[~clinical["participant"].duplicated()],
        table[clinical[outcome].notna()],
    )
    comparison["lacks"] += ["demographics", "a baseline on binding ratios"]
    return comparison

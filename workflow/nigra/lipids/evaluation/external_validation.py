"""A saved lipid model's predictions, against the outcomes of another cohort's patients."""

import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.core.validation.comparison import compare_with_training
from nigra.core.validation.outcomes import OutcomeValidation, skip_outcome, validate_values
from nigra.core.validation.reference import CohortProfile, FeatureProfile
from nigra.core.validation.results import ModelValidation
from nigra.lipids.evaluation.reference import tabulate_samples
from nigra.lipids.inference import align_species, predict_samples
from nigra.lipids.inputs.clinical import ClinicalTable, encode_covariates
from nigra.lipids.inputs.dataset import pivot_lipids
from nigra.lipids.model import LipidModel, LipidPanel
from nigra.tables.columns.vocabulary import PATIENT
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings


def validate_lipids(
    model: LipidModel,
    lipids: pd.DataFrame,
    clinical_rows: pd.DataFrame,
    settings: TableSettings = DEFAULT_SETTINGS,
    is_simulated: bool = False,
) -> ModelValidation:
    """Validate `model` on the patients' samples. The parameters are those of `predict_samples`."""
    prediction = predict_samples(model, lipids, clinical_rows, settings, is_simulated)
    scores = prediction.tables["scores"].set_index("sample")
    participants = scores.loc[~scores.index.duplicated(), "participant"]
    is_patient = ClinicalTable(clinical_rows, participants.index, settings).get_groups() == PATIENT
    exclusions = ExclusionLog(("sample", "participant"))
    exclusions.add_table(prediction.exclusions)
    reasons = pd.Series("Not a patient", participants.index).mask(is_patient)
    exclusions.add_reasons(reasons, participant=participants)

    participants = participants[is_patient]
    samples = participants.index
    clinical = ClinicalTable(clinical_rows, samples, settings)
    observed = pd.DataFrame(
        {panel.outcome: clinical.get_numeric_column(panel.outcome) for panel in model.panels}
    )
    covariates = pd.DataFrame(
        encode_covariates(model.covariates, clinical, len(samples))[0],
        samples,
        [name for covariate in model.covariates for name in covariate.columns],
    )
    outcomes = [
        _validate_panel(model, panel, scores, observed[panel.outcome], covariates)
        for panel in model.panels
    ]

    species = align_species(pivot_lipids(lipids)[0], model.species, []).loc[samples].to_numpy()
    table = tabulate_samples(model, observed, covariates, species)
    first_samples = table[~participants.duplicated()]
    if model.reference:
        has_outcome = observed.notna().any(axis="columns")
        subset = table[has_outcome][~participants[has_outcome].duplicated()]
        comparison = compare_with_training(model.reference.cohort, first_samples, subset)
    else:
        means = [FeatureProfile(panel.outcome, panel.mean) for panel in model.panels]
        comparison = compare_with_training(CohortProfile(None, means), first_samples, table)
        comparison["lacks"] += ["covariate means", "a baseline on the covariates"]
    return ModelValidation(
        participants.nunique(), outcomes, comparison, exclusions.to_frame(), prediction.notes
    )


def _validate_panel(
    model: LipidModel,
    panel: LipidPanel,
    scores: pd.DataFrame,
    observed: pd.Series,
    covariates: pd.DataFrame,
) -> OutcomeValidation:
    name = panel.outcome
    if observed.isna().all():
        reason = (
            f"No patient's sample has a value for {name}. Add that column to lipids.table or "
            "lipids.samples."
        )
        return skip_outcome(name, name, reason)
    rows = scores[scores["outcome"] == name].loc[observed.index]
    baseline = model.reference and model.reference.baselines.get(name)
    return validate_values(
        name,
        name,
        observed,
        rows["value"],
        baseline=baseline.predict(covariates)[:, 0] if baseline else panel.mean,
        baseline_name="covariates" if baseline else "training mean",
        participants=rows["participant"],
        interval=(rows["low"], rows["high"]),
    )

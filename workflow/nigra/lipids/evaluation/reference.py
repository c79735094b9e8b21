"""What a lipid model stores for external validation: a cohort profile and covariate baselines."""

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.validation.reference import (
    TrainingReference,
    build_cohort_profile,
    fit_linear_baseline,
)
from nigra.lipids.inputs.dataset import LipidDataset
from nigra.lipids.model import LipidModel


def build_reference(model: LipidModel, dataset: LipidDataset) -> TrainingReference:
    """Return the reference of `model`, from each patient's first sample in `dataset`."""
    outcomes = pd.DataFrame(dataset.outcomes, columns=dataset.outcome_names.tolist())
    covariates = pd.DataFrame(dataset.covariates, columns=dataset.covariate_names.tolist())
    participants = pd.Series(dataset.groups)
    baselines = {
        name: baseline
        for name in outcomes
        if (baseline := fit_linear_baseline(covariates, outcomes[[name]].to_numpy(), participants))
    }
    table = tabulate_samples(model, outcomes, covariates, dataset.species)
    has_outcome = outcomes.notna().any(axis="columns")
    profile = build_cohort_profile(table[has_outcome][~participants[has_outcome].duplicated()])
    return TrainingReference(profile, baselines)


def tabulate_samples(
    model: LipidModel, outcomes: pd.DataFrame, covariates: pd.DataFrame, species: FloatArray
) -> pd.DataFrame:
    """Return `covariates`, `outcomes`, and the logarithm of the `species` in a panel of `model`.

    All three have one row per sample, and `species` has the model's columns.
    """
    indices = np.unique(
        np.concatenate([panel.columns - panel.preprocessor.class_count for panel in model.panels])
    )
    indices = indices[(indices >= 0) & (indices < len(model.species))]
    amounts = pd.DataFrame(species[:, indices], outcomes.index)
    amounts.columns = [f"{model.species[index]} (log10)" for index in indices]
    return pd.concat([covariates, outcomes, np.log10(amounts[amounts > 0])], axis="columns")

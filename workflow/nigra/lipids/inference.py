"""Inference: the predicted outcomes of new samples, after checks of their species and units."""

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.exclusions import ExclusionLog
from nigra.core.modeling.prediction import PredictionResult, describe_model_origin
from nigra.exceptions import InputError, InsufficientDataError
from nigra.lipids.inputs.clinical import ClinicalTable, encode_covariates, get_canonical_name
from nigra.lipids.inputs.dataset import pivot_lipids
from nigra.lipids.model import LipidModel
from nigra.stats.unit_checks import ReferenceRange, UnitMismatch, find_unit_mismatch
from nigra.stats.verdicts import Verdict
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings

# Values are in other units if their median ratio to the training medians is outside 1/4 to 4.
_MAX_SCALE_RATIO = 4
_MAX_UNDETECTED_FRACTION = 0.7
# In a table with at least this many samples, a species without any value was not measured.
_MIN_SAMPLES_FOR_ABSENCE = 5


def predict_samples(
    model: LipidModel,
    lipids: pd.DataFrame,
    clinical_rows: pd.DataFrame,
    settings: TableSettings = DEFAULT_SETTINGS,
    is_simulated: bool = False,
) -> PredictionResult:
    """Apply `model` to new samples. The table `scores` has a row for each sample and outcome.

    Parameters
    ----------
    lipids, clinical_rows : the feature tables lipids and lipid_samples.
    settings : the declarations of valid extreme values.
    is_simulated : whether the samples are marked as simulated. Unmarked samples suit any model.

    Raises InputError if a required species is absent, or if the table is in other units.
    """
    model.check_origin(is_simulated or None)
    amounts, participants = pivot_lipids(lipids)
    required_indices = np.concatenate([panel.find_required_species() for panel in model.panels])
    required_species = [model.species[index] for index in np.unique(required_indices)]
    amounts = align_species(amounts, model.species, required_species)
    reasons = _find_exclusion_reasons(model, amounts, required_species)
    exclusions = ExclusionLog(("sample", "participant"))
    exclusions.add_reasons(reasons, participant=participants)
    amounts, participants = amounts[reasons.isna()], participants[reasons.isna()]

    clinical = ClinicalTable(clinical_rows, amounts.index, settings)
    covariates, is_missing = encode_covariates(model.covariates, clinical, len(amounts))
    _check_covariate_units(model, covariates)
    tables = [
        participants.reset_index().assign(
            outcome=panel.outcome,
            **panel.predict(amounts.to_numpy(), covariates),
            verdict=panel.verdict.value,
            simulated=model.simulated,
        )
        for panel in model.panels
    ]
    notes = [
        f"{name} is missing or has an unseen level in {count} samples, and is imputed by the "
        "training median."
        for name, count in is_missing.sum().items()
        if count
    ]
    notes += [
        f"The lipids did not predict {panel.outcome} significantly better than the baseline "
        "(verdict no_gain). Do not rely on its predictions."
        for panel in model.panels
        if panel.verdict != Verdict.GAIN
    ]
    return PredictionResult(
        {"scores": pd.concat(tables, ignore_index=True)},
        exclusions.to_frame(),
        notes + describe_model_origin(model),
        len(amounts),
    )


def align_species(
    amounts: pd.DataFrame, species: list[str], required_species: list[str]
) -> pd.DataFrame:
    """Return `amounts` with the columns `species`, matched regardless of case and whitespace."""

    def normalize_species_name(name: str) -> str:
        return "".join(name.casefold().split())

    spellings = {normalize_species_name(name): name for name in species}
    amounts = amounts.rename(
        columns=lambda name: (
            name if name in species else spellings.get(normalize_species_name(name), name)
        )
    )
    if len(duplicates := amounts.columns[amounts.columns.duplicated()]):
        raise InputError(
            f"lipids.table has {duplicates[0]} twice, in different case or spacing. Remove one."
        )
    measured = amounts.columns[amounts.notna().any() | (len(amounts) < _MIN_SAMPLES_FOR_ABSENCE)]
    if absent := [name for name in required_species if name not in measured]:
        raise InsufficientDataError(
            f"lipids.table lacks {len(absent)} of the {len(required_species)} species that the "
            f"saved panels need, such as {', '.join(absent[:5])}. Give their values, under the "
            "same names."
        )
    return amounts.reindex(columns=species)


def _find_exclusion_reasons(
    model: LipidModel, amounts: pd.DataFrame, required_species: list[str]
) -> pd.Series:
    """Return why each sample of `amounts` cannot be scored, or a missing value if it can."""
    ratios = (amounts / model.species_medians).median(axis="columns")
    if (ratio := ratios.median()) > _MAX_SCALE_RATIO or ratio < 1 / _MAX_SCALE_RATIO:
        raise InputError(
            f"The values in lipids.table have a median ratio of {ratio:.3g} to the training "
            f"medians (limits 1/{_MAX_SCALE_RATIO} and {_MAX_SCALE_RATIO}). Use the same units."
        )
    medians = pd.Series(model.species_medians, model.species)[required_species]
    is_rescaled = (ratios > _MAX_SCALE_RATIO) | (ratios < 1 / _MAX_SCALE_RATIO)
    mismatch = _check_units(amounts.loc[~is_rescaled, required_species], medians)
    is_rescaled.loc[~is_rescaled] = mismatch.impossible.any(axis=1)
    reasons = pd.Series(None, amounts.index, "str").mask(
        is_rescaled, "Units differ from the training data"
    )
    is_sparse = amounts[required_species].isna().mean(axis="columns") > _MAX_UNDETECTED_FRACTION
    reasons = reasons.mask(
        is_sparse, f"Over {_MAX_UNDETECTED_FRACTION:.0%} of the required species undetected"
    )
    if reasons.notna().all():
        raise InputError(
            f"Every sample in lipids.table is excluded. First reason: {reasons.iloc[0]}. Check the "
            "concentrations."
        )
    return reasons


def _check_units(values: pd.DataFrame, medians: pd.Series) -> UnitMismatch:
    """Raise InputError if a column of `values` is in other units than its training median."""
    center = medians.to_numpy()
    reference = ReferenceRange(center / 2, center, 2 * center, np.zeros(len(center), bool))
    mismatch = find_unit_mismatch(values.to_numpy(), reference, len(values))
    if len(names := values.columns[mismatch.features]):
        ellipsis = " ..." if len(names) > 5 else ""
        raise InputError(
            f"In lipids.table or lipids.samples, {', '.join(names[:5])}{ellipsis} "
            f"do not match the training distribution: the median of {names[0]} is "
            f"{values[names[0]].median():.3g}, against {medians[names[0]]:.3g} in training. "
            "Convert them to the same units."
        )
    return mismatch


def _check_covariate_units(model: LipidModel, covariates: FloatArray) -> None:
    names = [name for covariate in model.covariates for name in covariate.columns]
    for panel in model.panels:
        medians = pd.Series(panel.preprocessor.covariate_fill, names)
        first_column = panel.preprocessor.class_count + len(model.species)
        is_checked = np.isin(first_column + np.arange(len(names)), panel.columns) & (medians > 0)
        # Cohorts differ tenfold in disease duration, so its magnitude does not indicate its unit.
        is_checked &= np.array([get_canonical_name(name) != "duration" for name in names], bool)
        _check_units(
            pd.DataFrame(covariates, columns=names).loc[:, is_checked], medians[is_checked]
        )

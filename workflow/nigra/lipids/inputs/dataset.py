"""Selection of the samples, species, outcomes and covariates that enter the analysis."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.core.exclusions import ExclusionLog
from nigra.exceptions import InputError, InsufficientDataError
from nigra.lipids.inputs.clinical import ClinicalTable, encode_covariates, get_canonical_name
from nigra.lipids.inputs.preprocessing import OutcomeDataset
from nigra.tables.columns.unused import UnusedColumn, describe_unused_columns
from nigra.tables.columns.vocabulary import CONTROL, PATIENT
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings

logger = logging.getLogger(__name__)

MIN_PARTICIPANTS = 25
MAX_MISSING_FRACTION = 0.3
# The paper's columns. A cohort may lack some; a missing name in any other list is an error.
DEFAULT_COLUMNS = {
    "outcomes": ["updrs3", "updrs_total", "moca"],
    "covariates": "age onset_age duration sex height bmi marital_status education".split(),
}
_MISSING_REASON, _ON_ONLY_REASON = "Outcome missing", "Examined only ON medication"
_AGE_RELATED_COVARIATES = ["age", "onset_age", "duration"]


@dataclass(frozen=True)
class LipidDataset:
    """The included samples. Controls have no outcomes, and are only described.

    Attributes
    ----------
    samples, groups, is_control, sex : each sample's name, participant index, status and sex.
    dose : each sample's levodopa-equivalent daily dose in mg, or NaN. It is only described.
    species : concentrations of shape (n_samples, n_species); NaN below the detection limit.
    species_names, class_indices : each species' name, and its index in `class_names`.
    class_names : the sorted lipid classes.
    covariates, covariate_names : the encoded covariates (n_samples, n_columns), and their names.
    outcomes, outcome_names : the outcomes (n_samples, n_outcomes), and their names.
    """

    samples: np.ndarray
    groups: IntArray
    is_control: BoolArray
    sex: np.ndarray
    dose: FloatArray
    species: FloatArray
    species_names: np.ndarray
    class_indices: IntArray
    class_names: np.ndarray
    covariates: FloatArray
    covariate_names: np.ndarray
    outcomes: FloatArray
    outcome_names: np.ndarray

    def select_outcome(self, outcome: str) -> OutcomeDataset:
        """Return the samples that have a value of `outcome`."""
        values = self.get_outcome_values(outcome).to_numpy()
        dataset = OutcomeDataset(
            self.species, self.covariates, values, self.groups, self.class_indices
        )
        return dataset.select_samples(np.isfinite(values))

    def get_outcome_values(self, outcome: str) -> pd.Series:
        """Return the values of `outcome`, indexed by sample and named `observed`."""
        values = self.outcomes[:, self.outcome_names.tolist().index(outcome)]
        return pd.Series(values, pd.Index(self.samples, name="sample"), name="observed")

    def describe_variables(self) -> pd.DataFrame:
        """Return the kind, name and lipid_class of each variable of a `LipidPreprocessor`."""
        blocks = [
            ("class", self.class_names, self.class_names),
            ("species", self.species_names, self.class_names[self.class_indices]),
            ("covariate", self.covariate_names, None),
        ]
        tables = [
            pd.DataFrame({"kind": kind, "name": names, "lipid_class": classes}, dtype="str")
            for kind, names, classes in blocks
        ]
        return pd.concat(tables, ignore_index=True)

    def find_age_variables(self) -> IntArray:
        """Return the indices of the variables that are age, age at onset or disease duration."""
        table = self.describe_variables()
        is_age_related = table["name"].map(get_canonical_name).isin(_AGE_RELATED_COVARIATES)
        return np.flatnonzero((table["kind"] == "covariate") & is_age_related)

    def save(self, path: str) -> None:
        """Write the dataset to the npz file `path`."""
        np.savez(path, **asdict(self))

    @classmethod
    def load(cls, path: str) -> LipidDataset:
        """Return the dataset that `save` wrote to `path`."""
        with np.load(path) as arrays:
            return cls(**arrays)


def pivot_lipids(lipids: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """Return the feature table `lipids` as samples by species, and each sample's participant."""
    participants = lipids.drop_duplicates("sample").set_index("sample")["participant"].sort_index()
    return lipids.pivot(index="sample", columns="species", values="value"), participants


def prepare_dataset(
    lipids: pd.DataFrame,
    clinical_rows: pd.DataFrame,
    import_summary: Mapping[str, Any],
    requested_columns: Mapping[str, Sequence[str]],
    settings: TableSettings,
) -> tuple[LipidDataset, dict[str, Any], pd.DataFrame]:
    """As `build_dataset`, with the origin and the unused columns added to the summary.

    `import_summary` is the content of features/lipids.json.
    """
    dataset, summary, exclusions = build_dataset(lipids, clinical_rows, requested_columns, settings)
    unused_columns = select_unused_columns(import_summary, summary["used_columns"], settings)
    summary |= {"simulated": import_summary["simulated"], "unused_columns": unused_columns}
    notes = summary["notes"] + describe_unused_columns(unused_columns)
    logger.info(" ".join([f"outcomes: {', '.join(dataset.outcome_names)}.", *notes]))
    return dataset, summary, exclusions


def build_dataset(
    lipids: pd.DataFrame,
    clinical_rows: pd.DataFrame,
    requested_columns: Mapping[str, Sequence[str]],
    settings: TableSettings = DEFAULT_SETTINGS,
) -> tuple[LipidDataset, dict[str, Any], pd.DataFrame]:
    """Apply the exclusion criteria for samples and species, and encode the covariates.

    Parameters
    ----------
    lipids, clinical_rows : the feature tables lipids and lipid_samples.
    requested_columns : the settings `outcomes` and `covariates`.
    settings : the declarations of valid extreme values.

    Returns
    -------
    The dataset; a summary without identifiers; and the sample, participant, outcome and reason of
    each exclusion. Raises InsufficientDataError if too few participants or species remain.
    """
    amounts, participants = pivot_lipids(lipids)
    clinical = ClinicalTable(clinical_rows, amounts.index, settings)
    names, notes = _resolve_columns(clinical, requested_columns)
    diagnoses = clinical.get_groups()
    is_control, is_patient = diagnoses == CONTROL, diagnoses == PATIENT
    undetected_fractions = amounts.isna().mean(axis="columns")
    is_failed = undetected_fractions > 0.5 + undetected_fractions.median() / 2
    outcomes = pd.DataFrame(
        {name: clinical.get_numeric_column(name).where(is_patient) for name in names["outcomes"]}
    ).mask(is_failed, axis="index")
    reasons = np.select(
        [is_control, diagnoses.isna(), ~is_patient, is_failed],
        [
            "Control",
            "Diagnostic group unknown",
            "Neither patient nor control",
            "Most species undetected",
        ],
        _MISSING_REASON,
    )
    exclusion_log = ExclusionLog(("sample", "participant", "outcome"))
    for name, values in outcomes.items():
        _check_participant_count(name, values, participants)
        has_on_exam = clinical.get_text_column(f"{get_canonical_name(name)}_on").notna()
        outcome_reasons = pd.Series(reasons, amounts.index)
        outcome_reasons[outcome_reasons.eq(_MISSING_REASON) & has_on_exam] = _ON_ONLY_REASON
        exclusion_log.add_reasons(
            outcome_reasons[values.isna()], participant=participants, outcome=name
        )
    has_outcome = outcomes.notna().any(axis="columns")
    amounts, dropped_species = _drop_uninformative_species(amounts, has_outcome)
    class_indices, class_names = pd.factorize(
        lipids.groupby("species")["lipid_class"].first()[amounts.columns], sort=True
    )
    covariates = [clinical.build_covariate(name) for name in names["covariates"]]
    covariate_values, is_missing = encode_covariates(covariates, clinical, len(amounts))
    notes += [
        f"{name} is missing in {count} samples, and is imputed by the training median."
        for name, count in is_missing[has_outcome.to_numpy()].sum().items()
        if count
    ]
    is_included = (has_outcome | (is_control & ~is_failed)).to_numpy()
    dataset = LipidDataset(
        samples=np.array(amounts.index, str)[is_included],
        groups=pd.factorize(participants[is_included], sort=True)[0],
        is_control=is_control.to_numpy()[is_included],
        sex=np.array(clinical.get_text_column("sex").fillna(""), str)[is_included],
        dose=clinical.get_dose().to_numpy()[is_included],
        species=amounts.to_numpy()[is_included],
        species_names=np.array(amounts.columns, str),
        class_indices=class_indices,
        class_names=np.array(class_names, str),
        covariates=covariate_values[is_included],
        covariate_names=np.array([name for entry in covariates for name in entry.columns], str),
        outcomes=outcomes.to_numpy()[is_included],
        outcome_names=np.array(outcomes.columns, str),
    )
    exclusions = exclusion_log.to_frame()
    exclusion_counts = exclusions.groupby(["outcome", "reason"]).size().reset_index(name="count")
    summary = {
        "samples": int(has_outcome.sum()),
        "people": participants[has_outcome].nunique(),
        "controls": participants[is_control & ~is_failed].nunique(),
        "species": amounts.shape[1],
        "classes": len(class_names),
        "dropped_species": dropped_species,
        "below_detection": amounts[has_outcome].isna().mean(axis=None),
        "covariates": [asdict(covariate) for covariate in covariates],
        "left_out": exclusion_counts.to_dict("records"),
        "notes": notes,
        "used_columns": [clinical.find_column(name) for kind in names for name in names[kind]],
    }
    return dataset, summary, exclusions


def select_unused_columns(
    import_summary: Mapping[str, Any], used_columns: Sequence[str], settings: TableSettings
) -> list[UnusedColumn]:
    """Return the columns in `import_summary` that neither the import nor `used_columns` uses.

    A column also counts as used under the standard name that `settings` maps it to.
    """
    return import_summary["unused_columns"] + [
        row
        for row in import_summary["optional_columns"]
        if row["column"] not in used_columns
        and settings.get_mapped_name(row["column"]) not in used_columns
    ]


def _resolve_columns(
    clinical: ClinicalTable, requested_columns: Mapping[str, Sequence[str]]
) -> tuple[dict[str, list[str]], list[str]]:
    """Return the requested outcomes and covariates that `clinical` has, and notes on the others."""
    names, notes = {}, []
    for kind, default_names in DEFAULT_COLUMNS.items():
        requested = list(requested_columns[kind])
        names[kind] = [name for name in requested if clinical.find_column(name)]
        if requested != default_names or (kind == "outcomes" and not names[kind]):
            clinical.require_columns(requested, f"lipids.{kind}")
        if missing_names := [name for name in requested if name not in names[kind]]:
            notes.append(
                f"These default {kind} are absent, and are omitted: {', '.join(missing_names)}."
            )
    outcome_columns, covariate_columns = (set(map(clinical.find_column, names[k])) for k in names)
    if overlap := outcome_columns & covariate_columns:
        raise InputError(
            f"{overlap.pop()} is in both lipids.outcomes and lipids.covariates. Remove it from one."
        )
    return names, notes


def _check_participant_count(outcome: str, values: pd.Series, participants: pd.Series) -> None:
    count = participants[values.notna()].nunique()
    if count < MIN_PARTICIPANTS or values.nunique() < 2:
        raise InsufficientDataError(
            f"Too few participants for the outcome {outcome}: {count} patients have lipids and a "
            f"value, with {values.nunique()} distinct values. The minimum is {MIN_PARTICIPANTS} "
            "patients and 2 values. Add samples, or remove the outcome from lipids.outcomes."
        )


def _drop_uninformative_species(
    amounts: pd.DataFrame, has_outcome: pd.Series
) -> tuple[pd.DataFrame, list[str]]:
    """Return `amounts` without its constant or often undetected species, and their names."""
    is_sparse = amounts[has_outcome].isna().mean() > MAX_MISSING_FRACTION
    dropped_species = amounts.columns[is_sparse | (amounts[has_outcome].nunique() < 2)]
    if amounts.shape[1] - len(dropped_species) < 2:
        raise InsufficientDataError(
            "Fewer than 2 lipid species vary and are detected in at least "
            f"{1 - MAX_MISSING_FRACTION:.0%} of the samples. Check the concentrations; the "
            "workflow lists the imported species in qc/lipids/species.tsv."
        )
    return amounts.drop(columns=dropped_species), dropped_species.tolist()

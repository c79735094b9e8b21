"""Simulate a lipidomics export of the Spot study's size, with three planted classes."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import zscore

from nigra.simulate.cohort import draw_cohort
from nigra.simulate.download import draw_ppmi_tables
from nigra.simulate.files import write_csv, write_simulation_marker

# class: number of species. The counts are invented; they add up to the paper's 517.
_SPECIES_COUNTS = {
    "FC": 1, "CE": 21, "AC": 9, "MG": 14, "DG": 28, "TG": 37, "Cer": 12, "dhCer": 12, "SM": 12,
    "dhSM": 12, "GlcCer": 12, "GalCer": 12, "Sulf": 12, "LacCer": 12, "dhLacCer": 10, "GM3": 12,
    "dhGM3": 8, "GB3": 10, "dhGB3": 1, "PA": 22, "PC": 25, "PCe": 23, "PE": 25, "PEp": 23, "PS": 22,
    "PI": 22, "PG": 22, "BMP": 20, "APG": 10, "LPC": 10, "LPCe": 8, "LPE": 8, "LPEp": 6, "LPI": 6,
    "LPS": 4, "NAPE": 8, "NAPS": 6,
}  # fmt: skip
PLANTED_CLASSES = {"GlcCer": 1, "dhSM": -1, "PEp": -1}
_LONG_HEADER = "PATNO CLINICAL_EVENT TYPE TESTNAME TESTVALUE UNITS".split()
_CHAINS = [f"({carbons}:{bonds})" for carbons in range(14, 44, 2) for bonds in range(3)]


def draw_lipids(
    seed: int,
    explained_variance_fraction: float = 0.5,
    patient_count: int = 149,
    control_count: int = 100,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Draw lipid concentrations and clinical values. MoCA depends only on age and education.

    Parameters
    ----------
    seed : the seed of all draws.
    explained_variance_fraction : the fraction of the variance of motor severity that
        `PLANTED_CLASSES` explain. At 0, the lipids are independent of every clinical value.
    patient_count, control_count : the numbers of samples, one per participant.

    Returns
    -------
    The concentrations, of shape (n_samples, 517), and the clinical values, both indexed by sample.
    """
    rng, sample_count = np.random.default_rng([seed, 3]), patient_count + control_count
    is_patient = np.arange(sample_count) < patient_count
    levels = pd.DataFrame(
        0.4 * rng.normal(size=(sample_count, 1))
        + rng.normal(size=(sample_count, len(_SPECIES_COUNTS))),
        columns=list(_SPECIES_COUNTS),
    )
    levels.loc[~is_patient, list(PLANTED_CLASSES)] -= (
        2 * explained_variance_fraction * np.array(list(PLANTED_CLASSES.values()))
    )
    species = {
        (name if name == "FC" else name + _CHAINS[chain_index]): np.exp(
            rng.normal(1, 1) + 0.3 * levels[name] + rng.normal(0, 0.2, sample_count)
        )
        for name, species_count in _SPECIES_COUNTS.items()
        for chain_index in np.sort(rng.permutation(len(_CHAINS))[:species_count])
    }
    signal = zscore(
        levels.loc[is_patient, list(PLANTED_CLASSES)].to_numpy() @ list(PLANTED_CLASSES.values())
    )
    onset, duration = (
        rng.normal(59, 10, sample_count).round(),
        rng.gamma(2, 3.2, sample_count).round() + 1,
    )
    age, is_male = onset + duration, rng.random(sample_count) < 0.5
    education = rng.normal(16.5, 2.7, sample_count).round()
    residual = zscore(0.35 * zscore(duration[is_patient]) + rng.normal(size=patient_count))
    motor = np.full(sample_count, np.nan)
    motor[is_patient] = (
        (
            18
            + 9.3
            * (
                np.sqrt(explained_variance_fraction) * signal
                + np.sqrt(1 - explained_variance_fraction) * residual
            )
        )
        .clip(0)
        .round()
    )
    moca = 26.5 - 0.09 * (age - 66) + 0.25 * (education - 16.5) + rng.normal(0, 2, sample_count)
    clinical = {
        "Group": np.where(is_patient, "PD", "Control"),
        "UPDRS III": motor,
        "UPDRS total": (
            motor + (5 + 0.8 * duration + rng.normal(0, 4, sample_count)).clip(0)
        ).round(),
        "MoCA": moca.clip(0, 30).round(),
        "Age": age,
        "AAO": np.where(is_patient, onset, np.nan),
        "Duration": np.where(is_patient, duration, np.nan),
        "Gender": np.where(is_male, "M", "F"),
        "Height": rng.normal(np.where(is_male, 177, 163), 7).round(),
        "BMI": rng.normal(26, 4.3, sample_count).round(1),
        "Marital status": rng.choice(
            ["Married", "Single", "Widowed"], sample_count, p=[0.7, 0.2, 0.1]
        ),
        "Education": education,
    }
    samples = pd.Index([f"SIM{number:04}" for number in range(sample_count)], name="Sample ID")
    return pd.DataFrame(species).set_axis(samples), pd.DataFrame(clinical, samples)


def write_lipids(folder: Path, seed: int, share: float = 0.5, patients: int = 149) -> None:
    """Call `write_lipid_export`, under the released parameter names.

    `folder` is its `output_directory`, `share` its `explained_variance_fraction`, and `patients`
    its `patient_count`.
    """
    write_lipid_export(folder, seed, share, patients)


def write_lipid_export(
    output_directory: Path,
    seed: int,
    explained_variance_fraction: float = 0.5,
    patient_count: int = 149,
) -> None:
    """Write a core facility's export: lipids.csv and the clinical table samples.csv.

    lipids.csv has species in rows, with QC samples, a class total and an internal standard.

    Parameters
    ----------
    output_directory : the directory of the export, which is created.
    seed : the seed of all draws.
    explained_variance_fraction : as in `draw_lipids`.
    patient_count : the number of patients; there are also 100 controls.
    """
    species, clinical = draw_lipids(seed, explained_variance_fraction, patient_count)
    cells = _format_export(species)
    cells.loc["QC_1"] = cells.loc["QC_2"] = cells.iloc[0]
    write_simulation_marker(output_directory)
    cells.T.rename_axis("Species").to_csv(output_directory / "lipids.csv")
    clinical.to_csv(output_directory / "samples.csv")


def write_cohort_lipids(
    output_directory: Path, participant_count: int, seed: int, separation: float = 4.0
) -> None:
    """Write baseline lipids in PPMI's long layout, to lipids.csv in `output_directory`.

    `participant_count`, `seed` and `separation` must be those given to `write_ppmi_download`.
    Samples are assigned to patients by rank of motor severity, so the planted classes predict their
    scores.
    """
    cohort = draw_cohort(participant_count, separation, np.random.default_rng([seed, 0]))
    exams = draw_ppmi_tables(cohort, False, seed, 0)["updrs3"].query("EVENT_ID == 'BL'")
    motor = exams.groupby("PATNO")["NP3TOT"].first()
    arms = cohort.participants.groupby("arm")["participant"]
    patients = motor.reindex(arms.get_group("de_novo")[:149]).dropna().sort_values(kind="stable")
    controls = arms.get_group("control")[:100]
    species, clinical = draw_lipids(seed, patient_count=len(patients), control_count=len(controls))
    cells = _format_export(species).loc[clinical["UPDRS III"].sort_values(kind="stable").index]
    cells = cells.set_axis(pd.Index([*patients.index, *controls], name="PATNO")).sort_index()
    rows = cells.reset_index().melt("PATNO", var_name="TESTNAME", value_name="TESTVALUE")
    rows = rows.assign(CLINICAL_EVENT="BL", TYPE="Plasma", UNITS="adjusted_area_ratio")
    write_simulation_marker(output_directory)
    write_csv(rows, _LONG_HEADER, output_directory / "lipids.csv", "ascii")


def _format_export(species: pd.DataFrame) -> pd.DataFrame:
    cells = species.map("{:.4g}".format)
    censored_species = species.columns[::20]
    cells[censored_species] = cells[censored_species].mask(
        species[censored_species] < species[censored_species].quantile(0.05), "<LOD"
    )
    total = species.filter(regex=r"^PC\(").sum(axis="columns").map("{:.3f}".format)
    return cells.assign(**{"Total PC": total, "PC(15:0/18:1)(d7)": "10"})

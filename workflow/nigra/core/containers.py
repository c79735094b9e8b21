"""The in-memory datasets that `nigra.datasets` returns and the estimators accept."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True, repr=False)
class CohortData:
    """The feature tables of one or more cohorts, with the columns of docs/outputs.md.

    A table that the source does not have is empty.

    Attributes
    ----------
    participants : one row for each participant.
    items : one row for each participant, visit and instrument item.
    scores : one row for each participant and visit.
    assays, genetics, dat, freesurfer : laboratory, genetic, DaT-SPECT and MRI measurements.
    import_log : the tables of qc/import/ by name: files used, excluded rows and participants.
    is_simulated : whether the source is marked as simulated.
    staging_inputs : PPMI's diagnoses, deaths and other variables that only staging reads.
    stages : one row for each visit, with its NSD-ISS stage.
    milestones : one row for each participant and assessed milestone.
    """

    participants: pd.DataFrame
    items: pd.DataFrame
    scores: pd.DataFrame
    assays: pd.DataFrame
    genetics: pd.DataFrame
    dat: pd.DataFrame
    freesurfer: pd.DataFrame
    import_log: dict[str, pd.DataFrame]
    is_simulated: bool
    staging_inputs: pd.DataFrame = field(default_factory=pd.DataFrame)
    stages: pd.DataFrame = field(default_factory=pd.DataFrame)
    milestones: pd.DataFrame = field(default_factory=pd.DataFrame)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The feature tables by name."""
        return {
            name: table for name, table in vars(self).items() if isinstance(table, pd.DataFrame)
        }

    def __repr__(self) -> str:
        """Return row counts only, so that a log or a notebook shows no participant."""
        counts = ", ".join(f"{name}: {len(table)} rows" for name, table in self.tables.items())
        return f"CohortData({counts}, is_simulated: {self.is_simulated})"


@dataclass(frozen=True, repr=False)
class LipidData:
    """An imported lipidomics export.

    Attributes
    ----------
    lipids : features/lipids.parquet, one row for each sample and species.
    samples : features/lipid_samples.parquet, one row for each sample and clinical field.
    import_log : the tables of qc/lipids/ that give the status of each species and sample.
    summary : counts of the import, without identifiers.
    is_simulated : whether the source is marked as simulated.
    """

    lipids: pd.DataFrame
    samples: pd.DataFrame
    import_log: dict[str, pd.DataFrame]
    summary: dict[str, Any]
    is_simulated: bool

    def __repr__(self) -> str:
        """Return counts only, so that a log or a notebook shows no participant."""
        sample_count, species_count = self.lipids[["sample", "species"]].nunique()
        return (
            f"LipidData({sample_count} samples, {species_count} species, "
            f"is_simulated: {self.is_simulated})"
        )


@dataclass(frozen=True, repr=False)
class DatScanData:
    """DaT-SPECT scans that passed quality control, aligned to MNI space and normalized.

    Attributes
    ----------
    volumes : float16 arrays of shape (91, 109, 91), in the order of the input.
    binding_ratios : one row for each of `volumes`, indexed by the scan's position in the input.
    exclusions : the position (`scan`) and `reason` of each scan that failed quality control.
    is_simulated : whether the files are marked as simulated.
    """

    volumes: list[np.ndarray]
    binding_ratios: pd.DataFrame
    exclusions: pd.DataFrame
    is_simulated: bool

    def __repr__(self) -> str:
        """Return counts only."""
        return f"DatScanData({len(self.volumes)} scans, {len(self.exclusions)} excluded)"

"""The result tables that the cross-analysis reads. docs/outputs.md lists their columns."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass
class FusionResults:
    """The contents of fusion's axes.parquet, confidence.parquet and views.parquet."""

    axes: pd.DataFrame
    confidence: pd.DataFrame
    views: pd.DataFrame


@dataclass
class ProgressionResults:
    """The contents of subtypes.parquet and pace.parquet (`rates`), fitted on `cohort`.

    `replication_subtypes` is pdbp_subtypes.parquet, or None without a replication. `predictions`
    is predictions.parquet, the out-of-fold subtype probabilities.
    """

    cohort: str
    subtypes: pd.DataFrame
    rates: pd.DataFrame
    replication_subtypes: pd.DataFrame | None = None
    predictions: pd.DataFrame | None = None


@dataclass
class DatScanResults:
    """The contents of latents.parquet and training.json.

    `scans` has a row for each row of `latents`, with `participant` (as in BIDS), `clinical_id` (the
    matching cohort identifier, or missing), `session`, `visit`, `date` and `fold`.
    """

    latents: pd.DataFrame
    training: Mapping[str, Any]
    scans: pd.DataFrame


@dataclass
class LipidResults:
    """The contents of lipids/predictions.parquet and features/lipid_samples.parquet (`clinical`).

    `has_participant_column` is False if the sample names served as participant identifiers.
    """

    predictions: pd.DataFrame
    clinical: pd.DataFrame
    has_participant_column: bool


@dataclass
class MorphometryResults:
    """The contents of the feature tables thickness, volumes and t1_scans (`scans`)."""

    thickness: pd.DataFrame
    volumes: pd.DataFrame
    scans: pd.DataFrame


@dataclass
class PrognosisResults:
    """The table of an `OutcomeDataset`, and the contents of prognosis/added_value.json."""

    outcomes: pd.DataFrame
    summary: Mapping[str, Any]


@dataclass
class AnalysisResults:
    """The results of each analysis, or None if it did not run."""

    fusion: FusionResults | None = None
    progression: ProgressionResults | None = None
    datscan: DatScanResults | None = None
    lipids: LipidResults | None = None
    morphometry: MorphometryResults | None = None
    prognosis: PrognosisResults | None = None

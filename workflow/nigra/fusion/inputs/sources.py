"""The tables from which the views are built, for fitting and for inference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd

from nigra.core.data_origin import CLINICAL_SETTINGS, check_single_origin
from nigra.fusion.inputs.feature_tables import read_feature_tables
from nigra.tables.reader import read_table
from nigra.tables.settings import TableSettings
from nigra.tables.store import read_json
from nigra.tables.table import Table


@dataclass(frozen=True)
class MorphometryTables:
    """The results of morphometry.

    Attributes
    ----------
    scans, thickness, volumes : the feature tables t1_scans, thickness and volumes.
    methods : how cortical_thickness and subcortical_volume were measured.
    is_simulated : whether the images are marked as simulated.
    max_gap_days : images.max_gap_days. A scan this long after baseline still counts as baseline.
    """

    scans: pd.DataFrame
    thickness: pd.DataFrame
    volumes: pd.DataFrame
    methods: Mapping[str, str]
    is_simulated: bool = False
    max_gap_days: int = 0

    @classmethod
    def load(
        cls, scans: Path | str, thickness: Path | str, volumes: Path | str, summary: Path | str
    ) -> Self:
        """Read the parquet files `scans`, `thickness` and `volumes`, and the JSON `summary`."""
        content = read_json(summary)
        return cls(
            pd.read_parquet(scans),
            pd.read_parquet(thickness),
            pd.read_parquet(volumes),
            content["methods"],
            content["simulated"],
            content.get("max_gap_days", 0),
        )


@dataclass(frozen=True)
class ViewSources:
    """Everything from which views can be built. Each part is optional.

    Attributes
    ----------
    features : the cohort's feature tables by name: participants; for PPMI also scores, assays,
        dat and freesurfer; for data.scores also scores and items.
    custom_views : the tables of fusion.views by name.
    morphometry : the source of the MRI views, if T1 scans were processed.
    is_cohort_simulated : the origin of `features`, or None if there are none.
    """

    features: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    custom_views: Mapping[str, Table] = field(default_factory=dict)
    morphometry: MorphometryTables | None = None
    is_cohort_simulated: bool | None = None

    @classmethod
    def load(
        cls,
        feature_paths: Mapping[str, str | None],
        cohorts: list[str],
        view_paths: Mapping[str, str],
        settings: TableSettings,
        *,
        morphometry_paths: Sequence[str],
        import_summary_path: str | None,
    ) -> Self:
        """Read the sources from files.

        Parameters
        ----------
        feature_paths, cohorts : the feature tables by name, and the cohorts to read from them.
        view_paths, settings : the custom views by name, and how to read them.
        morphometry_paths : the arguments of `MorphometryTables.load`, or none without T1 scans.
        import_summary_path : features/import.json, or None without feature tables.
        """
        return cls(
            read_feature_tables(feature_paths, cohorts),
            {name: read_table(path, settings=settings) for name, path in view_paths.items()},
            MorphometryTables.load(*morphometry_paths) if morphometry_paths else None,
            read_json(import_summary_path)["simulated"] if import_summary_path else None,
        )

    def is_simulated(self) -> bool:
        """Whether the sources are simulated. Raises InputError if only some are."""
        origins = {}
        if self.is_cohort_simulated is not None:
            origins[CLINICAL_SETTINGS] = self.is_cohort_simulated
        if self.morphometry is not None:
            origins["data.images"] = self.morphometry.is_simulated
        return check_single_origin(origins)

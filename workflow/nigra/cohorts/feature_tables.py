"""Import all the cohorts of a run as one set of feature tables."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from nigra.cohorts.custom import SCORES_SETTING, import_custom_cohort
from nigra.cohorts.import_log import ImportLog, format_import_summary
from nigra.cohorts.registry import COHORTS, FeatureTables, ImportOptions
from nigra.exceptions import InputError
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.visits.sources import VisitSource

logger = logging.getLogger(__name__)


class CohortImport(NamedTuple):
    """The feature tables by name, with the rows of all cohorts, and the log of their import."""

    features: FeatureTables
    import_log: ImportLog


def import_cohorts(
    download_paths: Mapping[str, Path | str],
    participants_path: Path | str | None = None,
    scores_path: VisitSource | None = None,
    *,
    scores_setting: str = SCORES_SETTING,
    selection: str = "de_novo",
    table_settings: TableSettings = DEFAULT_SETTINGS,
    thread_count: int = 1,
) -> CohortImport:
    """Import the downloads and the custom cohort, and concatenate their feature tables.

    Parameters
    ----------
    download_paths : the directory or zip file of each download, by its name in `COHORTS`.
    participants_path, scores_path : the custom cohort's data.participants and data.scores. The
        latter may be a DataFrame.
    scores_setting : the setting that names `scores_path`, which may be progression.visits.
    selection : the config key `cohort`, which selects PPMI's participants.
    table_settings : the settings with which the user's tables are read.
    thread_count : the number of threads that a reader may use.

    Returns
    -------
    The tables that `list_feature_tables` names for these inputs, and the import log.
    """
    if unregistered := sorted(download_paths.keys() - COHORTS.keys()):
        raise ValueError(f"download_paths has {unregistered}; the cohorts are {list(COHORTS)}.")
    if not (download_paths or participants_path or scores_path is not None):
        raise ValueError("One of download_paths, participants_path and scores_path is required.")
    import_log = ImportLog(table_settings=table_settings)
    options = ImportOptions(selection, list(download_paths), thread_count)
    features_by_key = {
        spec.config_key: spec.load(Path(download_paths[name]), options, import_log)
        for name, spec in COHORTS.items()
        if name in download_paths
    }
    if participants_path or scores_path is not None:
        config_key = "data.participants" if participants_path else scores_setting
        features_by_key[config_key] = import_custom_cohort(
            participants_path, scores_path, import_log, scores_setting
        )
    _check_distinct_identifiers(features_by_key)
    cohorts = features_by_key.values()
    features = {
        name: _concatenate_tables([tables[name] for tables in cohorts if name in tables])
        for name in dict.fromkeys(name for tables in cohorts for name in tables)
    }
    if logger.isEnabledFor(logging.INFO):
        summary = format_import_summary(import_log.build_summary())
        logger.info("%d participants. %s", len(features["participants"]), summary)
    return CohortImport(features, import_log)


def _check_distinct_identifiers(features_by_key: Mapping[str, FeatureTables]) -> None:
    key_by_participant: dict[str, str] = {}
    for config_key, features in features_by_key.items():
        for participant_id in features["participants"]["participant"]:
            if (
                first_key := key_by_participant.setdefault(participant_id, config_key)
            ) != config_key:
                raise InputError(
                    f"{config_key} has the identifier {participant_id!r}, which is also a "
                    f"participant in {first_key}. Identifiers must be unique across cohorts: add a "
                    f"prefix to those in {config_key}."
                )


def _concatenate_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Preserve categorical columns, which keep ten million items small and quick to write."""
    if len(tables) == 1:
        return tables[0]
    for name in tables[0].select_dtypes("category"):
        labels = [pd.Categorical(table[name]).categories for table in tables if name in table]
        dtype = pd.CategoricalDtype(pd.Index([], dtype="str").append(labels).unique())
        tables = [table.astype({name: dtype}) if name in table else table for table in tables]
    return pd.concat(tables, ignore_index=True)

"""Load cohorts and lipidomics exports in Python, without running the workflow.

The loaders validate their arguments as the workflow validates its configuration, and call the same
import code. Their tables equal those under results/features/, dtypes included. An invalid file or
setting raises `nigra.exceptions.InputError`, which names the corresponding config key.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, Unpack

import pandas as pd

from nigra.cohorts.feature_tables import CohortImport, import_cohorts
from nigra.cohorts.lipids.loader import LipidImportSettings, import_lipids
from nigra.cohorts.lipids.ppmi_outcomes import PpmiTables
from nigra.cohorts.registry import COHORT_TABLES, COHORTS, list_feature_tables
from nigra.cohorts.staging.pipeline import derive_stages
from nigra.core.config_schema import TABLE_SETTINGS, convert_to_config_value
from nigra.core.containers import CohortData, DatScanData, LipidData
from nigra.exceptions import InputError
from nigra.planning.config import resolve_settings
from nigra.resources import ROOT
from nigra.simulate.download import write_ppmi_download
from nigra.tables.settings import CodeList, TableSettings
from nigra.tables.store import conform_to_schema, read_json

__all__ = [
    "CohortData",
    "DatScanData",
    "LipidData",
    "load_dat_scans",
    "load_features",
    "load_lipids",
    "load_pdbp",
    "load_ppmi",
    "load_visits",
    "simulate_cohort",
]

# The columns of the import log that hold integers; the others hold text.
_INTEGER_LOG_COLUMNS = ["row", "rows", "undetected"]
# The apostrophe that `write_tsv` puts before text that a spreadsheet would run as a formula.
_FORMULA_ESCAPE = r"^'(?=[=+\-@\t\r])"


class TableOptions(TypedDict, total=False):
    """The config keys under `data` that describe a user's tables; see docs/tables.md."""

    columns: Mapping[str, str | Sequence[str]]
    codes: Mapping[str, Mapping[Any, str | float | None]]
    missing_codes: CodeList
    valid_values: CodeList
    ignored_columns: Sequence[str]
    feature_columns: Sequence[str]


def load_ppmi(
    path: Path | str,
    *,
    cohort: Path | str = "de_novo",
    thread_count: int = 1,
    **table_options: Unpack[TableOptions],
) -> CohortData:
    """Load a PPMI download in the legacy, current or mixed layout.

    Parameters
    ----------
    path : the download's directory or zip file.
    cohort : "de_novo", "all", or the path of a table that lists the participants to load.
    thread_count : with 2 or more, the assay table is parsed on a second thread.
    **table_options : the keys of `TableOptions`. They apply to the table that `cohort` names.

    Returns
    -------
    The feature tables of the selected participants, and the import log.
    """
    if type(thread_count) is not int or thread_count < 1:
        raise ValueError(f"thread_count must be a positive integer, not {thread_count!r}.")
    data = {"ppmi": _convert_path(path, "path")}
    settings = _resolve_arguments(table_options, data=data, cohort=_convert_path(cohort, "cohort"))
    return _load_download("ppmi", settings, thread_count)


def load_pdbp(path: Path | str) -> CohortData:
    """Load the PDBP participants of a DMR export or an AMP-PD release.

    `path` is the download's directory or zip file. Returns the participants, items and scores;
    the other feature tables are empty. PDBP's formats are fixed, so no table option applies.
    """
    settings = _resolve_arguments({}, data={"pdbp": _convert_path(path, "path")})
    return _load_download("pdbp", settings)


def load_visits(
    source: Path | str | pd.DataFrame,
    *,
    participants: Path | str | None = None,
    dictionary: Path | str | None = None,
    **table_options: Unpack[TableOptions],
) -> CohortData:
    """Load a custom cohort's visits, as the workflow loads data.scores.

    Parameters
    ----------
    source : a wide or long table, as a file or a DataFrame; a REDCap export; a BIDS dataset; or a
        directory of tables.
    participants : a table of groups and demographics; None takes them from the visits.
    dictionary : a REDCap data dictionary or a BIDS JSON sidecar.
    **table_options : the keys of `TableOptions`, which apply to all of these tables.

    Returns
    -------
    The participants, scores and items of the cohort "own", and the import log.
    """
    is_frame = isinstance(source, pd.DataFrame)
    data = {
        "scores": None if is_frame else _convert_path(source, "source"),
        "participants": _convert_optional_path(participants, "participants"),
        "dictionary": _convert_optional_path(dictionary, "dictionary"),
    }
    settings = _resolve_arguments(table_options, data=data)
    data = settings["data"]
    table_settings = replace(_build_table_settings(settings), dictionary=data["dictionary"])
    return _build_cohort_data(
        import_cohorts(
            {},
            data["participants"],
            source if is_frame else data["scores"],
            table_settings=table_settings,
        )
    )


def load_lipids(
    table: Path | str,
    *,
    samples: Path | str | None = None,
    sample_column: str | None = None,
    participant_column: str | None = None,
    classes: Path | str | None = None,
    quantity: str | None = None,
    split_dihydro: bool = False,
    participants: Path | str | None = None,
    ppmi: CohortData | None = None,
    **table_options: Unpack[TableOptions],
) -> LipidData:
    """Load a lipidomics export and its clinical data.

    Parameters
    ----------
    table : an instrument's export, or a table of species by samples, either way round or long.
    samples : the clinical table, with one row per sample; None if `table` has those values.
    sample_column, participant_column : the headers of the identifiers; None detects them.
    classes : a table of species and class, which overrides the class in a species' name.
    quantity : the measure or worksheet of an instrument's export; None selects one.
    split_dihydro : whether species with a saturated sphingoid base form separate classes.
    participants : a participants table, as a further source of diagnostic groups.
    ppmi : the result of `load_ppmi`: the clinical data of a long `table`, instead of `samples`.
    **table_options : the keys of `TableOptions`, which apply to all of these tables.

    Returns
    -------
    The concentrations and clinical fields, the import log and its summary.
    """
    if ppmi is not None and samples is not None:
        raise ValueError("samples and ppmi are both set. Pass one source of clinical data.")
    ppmi_tables = None if ppmi is None else _select_ppmi_tables(ppmi)
    lipids = {
        "table": _convert_path(table, "table"),
        "samples": _convert_optional_path(samples, "samples"),
        "classes": _convert_optional_path(classes, "classes"),
        "sample_column": sample_column,
        "participant_column": participant_column,
        "quantity": quantity,
        "split_dihydro": split_dihydro,
    }
    data = {"participants": _convert_optional_path(participants, "participants")}
    settings = _resolve_arguments(table_options, data=data, lipids=lipids)
    lipid_data = import_lipids(
        LipidImportSettings(**{name: settings["lipids"][name] for name in lipids}),
        ppmi_tables,
        settings["data"]["participants"],
        _build_table_settings(settings),
    )
    return replace(
        lipid_data,
        lipids=conform_to_schema("lipids", lipid_data.lipids),
        samples=conform_to_schema("lipid_samples", lipid_data.samples),
        import_log=_normalize_log(lipid_data.import_log),
    )


def load_dat_scans(paths: Iterable[Path | str], *, flip: Sequence[str] = ()) -> DatScanData:
    """Align, check and normalize reconstructed DaT-SPECT scans, as the workflow does.

    Parameters
    ----------
    paths : 3D NIfTI files, such as those that the workflow converts into results/bids.
    flip : the directions in which every scan is reversed: left_right, front_back or up_down.

    Returns
    -------
    The scans that passed quality control, with their binding ratios, and the excluded ones.
    """
    # The imaging libraries take seconds to import, and the other loaders do not need them.
    from nigra.imaging.dat.in_memory import preprocess_files

    if isinstance(paths, str | os.PathLike):
        raise TypeError("paths must be a list of files. Pass a single scan as a list of one.")
    flips = _resolve_arguments({}, {}, datscan={"flip": flip})["datscan"]["flip"]
    return preprocess_files([Path(_convert_path(path, "paths")) for path in paths], flips)


def load_features(results_directory: Path | str, *, cohort_name: str | None = None) -> CohortData:
    """Load the feature tables that the workflow's target `features` wrote.

    Parameters
    ----------
    results_directory : a run's results/ or results/demo/.
    cohort_name : a value of the `cohort` column, such as "ppmi", "pdbp" or "own", to load only
        that cohort's rows. None loads all cohorts.

    Returns
    -------
    The feature tables, and the log of the whole import (empty if qc/import/ is absent).
    """
    root = Path(_convert_path(results_directory, "results_directory")).expanduser()
    summary = read_json(_require_feature_file(root, "import.json"))
    participants = pd.read_parquet(_require_feature_file(root, "participants.parquet"))
    cohort_names = participants["cohort"].unique().tolist()
    if cohort_name is not None and cohort_name not in cohort_names:
        raise InputError(f"cohort_name is {cohort_name!r}, but {root} has only {cohort_names}.")
    # Files that remain from an earlier run with other inputs are not read.
    table_names = list_feature_tables(
        [name for name in cohort_names if name in COHORTS],
        has_custom_scores=any(file["table"] == "scores" for file in summary["used"]),
    )
    tables = {name: conform_to_schema(name, pd.DataFrame()) for name in COHORT_TABLES}
    # Earlier versions wrote no items for a custom cohort.
    if not (COHORTS.keys() & set(cohort_names) or "columns" in summary):
        table_names = [name for name in table_names if name != "items"]
    # Versions up to 0.5 wrote no staging tables, so there the stages are derived from the others.
    has_stages = "scores" in table_names and (root / "features/stages.parquet").is_file()
    for name in [*table_names, *(["stages", "milestones"] if has_stages else [])]:
        if name == "staging_inputs" and not (root / f"features/{name}.parquet").is_file():
            continue
        tables[name] = pd.read_parquet(
            _require_feature_file(root, f"{name}.parquet"),
            filters=None if cohort_name is None else [("cohort", "in", [cohort_name])],
        )
    import_log = {
        path.stem: pd.read_csv(path, sep="\t", dtype="str", keep_default_na=False).replace(
            _FORMULA_ESCAPE, "", regex=True
        )
        for path in sorted((root / "qc/import").glob("*.tsv"))
    }
    return CohortData(
        **(tables if has_stages else _add_stages(tables)),
        import_log=_normalize_log(import_log),
        is_simulated=summary["simulated"],
    )


def simulate_cohort(
    *, participant_count: int = 1000, seed: int = 1234, separation: float = 4.0
) -> tuple[CohortData, pd.DataFrame]:
    """Simulate a PPMI download and load its de novo cohort, as the workflow's demo does.

    Parameters
    ----------
    participant_count : the size of the study. About 52% are de novo patients and 24% controls;
        the others are not loaded.
    seed : the seed of all draws.
    separation : the distance between the three planted biotypes, in SDs; 0 plants none.

    Returns
    -------
    The cohort, and its ground truth (biotype, latent axes, progression subtype and rates), with
    the rows in the order of its `participants` table.
    """
    participant_count, seed, separation = convert_to_config_value(
        [participant_count, seed, separation]
    )
    simulation = {"people": participant_count, "separation": separation}
    settings = _resolve_arguments({}, data={}, simulation=simulation, seed=seed)
    with TemporaryDirectory() as directory:
        settings["data"]["ppmi"] = directory
        truth = write_ppmi_download(Path(directory), participant_count, "current", seed, separation)
        cohort = _load_download("ppmi", settings)
    files = cohort.import_log["files"]
    files["file"] = files["file"].str.removeprefix(directory + os.sep)
    return cohort, cohort.participants[["participant"]].merge(truth, how="left")


def _convert_path(path: object, parameter: str) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"{parameter} must be a str or a Path, not {type(path).__name__}.")
    if path == "":
        raise ValueError(f"{parameter} must not be an empty string.")
    return os.fspath(path)


def _convert_optional_path(path: object, parameter: str) -> str | None:
    return None if path is None else _convert_path(path, parameter)


def _resolve_arguments(
    table_options: Mapping[str, Any], data: Mapping[str, str | None], **config: Any
) -> dict[str, Any]:
    """Validate the arguments as a configuration, and return it with all defaults."""
    if unexpected := sorted(table_options.keys() - TABLE_SETTINGS):
        raise TypeError(
            f"Unexpected keyword argument {unexpected[0]!r}. The table options are "
            f"{', '.join(TABLE_SETTINGS)}."
        )
    config["data"] = {**data, **table_options}
    return resolve_settings(convert_to_config_value(config), ROOT)


def _build_table_settings(settings: Mapping[str, Any]) -> TableSettings:
    return TableSettings(**{name: settings["data"][name] for name in TABLE_SETTINGS})


def _load_download(name: str, settings: Mapping[str, Any], thread_count: int = 1) -> CohortData:
    imported = import_cohorts(
        {name: settings["data"][name]},
        selection=settings["cohort"],
        table_settings=_build_table_settings(settings),
        thread_count=thread_count,
    )
    return _build_cohort_data(imported)


def _build_cohort_data(imported: CohortImport) -> CohortData:
    features, import_log = imported
    tables = {
        table: conform_to_schema(table, features.get(table, pd.DataFrame()))
        for table in COHORT_TABLES
    }
    return CohortData(
        **_add_stages(tables),
        import_log=_normalize_log(import_log.build_tables()),
        is_simulated=import_log.is_simulated,
    )


def _add_stages(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    stages, milestones, _ = derive_stages(tables)
    return tables | {"stages": stages, "milestones": milestones}


def _normalize_log(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """Give the log's tables the same dtypes, whether they were just built or read from TSV."""
    normalized = {}
    for name, table in tables.items():
        text = table.astype("str").reset_index(drop=True)
        text = text.mask(text == "")
        integer_columns = text.columns.intersection(_INTEGER_LOG_COLUMNS)
        normalized[name] = text.astype(dict.fromkeys(integer_columns, "Int64"))
    return normalized


def _require_feature_file(results_directory: Path, file_name: str) -> Path:
    path = results_directory / "features" / file_name
    if not path.is_file():
        raise InputError(
            f"{path} does not exist. results_directory must be the results/ (or results/demo/) "
            "of a run of the target features, with a cohort under the config key data."
        )
    return path


def _select_ppmi_tables(ppmi: object) -> PpmiTables:
    if not isinstance(ppmi, CohortData):
        raise TypeError(f"ppmi must be the CohortData of load_ppmi, not {type(ppmi).__name__}.")
    participants, scores = (
        table[table["cohort"] == "ppmi"].reset_index(drop=True)
        for table in (ppmi.participants, ppmi.scores)
    )
    if participants.empty:
        raise ValueError("ppmi has no PPMI participant. Pass the result of load_ppmi.")
    return PpmiTables(participants, scores, ppmi.is_simulated)

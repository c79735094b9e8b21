"""Validation of the estimator's arguments, and their conversion to the stages' tables."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import SpatialImage
from numpy.typing import ArrayLike
from pandas.api.types import is_list_like

from nigra.core.categories import SEXES
from nigra.datscan.inputs.cross_fitting import assign_participant_fold
from nigra.datscan.inputs.visit_matching import MALE_INDICATORS
from nigra.datscan.inputs.volumes import Volume
from nigra.datscan.regression.feature_sets import NUCLEI
from nigra.datscan.vae.network import ARCHITECTURES
from nigra.exceptions import InputError
from nigra.tables.arguments import align_rows, convert_labels, convert_numbers, read_identifiers
from nigra.tables.columns.sentinels import check_values
from nigra.tables.columns.vocabulary import identify_group
from nigra.tables.settings import TableSettings

type VolumeInput = ArrayLike | SpatialImage | Path | str

# The grid and the intensity ceiling of the workflow's preprocessing.
VOLUME_SHAPE = (91, 109, 91)
VOLUME_AFFINE = np.array([[2.0, 0, 0, -90], [0, 2, 0, -126], [0, 0, 2, -72], [0, 0, 0, 1]])
_MAX_INTENSITY = 1000
# Most voxels around the striatum have nonspecific uptake, which is about 1 after normalization.
_MIN_MEDIAN_UPTAKE, _MAX_MEDIAN_UPTAKE = 0.2, 5
_PREPROCESSING_REMEDY = (
    "Pass scans that are aligned and normalized: give NIfTI files, including those under "
    "results/bids, to nigra.datasets.load_dat_scans first."
)
_COVARIATE_COLUMNS = ["age", "sex", "group"]
_RESERVED_OUTCOME_NAMES = {"participant", "session", "date", "fold", "age", "male", "group"}


def read_volumes(volumes: Iterable[VolumeInput]) -> list[Volume]:
    """Return `volumes` (arrays, NIfTI images or their paths) as float16 arrays.

    Raises InputError unless each has the grid and the intensity scale of a preprocessed scan.
    """
    if not is_list_like(volumes) or not (items := list(volumes)):
        raise InputError(
            f"volumes must be a non-empty list of scans, or an array of shape (n_scans, "
            f"{', '.join(map(str, VOLUME_SHAPE))}). Pass a single scan as a list of one."
        )
    return [_read_volume(item, f"volumes[{index}]") for index, item in enumerate(items)]


def build_scan_table(volumes: Sequence[Volume], groups: ArrayLike) -> pd.DataFrame:
    """Return the participant (from `groups`), fold and position (`session`) of each of `volumes`.

    Raises InputError if a volume is listed under two participants, which would leak across folds.
    """
    participants = read_identifiers(groups, "groups", len(volumes))
    digests = pd.Series([hashlib.sha256(volume.tobytes()).digest() for volume in volumes])
    is_shared = participants.groupby(digests).transform("nunique") > 1
    if is_shared.any():
        positions = np.flatnonzero(digests == digests[is_shared].iloc[0]).tolist()
        raise InputError(
            f"The volumes at positions {positions} are identical, but groups assigns them to "
            "different participants. Remove the copies."
        )
    return pd.DataFrame(
        {
            "participant": participants,
            "session": participants.index,
            "date": "",
            "fold": participants.map(assign_participant_fold),
        }
    )


def build_clinical_table(
    scans: pd.DataFrame,
    outcomes: pd.DataFrame,
    paper_outcomes: pd.DataFrame | None,
    covariates: pd.DataFrame | None,
    settings: TableSettings,
) -> pd.DataFrame:
    """Return `scans` with the columns that `add_scores` gives in the workflow.

    `outcomes`, `paper_outcomes` and `covariates` are as in `DatScanRegressor.fit`. `settings`
    declares valid extreme values.
    """
    values = _read_scores(outcomes, "outcomes", len(scans), settings)
    invalid_names = [
        name for name in values if name in _RESERVED_OUTCOME_NAMES or name.startswith("paper_")
    ]
    if invalid_names:
        raise InputError(
            f"outcomes has the reserved column names {invalid_names}. Pass only scores there, and "
            "age, sex and group as covariates."
        )
    paper_values = values.fillna(0)
    if paper_outcomes is not None:
        _require_columns(paper_outcomes, "paper_outcomes", list(values))
        paper_values = _read_scores(paper_outcomes, "paper_outcomes", len(scans), settings)
    demographics = _read_covariates(covariates, len(scans), settings)
    tables = [scans, demographics, values, paper_values[values.columns].add_prefix("paper_")]
    return pd.concat(tables, axis="columns")


def read_binding_ratios(binding_ratios: pd.DataFrame, scan_count: int) -> pd.DataFrame:
    """Return the six striatal columns of `binding_ratios`, which must have `scan_count` rows."""
    columns = [f"{nucleus}_{side}" for nucleus in NUCLEI for side in ("left", "right")]
    table = align_rows(binding_ratios, "binding_ratios", scan_count)
    _require_columns(table, "binding_ratios", columns)
    ratios = convert_numbers(table[columns], "binding_ratios")
    # A baseline with imputed rows would be weakened, and the gain over it overstated.
    if ratios.isna().any(axis=None):
        raise InputError(
            f"binding_ratios is missing values in {ratios.isna().any(axis='columns').sum()} rows. "
            "Give all six ratios for every scan."
        )
    return ratios


def _read_volume(source: VolumeInput, name: str) -> Volume:
    try:
        image = nib.load(source) if isinstance(source, str | Path) else source
        volume = np.asarray(image.dataobj if isinstance(image, SpatialImage) else image, np.float32)
    except (OSError, EOFError, ImageFileError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a numeric array or a NIfTI image ({error}).") from error
    if volume.shape != VOLUME_SHAPE:
        problem = f"has the shape {volume.shape}, not {VOLUME_SHAPE}"
    elif isinstance(image, SpatialImage) and not np.allclose(image.affine, VOLUME_AFFINE, 0, 1e-3):
        problem = f"has the affine {image.affine[:3].tolist()}, not {VOLUME_AFFINE[:3].tolist()}"
    elif not (volume.min() >= 0 and volume.max() <= _MAX_INTENSITY):
        problem = f"ranges from {volume.min():g} to {volume.max():g}, not in 0 to {_MAX_INTENSITY}"
    elif not np.ptp(crop := volume[ARCHITECTURES["striatum"].crop]):
        problem = "is constant around the striatum"
    elif not _MIN_MEDIAN_UPTAKE <= (median := np.median(crop)) <= _MAX_MEDIAN_UPTAKE:
        problem = (
            f"has a median of {median:.3g} around the striatum, where normalized uptake is from "
            f"{_MIN_MEDIAN_UPTAKE} to {_MAX_MEDIAN_UPTAKE}"
        )
    else:
        # A memory-mapped float16 volume is not copied.
        return np.asarray(image if isinstance(image, np.ndarray) else volume, np.float16, order="C")
    raise InputError(f"{name} {problem}. {_PREPROCESSING_REMEDY}")


def _read_scores(
    table: pd.DataFrame, name: str, scan_count: int, settings: TableSettings
) -> pd.DataFrame:
    values = convert_numbers(align_rows(table, name, scan_count), name)
    check_values(
        dict(values.items()),
        settings,
        lambda column, row: f"In {name}, {values.loc[row, column]:g} in row {row} of {column}",
        check_ranges=True,
    )
    return values


def _read_covariates(
    covariates: pd.DataFrame | None, scan_count: int, settings: TableSettings
) -> pd.DataFrame:
    table = pd.DataFrame(index=range(scan_count)) if covariates is None else covariates
    table = align_rows(table, "covariates", scan_count)
    if unused_columns := [name for name in table if name not in _COVARIATE_COLUMNS]:
        raise InputError(
            f"covariates has the columns {unused_columns}, but only {_COVARIATE_COLUMNS} are used. "
            "Rename or drop them."
        )
    table = table.reindex(columns=_COVARIATE_COLUMNS)
    sexes = convert_labels(
        table["sex"], "covariates['sex']", lambda label: SEXES.get(label.casefold()), "male, female"
    )
    return _read_scores(table[["age"]], "covariates", scan_count, settings).assign(
        male=sexes.map(MALE_INDICATORS).astype(float),
        group=convert_labels(table["group"], "covariates['group']", identify_group, "pd, control"),
    )


def _require_columns(table: pd.DataFrame, name: str, columns: list[str]) -> None:
    if missing_columns := [column for column in columns if column not in table]:
        raise InputError(f"{name} lacks the columns {missing_columns}.")

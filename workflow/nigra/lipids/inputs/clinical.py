"""Outcomes and covariates, from the clinical fields of the samples."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.core.categories import GROUP_PROBLEM_FIELD, SAMPLE_GROUP_FIELD, SEXES
from nigra.exceptions import InputError
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.tables.columns.sentinels import check_values
from nigra.tables.columns.vocabulary import (
    PATIENT,
    identify_column,
    identify_group,
    is_possible_group_column,
    rank_column,
)
from nigra.tables.parsing.text import normalize_name
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings

_MAX_LEVELS = 12


@dataclass(frozen=True)
class Covariate:
    """The clinical field `name`: numeric if `levels` is empty, and otherwise dummy-coded.

    The first of `levels` is the reference, and has no column.
    """

    name: str
    levels: list[str]

    @property
    def columns(self) -> list[str]:
        """The names of the encoded columns."""
        if not self.levels:
            return [self.name]
        return [f"{self.name}: {level}" for level in self.levels[1:]]

    def encode_values(self, clinical: ClinicalTable) -> FloatArray:
        """Return the field of `clinical` as (n_samples, n_columns). An unseen level is NaN."""
        if not self.levels:
            return clinical.get_numeric_column(self.name).to_numpy()[:, None]
        labels = clinical.get_text_column(self.name).to_numpy(object)[:, None]
        matches = labels == _normalize_levels(self.name, pd.Series(self.levels)).to_numpy(object)
        return np.where(matches.any(axis=1, keepdims=True), matches[:, 1:], np.nan)


def get_canonical_name(name: str) -> str:
    """Return the standard column name that the header `name` means, or else its normalized form."""
    return identify_column(name) or normalize_name(name)


def _normalize_levels(name: str, levels: pd.Series) -> pd.Series:
    return levels.replace(SEXES) if get_canonical_name(name) == "sex" else levels


class ClinicalTable:
    """Column access to `rows`, the long table of features/lipid_samples.parquet.

    Every returned column has the index `samples`. `settings` declares valid extreme values.
    """

    def __init__(
        self, rows: pd.DataFrame, samples: pd.Index, settings: TableSettings = DEFAULT_SETTINGS
    ) -> None:
        self._settings = settings
        self._samples = samples
        self._columns = {name: cells.set_index("sample") for name, cells in rows.groupby("name")}

    def find_column(self, name: str) -> str | None:
        """Return the column that matches `name` exactly, once normalized, or as a synonym."""
        columns = list(self._columns)
        if standard_name := identify_column(name):
            columns.sort(key=lambda column: rank_column(column, standard_name))
        matches = (
            column
            for normalize in (str, normalize_name, get_canonical_name)
            for column in columns
            if normalize(column) == normalize(name)
        )
        return next(matches, None)

    def require_columns(self, names: Sequence[str], setting: str) -> None:
        """Raise InputError, which cites `setting`, unless each of `names` matches a column."""
        if missing_names := [name for name in names if not self.find_column(name)]:
            columns = [
                column
                for column in self._columns
                if column not in (SAMPLE_GROUP_FIELD, GROUP_PROBLEM_FIELD)
            ]
            raise InputError(
                f"Setting {setting}: the samples have no values for {', '.join(missing_names)}. "
                f"Their columns are {', '.join(columns[:40]) or 'none'}. Choose among "
                "those, or give the clinical table as lipids.samples."
            )

    def get_text_column(self, name: str) -> pd.Series:
        """Return the column `name` as case-folded text."""
        return _normalize_levels(name, self._get_cells(name)["text"].str.casefold())

    def get_numeric_column(self, name: str) -> pd.Series:
        """Return the column `name` as numbers.

        Raises InputError for text, an undeclared missing-value code, or a score out of range.
        """
        cells = self._get_cells(name)
        if len(invalid := cells[cells["text"].notna() & cells["value"].isna()]):
            raise InputError(
                f"The clinical column {name} has {invalid['text'].iloc[0][:60]!r} for the sample "
                f"{invalid.index[0]}, which is not a number. Correct it, or empty the cell."
            )
        values = cells["value"]
        check_values(
            {self.find_column(name) or name: values},
            self._settings,
            lambda column, sample: (
                f"In the clinical column {column}, {values[sample]:g} for the sample {sample}"
            ),
            check_ranges=True,
        )
        return values

    def get_dose(self) -> pd.Series:
        """Return the column ledd, with NaN for text and negative codes, or if it is absent."""
        values = self._get_cells("ledd")["value"].astype(float)
        return values.where(values >= 0)

    def get_groups(self) -> pd.Series:
        """Return each sample's diagnostic group, as the import resolved it; NaN if unknown.

        Raises InputError if the import could not resolve the labels of an export.
        """
        if GROUP_PROBLEM_FIELD in self._columns:
            raise InputError(self._columns[GROUP_PROBLEM_FIELD]["text"].iloc[0])
        if SAMPLE_GROUP_FIELD in self._columns:
            return self.get_text_column(SAMPLE_GROUP_FIELD)
        # A feature table from an earlier release has only the user's columns.
        candidates = [
            name
            for name in self._columns
            if get_canonical_name(name) == "group" or is_possible_group_column(name, 2)
        ]
        for name in [*candidates, "participants_group"]:
            if (groups := self.get_text_column(name).map(identify_group, "ignore")).notna().any():
                return groups
        return pd.Series(PATIENT, self._samples)

    def build_covariate(self, name: str) -> Covariate:
        """Return the encoding of the column `name`: numeric if at least half of its cells are."""
        cells = self._get_cells(name)
        if 2 * cells["value"].count() >= cells["text"].count():
            return Covariate(name, [])
        counts = self.get_text_column(name).value_counts().sort_index()
        if len(counts) > _MAX_LEVELS:
            raise InputError(
                f"Setting lipids.covariates: {name} is categorical with {len(counts)} levels, "
                f"but the maximum is {_MAX_LEVELS}. Merge levels, or remove the covariate."
            )
        # Level names are saved in the model, and a rare one could identify a participant.
        counts = counts[counts >= MIN_GROUP_SIZE].sort_values(ascending=False, kind="stable")
        return Covariate(name, counts.index.tolist() or [""])

    def _get_cells(self, name: str) -> pd.DataFrame:
        empty = pd.DataFrame({"value": pd.Series(dtype=float), "text": pd.Series(dtype="str")})
        return self._columns.get(self.find_column(name) or "", empty).reindex(self._samples)


def encode_covariates(
    covariates: Sequence[Covariate], clinical: ClinicalTable, sample_count: int
) -> tuple[FloatArray, pd.DataFrame]:
    """Return the columns of all `covariates` for the `sample_count` samples of `clinical`.

    The second result has a boolean column for each covariate, which is true where it is missing.
    """
    blocks = {covariate.name: covariate.encode_values(clinical) for covariate in covariates}
    is_missing = {name: np.isnan(block).any(axis=1) for name, block in blocks.items()}
    values = np.hstack([np.empty((sample_count, 0)), *blocks.values()])
    return values, pd.DataFrame(is_missing, range(sample_count))

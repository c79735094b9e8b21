"""Validation of the estimator's DataFrames, and their conversion to the feature tables."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigra.core.categories import SAMPLE_GROUP_FIELD
from nigra.exceptions import InputError
from nigra.tables.arguments import align_rows, convert_labels, convert_numbers, read_identifiers
from nigra.tables.columns.concentrations import validate_concentrations
from nigra.tables.columns.vocabulary import PATIENT, identify_group
from nigra.tables.formats.cells import format_cell
from nigra.tables.parsing.lipid_names import classify_species
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.settings import TableSettings


def read_sample_names(lipids: pd.DataFrame) -> pd.Index:
    """Return the index of `lipids` as strings. Raises InputError unless they are unique."""
    if not isinstance(lipids, pd.DataFrame) or lipids.empty:
        raise InputError(
            "lipids must be a LipidData, or a non-empty DataFrame of samples by species."
        )
    names = pd.Index(read_identifiers(lipids.index, "The index of lipids", len(lipids)))
    if names.has_duplicates:
        raise InputError(
            f"The index of lipids has {names[names.duplicated()][0]} several times. Give each "
            "sample a unique name, and pass the participants as groups."
        )
    return names.rename("sample")


def build_lipid_table(
    lipids: pd.DataFrame, groups: ArrayLike | None, settings: TableSettings
) -> pd.DataFrame:
    """Return `lipids` (samples by species) in the long layout of features/lipids.parquet.

    `groups` gives each sample's participant; if None, it is the sample. `settings` declares valid
    extreme values. The table has no classes yet; see `add_lipid_classes`.
    """
    samples = read_sample_names(lipids)
    values = convert_numbers(align_rows(lipids, "lipids", lipids.index), "lipids").set_axis(samples)
    amounts = validate_concentrations(
        values,
        "lipids",
        settings,
        lambda species, sample: f"In lipids, {values.loc[sample, species]:g} for {sample}",
    )
    participants = samples if groups is None else _align_labels(groups, "groups", lipids.index)
    participants = read_identifiers(participants, "groups", len(samples))
    if groups is not None:
        # Spellings of one identifier must not fall on both sides of a split.
        participants = participants.groupby(participants.str.casefold()).transform("min")
    index = pd.MultiIndex.from_arrays([samples, participants], names=["sample", "participant"])
    table = amounts.set_axis(index).rename_axis(columns="species").stack().reset_index(name="value")
    return table.sort_values(["sample", "species"], ignore_index=True)


def add_lipid_classes(
    table: pd.DataFrame, classes: Mapping[str, str] | pd.Series | None
) -> pd.DataFrame:
    """Return the long `table` with the column lipid_class, from the species' `classes`.

    If `classes` is None, they are parsed from the species' names, as in the import.
    """
    if classes is None:
        species = classify_species(table.groupby("species")["value"].median(), {}, False)
        if len(reasons := species["reason"].dropna()):
            raise InputError(
                f"lipids has {len(reasons)} columns that are not species, such as "
                f"{reasons.index[0]} ({reasons.iloc[0]}). Drop them, or give every column's class "
                "in classes."
            )
        classes = species["lipid_class"]
    if not isinstance(classes, Mapping | pd.Series):
        raise InputError("classes must map each column of lipids to its lipid class.")
    labels = table["species"].map({str(name): label for name, label in classes.items()})
    if len(unclassified := table.loc[labels.isna(), "species"].unique()):
        raise InputError(
            f"classes lacks {len(unclassified)} columns of lipids, such as "
            f"{list(unclassified[:5])}. Give their classes, or drop them if they are not lipids."
        )
    return table.assign(lipid_class=labels.astype("str"))


def build_clinical_rows(
    lipids: pd.DataFrame,
    tables: Mapping[str, pd.DataFrame | None],
    diagnoses: ArrayLike | None = None,
) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """Return `tables` in the long layout of features/lipid_samples.parquet, and their columns.

    `tables` has the arguments `outcomes` and `covariates` by name; their rows are matched to the
    index of `lipids`. `diagnoses` has each sample's group; if None, all samples are patients.
    """
    samples = read_sample_names(lipids)
    labels = pd.Series(PATIENT, lipids.index)
    if diagnoses is not None:
        labels = _align_labels(diagnoses, "diagnoses", lipids.index)
    labels = convert_labels(labels, "diagnoses", identify_group, "pd, control")
    fields = {SAMPLE_GROUP_FIELD: labels}
    columns: dict[str, list[str]] = {argument: [] for argument in tables}
    for argument, table in tables.items():
        if table is not None:
            table = align_rows(table, argument, lipids.index)
            columns[argument] = table.columns.tolist()
            fields |= dict(table.items())
    rows = pd.concat([_convert_field(cells, name, samples) for name, cells in fields.items()])
    # A covariate without numeric values is dummy-coded, even if its categories are integers.
    categorical_names = [
        name
        for name in columns["covariates"]
        if isinstance(fields[name].dtype, pd.CategoricalDtype)
    ]
    rows["value"] = rows["value"].mask(rows["name"].isin(categorical_names))
    return rows.reset_index(drop=True), columns


def _align_labels(labels: ArrayLike, name: str, index: pd.Index) -> pd.Series:
    """Match a Series to `index` by label, and any other sequence by position."""
    if isinstance(labels, pd.Series):
        return align_rows(labels.to_frame(name), name, index)[name]
    values = np.asarray(labels, object)
    if values.shape != (len(index),):
        raise InputError(
            f"{name} has the shape {values.shape}, but lipids has {len(index)} samples."
        )
    return pd.Series(values, index)


def _convert_field(cells: pd.Series, name: str, samples: pd.Index) -> pd.DataFrame:
    """Return a row for each cell with a value. As in the import, NA and the like are missing."""
    cells = cells.astype(object).set_axis(samples)
    text = cells.map(format_cell, na_action="ignore").astype("str").str.strip()
    values = pd.to_numeric(cells, errors="coerce").astype(float)
    rows = pd.DataFrame({"name": name, "value": values.where(np.isfinite(values)), "text": text})
    has_value = values.notna() | ~text.fillna("").map(is_missing).astype(bool)
    # Every sample has the group field, without text if its group is unknown.
    return rows[has_value | (name == SAMPLE_GROUP_FIELD)].reset_index()

"""Collect the non-lipid fields of each sample, from the lipid table and the clinical table."""

import pandas as pd

from nigra.cohorts.lipids import sample_matching
from nigra.cohorts.lipids.layouts import (
    LONG_COLUMNS,
    SampleTable,
)
from nigra.core.categories import GROUP_PROBLEM_FIELD, SAMPLE_GROUP_FIELD
from nigra.tables.columns.metadata import classify_metadata
from nigra.tables.columns.unused import UnusedColumn, list_unused_columns
from nigra.tables.parsing.lipid_names import (
    matches_pattern,
)
from nigra.tables.parsing.numbers import is_missing
from nigra.tables.parsing.text import normalize_name


def build_field_table(
    sample_tables: list[tuple[SampleTable, pd.Series]],
    sample_names: pd.Series,
    species: list[str],
    groups: pd.Series,
    group_problem: str | None,
) -> pd.DataFrame:
    """Return the lipid_samples feature table: one row per sample and clinical field.

    Parameters
    ----------
    sample_tables : the lipid table and then the clinical table, if any, each paired with its row
        for each sample.
    sample_names, groups : each sample's name and diagnostic group.
    species : the fields of the lipid table that are lipids, and so are omitted.
    group_problem : the message with which the analysis must stop, if the groups are unresolved.
    """
    (lipid_table, lipid_rows), *clinical_tables = sample_tables
    # Every sample has this field, with no text if its group is unknown.
    parts = [pd.DataFrame({"sample": sample_names, "name": SAMPLE_GROUP_FIELD, "text": groups})]
    if group_problem:
        parts.append(parts[0].head(1).assign(name=GROUP_PROBLEM_FIELD, text=group_problem))
    excluded_fields = list(species)
    for clinical, rows in clinical_tables:
        parts.append(_melt_fields(clinical, rows, sample_names, []))
        # The clinical table's column takes precedence, however the lipid table spells it.
        excluded_fields += _find_shadowed_fields(lipid_table, clinical, species)
    parts.append(_melt_fields(lipid_table, lipid_rows, sample_names, excluded_fields))
    return pd.concat(parts).drop_duplicates(["sample", "name"])


def list_unused_fields(
    sample_tables: list[SampleTable],
    species: list[str],
    group_headers: list[str],
    participant_column: str | None,
) -> dict[str, list[UnusedColumn]]:
    """Return the columns that the import drops, and those that only the analysis may use.

    Parameters
    ----------
    sample_tables : the lipid table and then the clinical table, if any.
    species, group_headers : the fields that were read as lipids and as diagnostic groups.
    participant_column : the config key lipids.participant_column.

    Returns
    -------
    The two lists, under the summary keys `unused_columns` and `optional_columns`.
    """
    unused_columns, optional_columns = [], []
    for config_key, sample_table in zip(
        ["lipids.table", "lipids.samples"], sample_tables, strict=False
    ):
        if sample_table.table is None:
            continue
        used_fields = {
            *species,
            *group_headers,
            sample_matching.find_participant_field(sample_table, participant_column),
        }
        used_fields |= set(map(sample_table.find_field, ["visit", "date", "month"]))
        optional_columns += [
            UnusedColumn(
                table=config_key, column=field, reason="neither an outcome nor a covariate"
            )
            for field in sample_table.text
            if field not in used_fields
        ]
        read_columns = {
            *used_fields,
            *sample_table.text,
            *LONG_COLUMNS,
            sample_table.table.find_column("visit"),
        }
        unused_columns += list_unused_columns(sample_table.table, config_key, read_columns)
    return {"unused_columns": unused_columns, "optional_columns": optional_columns}


def _find_shadowed_fields(
    sample_table: SampleTable, clinical: SampleTable, species: list[str]
) -> list[str]:
    """Return the lipid table's fields that the clinical table has under another spelling."""
    return [
        field
        for field in sample_table.text.columns.difference([*species, *clinical.text], sort=False)
        if clinical.match_field([field])
        or ((name := sample_table.settings.identify_column(field)) and clinical.find_field(name))
    ]


def list_other_numeric_fields(
    sample_table: SampleTable,
    clinical: SampleTable,
    species: list[str],
    participant_column: str | None,
) -> list[str]:
    """List the numeric fields of `sample_table` that may be class totals or unrecognized lipids.

    These are neither `species`, metadata, the `participant_column` nor fields of `clinical`.
    """
    clinical_names = set(map(normalize_name, [*clinical.text, participant_column or ""]))
    return [
        name
        for name in sample_table.text.columns.difference(species, sort=False)
        if normalize_name(name) not in clinical_names
        and not matches_pattern("not_a_lipid", normalize_name(name))
        and not classify_metadata(name, sample_table.numbers[name], sample_table.settings)
        and 2 * sample_table.numbers[name].count() > sample_table.text[name].count()
    ]


def _melt_fields(
    sample_table: SampleTable, rows: pd.Series, names: pd.Series, excluded_fields: list[str]
) -> pd.DataFrame:
    parts = {
        column: part.drop(columns=excluded_fields)
        .loc[rows.astype(int)]
        .set_axis(names.rename("sample"))
        .rename_axis(columns="name")
        .stack()
        for column, part in {"value": sample_table.numbers, "text": sample_table.text}.items()
    }
    cells = pd.DataFrame(parts).reset_index().astype({"value": float, "text": "str", "name": "str"})
    # A value label may be "None".
    cells = cells[cells["value"].notna() | ~cells["text"].fillna("").map(is_missing).astype(bool)]
    # Later steps find a mapped column under its standard name too, and that takes precedence.
    mapped = {name: sample_table.find_field(name) for name in sample_table.settings.columns}
    copies = [
        cells[cells["name"] == field].assign(name=name)
        for name, field in mapped.items()
        if field and sample_table.settings.get_mapped_name(field)
    ]
    replaced = {copy["name"].iloc[0] for copy in copies if len(copy)}
    return pd.concat([*copies, cells[~cells["name"].isin(replaced)]])

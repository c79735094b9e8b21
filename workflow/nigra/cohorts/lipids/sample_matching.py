"""Name the lipid samples, and match each to its clinical record and participant."""

import pandas as pd

from nigra.cohorts.lipids.exports.raw_export import matches_export_pattern
from nigra.cohorts.lipids.layouts import EXPORT_LAYOUT, SampleTable
from nigra.cohorts.ppmi.visits import normalize_visit_code
from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import is_identifier_column
from nigra.tables.parsing.identifiers import match_identifier_case
from nigra.tables.parsing.text import normalize_name

# A field with at most this many distinct values is taken as a plate or site identifier.
_MAX_BATCH_COUNT = 12


def build_sample_names(sample_table: SampleTable) -> pd.Series:
    """Return a unique name for each record of `sample_table`.

    Where a participant's identifier repeats, the visit or a running number is appended.
    """
    ids, visits = sample_table.ids, _read_visit_codes(sample_table)
    if sample_table.layout != "long" and not ids.duplicated().any():
        return ids
    if visits is not None and not (names := ids + " " + visits).duplicated().any():
        return names.str.strip()
    if sample_table.layout == EXPORT_LAYOUT:
        numbers = (ids.groupby(ids).cumcount() + 1).astype("str")
        return ids.mask(ids.duplicated(keep=False), ids + " " + numbers)
    if _is_keyed_by_participant(sample_table) and sample_table.layout != "clinical":
        return ids + " " + (ids.groupby(ids).cumcount() + 1).astype("str")
    duplicates = ids[ids.duplicated()].unique()
    raise InputError(
        f"{sample_table.source} has several rows for {len(duplicates)} samples: "
        f"{', '.join(duplicates[:10])}. Give each sample a unique name, and set "
        "lipids.participant_column to the column of participant identifiers."
    )


def match_clinical_rows(lipids: SampleTable, clinical: SampleTable) -> pd.Series:
    """Return, for each record of `lipids`, the row label of its `clinical` record, or NaN."""
    lipid_keys, clinical_keys = (
        lipids.ids.map(_map_identifier_spellings(lipids.ids, clinical.ids)),
        clinical.ids,
    )
    if (lipid_visits := _read_visit_codes(lipids)) is not None and (
        clinical_visits := _read_visit_codes(clinical)
    ) is not None:
        lipid_keys, clinical_keys = (
            lipid_keys + " " + lipid_visits,
            clinical_keys + " " + clinical_visits,
        )
    elif lipid_keys.duplicated().any():
        raise InputError(
            f"{lipids.source} has several samples of "
            f"{lipid_keys[lipid_keys.duplicated()].iloc[0]}, and {clinical.source} cannot be "
            "matched to them. Add a column named visit to both tables."
        )
    if len(
        duplicates := clinical_keys[
            clinical_keys.duplicated() & clinical_keys.isin(lipid_keys)
        ].unique()
    ):
        raise InputError(
            f"{clinical.source} has several rows for {', '.join(duplicates[:10])}. Keep one for "
            "each sample, or name the column of samples in lipids.sample_column."
        )
    rows = lipid_keys.map(pd.Series(clinical_keys.index, clinical_keys).groupby(level=0).first())
    if rows.isna().all():
        raise InputError(
            f"None of the {len(lipid_keys)} samples in {lipids.source} is among the "
            f"{len(clinical_keys)} in {clinical.source}. The first has {lipid_keys[:3].tolist()}, "
            f"and the second {clinical_keys[:3].tolist()}. Use the same identifiers in both, or "
            "name the column in lipids.sample_column."
        )
    return rows


def assign_participants(
    sample_tables: list[tuple[SampleTable, pd.Series]], participant_column: str | None
) -> pd.Series:
    """Return each sample's participant; without a participant field, the sample's identifier.

    `sample_tables` pairs each table with its row for each sample. `participant_column` is the
    config key lipids.participant_column.
    """
    participant_ids = pd.Series(None, sample_tables[0][1].index, "str")
    participant_fields = [
        (table, rows, field)
        for table, rows in sample_tables
        if (field := find_participant_field(table, participant_column))
    ]
    if (
        participant_column
        and not participant_fields
        and normalize_name(participant_column)
        not in [normalize_name(str(table.ids.name)) for table, _ in sample_tables]
    ):
        raise InputError(
            f"Setting lipids.participant_column: neither table has a column {participant_column}. "
            "Set it to the column of participant identifiers."
        )
    for sample_table, rows, field in participant_fields:
        participant_ids = participant_ids.fillna(rows.map(sample_table.text[field]).astype("str"))
    if participant_fields and participant_ids.isna().any() and participant_ids.notna().any():
        sample_table, rows, field = participant_fields[0]
        row = int(rows[participant_ids.isna()].iloc[0])
        raise sample_table.build_cell_error(
            row, field, "is empty. Every sample needs a participant identifier"
        )
    if not participant_column and participant_ids.isna().all():
        _reject_undeclared_participant_fields(sample_tables)
    participant_ids = participant_ids.str.replace(r"^(\d+)\.0$", r"\1", regex=True).fillna(
        sample_tables[0][0].ids
    )
    # P01 and p01 are one participant: on different sides of a split they would cause leakage.
    return participant_ids.groupby(participant_ids.str.casefold()).transform("min")


def find_participant_field(sample_table: SampleTable, participant_column: str | None) -> str | None:
    """Return the participant field of `sample_table`: `participant_column`, if set."""
    return (
        sample_table.match_field([participant_column])
        if participant_column
        else sample_table.find_field("participant")
    )


def has_participant_field(sample_table: SampleTable) -> bool:
    """Return whether `sample_table` identifies the participant of each sample."""
    return _is_keyed_by_participant(sample_table) or bool(sample_table.find_field("participant"))


def _is_keyed_by_participant(sample_table: SampleTable) -> bool:
    return sample_table.settings.identify_column(str(sample_table.ids.name)) == "participant"


def _reject_undeclared_participant_fields(
    sample_tables: list[tuple[SampleTable, pd.Series]],
) -> None:
    """Raise if an identifier field repeats as participant identifiers would.

    One participant's samples on both sides of a train-test split are leakage, so the user must
    state what the field means.
    """
    if any(_is_keyed_by_participant(sample_table) for sample_table, _ in sample_tables):
        return
    for sample_table, rows in sample_tables:
        for field in filter(is_identifier_column, sample_table.text):
            is_export = sample_table.layout == EXPORT_LAYOUT
            if is_export and matches_export_pattern("technical_field", field):
                continue
            values = rows.map(sample_table.text[field]).dropna()
            if max(_MAX_BATCH_COUNT, len(values) / 10) < values.nunique() < len(values):
                raise InputError(
                    f"{sample_table.source}, column {field}: some samples share a value. If it "
                    "identifies participants, set lipids.participant_column to it. If every "
                    "sample is from a different participant, set lipids.participant_column to "
                    f"{sample_table.ids.name}."
                )


def _read_visit_codes(sample_table: SampleTable) -> pd.Series | None:
    column = sample_table.find_field("visit")
    return (
        None
        if column is None
        else sample_table.text[column].map(normalize_visit_code, "ignore").astype("str").fillna("")
    )


def _map_identifier_spellings(ids: pd.Series, reference_ids: pd.Series) -> dict[str, str]:
    distinct = pd.Series(ids.unique(), dtype="str")
    return dict(zip(distinct, match_identifier_case(distinct, reference_ids), strict=True))

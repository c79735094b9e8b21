"""Import a lipid export as feature tables, with the status of every sample and species."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from nigra.cohorts.lipids import sample_matching
from nigra.cohorts.lipids.clinical_fields import (
    build_field_table,
    list_other_numeric_fields,
    list_unused_fields,
)
from nigra.cohorts.lipids.exports.raw_export import ReadOptions
from nigra.cohorts.lipids.exports.reader import read_export
from nigra.cohorts.lipids.groups import read_sample_groups
from nigra.cohorts.lipids.layouts import (
    read_clinical_table,
)
from nigra.cohorts.lipids.measurements import (
    ANNOTATION_REASON,
    LipidMeasurements,
    read_measurements,
)
from nigra.cohorts.lipids.ppmi_outcomes import PpmiTables, build_ppmi_clinical_table
from nigra.core.containers import LipidData
from nigra.core.data_origin import SIMULATION_MARKER, check_single_origin
from nigra.exceptions import InputError
from nigra.tables.columns.unused import UnusedColumn, list_unused_columns
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.parsing.lipid_names import (
    CHAINLESS_SOURCE,
    UNRECOGNIZED_LIPID_REASON,
)
from nigra.tables.reader import read_table
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from nigra.tables.table import Table

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class LipidImportSettings:
    """The config keys under `lipids` that affect the import; config/config.yaml describes them."""

    table: Path | str
    samples: Path | str | None = None
    classes: Path | str | None = None
    sample_column: str | None = None
    participant_column: str | None = None
    split_dihydro: bool = False
    quantity: str | None = None


def import_lipids(
    settings: LipidImportSettings,
    ppmi: PpmiTables | None = None,
    participants_path: Path | str | None = None,
    table_settings: TableSettings = DEFAULT_SETTINGS,
) -> LipidData:
    """Import a lipid table and its clinical data.

    Parameters
    ----------
    settings : the files, and how to read them.
    ppmi : the clinical data for a table in PPMI's long layout, unless `settings.samples` is set.
    participants_path : the table in data.participants, a further source of diagnostic groups.
    table_settings : the settings with which the tables are read.

    Returns
    -------
    The feature tables, the status of each species and sample, and the summary.
    """
    origins = {"lipids.table": Path(settings.table).with_name(SIMULATION_MARKER).exists()}
    is_simulated = check_single_origin(origins | ({"data.ppmi": ppmi.is_simulated} if ppmi else {}))
    class_overrides, unused_class_columns = _read_class_overrides(settings.classes, table_settings)
    options = ReadOptions(
        settings.quantity, settings.sample_column, class_overrides, table_settings
    )
    export = read_export(settings.table, options)
    clinical = None
    if settings.samples:
        clinical = read_clinical_table(settings.samples, settings.sample_column, table_settings)
    clinical_ids = clinical.ids.tolist() if clinical else []
    measurements = read_measurements(settings.table, export, options, clinical_ids)
    lipid_table, species = measurements.table, measurements.species_fields
    if not clinical and ppmi and lipid_table.layout == "long":
        clinical = build_ppmi_clinical_table(ppmi)
    sample_names = sample_matching.build_sample_names(lipid_table)
    clinical_rows = sample_matching.match_clinical_rows(lipid_table, clinical) if clinical else None

    reasons = _find_excluded_samples(measurements, clinical_rows)
    is_included = reasons.isna()
    participant_column = settings.participant_column
    other_fields = []
    if clinical and not export:
        other_fields = list_other_numeric_fields(lipid_table, clinical, species, participant_column)
    candidates = [*species, *other_fields]
    concentrations, species_status = measurements.read_species(
        is_included, other_fields, settings.split_dihydro
    )
    undetected_counts = concentrations.isna().sum().reindex(species_status.index, fill_value=0)
    species_status.insert(3, "undetected", undetected_counts)
    sample_tables = [(lipid_table, sample_names.index.to_series()[is_included])]
    if clinical and clinical_rows is not None:
        sample_tables.append((clinical, clinical_rows[is_included]))
    participant_ids = sample_matching.assign_participants(sample_tables, participant_column)
    sample_status = pd.DataFrame(
        {"sample": sample_names, "participant": participant_ids, "reason": reasons}
    ).assign(replicates=measurements.replicate_counts.astype("Int64"))
    if clinical and clinical_rows is not None and clinical.layout == "clinical":
        absent_ids = clinical.ids.drop(clinical_rows.dropna().astype(int).unique())
        absent_samples = pd.DataFrame({"sample": absent_ids, "reason": "not in the lipid table"})
        sample_status = pd.concat([sample_status, absent_samples])

    tables = [table for table, _ in sample_tables]
    has_participant_field = bool(participant_column) or any(
        map(sample_matching.has_participant_field, tables)
    )
    participant_table = None
    if participants_path:
        participant_table = read_table(participants_path, settings=table_settings)
        if not (has_participant_field or _is_subset_of_table(participant_ids, participant_table)):
            participant_table = None
    group_problem = None
    try:
        groups, group_headers = read_sample_groups(
            sample_tables, participant_ids, participant_table
        )
    except InputError as error:
        if not export:
            raise
        # An export's classes may be anything, and only the analysis needs their meaning.
        groups, group_headers = pd.Series(None, participant_ids.index, "str"), []
        group_problem = str(error)
        logger.warning("The lipid analysis will stop until this is resolved: %s", error)

    used_species = species_status[species_status["reason"].isna()]
    is_unrecognized = species_status["reason"] == UNRECOGNIZED_LIPID_REASON
    summary: dict[str, Any] = {
        "layout": lipid_table.layout,
        "format": measurements.format_name,
        "quantity": measurements.quantity,
        "replicated_samples": int((measurements.replicate_counts[is_included] > 1).sum()),
        "summed_species": int((used_species["peaks"] > 1).sum()),
        "samples": int(is_included.sum()),
        "people": participant_ids.nunique(),
        "names_people": has_participant_field,
        "species": len(used_species),
        "classes": used_species["lipid_class"].value_counts().sort_index().to_dict(),
        "chainless": used_species.index[used_species["source"] == CHAINLESS_SOURCE].tolist(),
        "undetected": int(used_species["undetected"].sum()),
        "samples_left_out": sample_status["reason"].value_counts().to_dict(),
        "species_left_out": {
            reason: rows.index.tolist() for reason, rows in species_status.groupby("reason")
        },
        "clinical_columns": lipid_table.text.columns.difference(candidates).tolist(),
        "unknown": species_status.index[is_unrecognized].tolist(),
        **list_unused_fields(tables, candidates, group_headers, participant_column),
        "simulated": is_simulated,
    }
    summary["unused_columns"] += unused_class_columns + [
        UnusedColumn(table="lipids.table", column=column, reason=reason)
        for column, reason in measurements.unused_columns.items()
    ]
    sample_names = sample_names[is_included]
    lipid_data = LipidData(
        lipids=_melt_concentrations(
            concentrations, sample_names, participant_ids, used_species["lipid_class"]
        ),
        samples=build_field_table(sample_tables, sample_names, species, groups, group_problem),
        import_log={"species": species_status.reset_index(), "samples": sample_status},
        summary=summary,
        is_simulated=is_simulated,
    )
    logger.info(_format_summary(summary))
    return lipid_data


def _find_excluded_samples(
    measurements: LipidMeasurements, clinical_rows: pd.Series | None
) -> pd.Series:
    """Return each record's exclusion reason; NaN if it is included."""
    reasons, source = measurements.reasons, measurements.table.source
    if clinical_rows is not None:
        # The clinical table decides whether a name such as RT is a sample.
        reasons = reasons.mask(reasons == ANNOTATION_REASON)
        reasons = reasons.mask(reasons.isna() & clinical_rows.isna(), "not in the clinical table")
    if reasons.notna().all():
        raise InputError(f"{source} has no sample with lipid values, other than QCs and blanks.")
    return reasons


def _is_subset_of_table(participant_ids: pd.Series, table: Table) -> bool:
    """Whether `table` lists all `participant_ids`, as when samples are named by participant."""
    matches = match_identifiers(participant_ids, table.read_identifiers().dropna())
    return bool(participant_ids.map(matches).notna().all())


def _melt_concentrations(
    concentrations: pd.DataFrame,
    sample_names: pd.Series,
    participant_ids: pd.Series,
    lipid_classes: pd.Series,
) -> pd.DataFrame:
    """Return one row per sample and species, for the species that index `lipid_classes`."""
    index = pd.MultiIndex.from_arrays(
        [sample_names, participant_ids], names=["sample", "participant"]
    )
    wide = concentrations[lipid_classes.index].set_axis(index).rename_axis(columns="species")
    rows = wide.stack().rename("value").reset_index()
    rows["lipid_class"] = rows["species"].map(lipid_classes)
    return rows.sort_values(["sample", "species"])


def _format_summary(summary: dict[str, Any]) -> str:
    return (
        f"Read as {summary['format']}: "
        f"{summary['samples']} samples of {summary['people']} participants, {summary['species']} "
        f"species in {len(summary['classes'])} classes. Excluded samples: "
        f"{sum(summary['samples_left_out'].values())}. Numeric fields not recognized as lipids: "
        f"{len(summary['unknown'])}."
    )


def _read_class_overrides(
    path: Path | str | None, settings: TableSettings
) -> tuple[dict[str, str], list[UnusedColumn]]:
    if not path:
        return {}, []
    table = read_table(path, settings.get_key_names("species"), settings=settings)
    if not table.has_column(column := table.find_column("lipid_class") or "class"):
        raise InputError(
            f"{table.source} has no column class. The table in lipids.classes needs the columns "
            "species and class."
        )
    classes = table.read_text(column).set_axis(table.read_identifiers(unique=True).str.casefold())
    return classes.dropna().to_dict(), list_unused_columns(table, "lipids.classes", [column])

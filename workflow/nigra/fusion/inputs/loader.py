"""The participants and custom views from which fusion starts."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.core.timepoints import infer_months, read_visit_names
from nigra.exceptions import InputError
from nigra.fusion.inputs.cohort_views import select_cohort_views
from nigra.fusion.inputs.views import View
from nigra.tables.columns.diagnostic_group import describe_groups, find_group_columns, merge_groups
from nigra.tables.columns.sentinels import check_values
from nigra.tables.columns.unused import UnusedColumn, list_unused_columns
from nigra.tables.columns.vocabulary import identify_group, identify_subgroup, normalize_label
from nigra.tables.parsing.identifiers import match_identifier_case
from nigra.tables.parsing.text import normalize_name
from nigra.tables.settings import TableSettings
from nigra.tables.table import Table
from nigra.tables.wide import read_numeric_columns


@dataclass
class FusionInputs:
    """The raw views and their participants. The functions that add views update it in place.

    Attributes
    ----------
    participants : the column group and any covariates, indexed by participant.
    groups : the standard names of the groups to cluster.
    has_participants_table : if False, everyone with a view or a scan is a participant.
    views, notes : the views, and how they were chosen.
    exclusions : the identifiers in a view or a scan that match no participant.
    unused_columns : the columns of custom tables that are not features.
    """

    participants: pd.DataFrame
    groups: list[str]
    has_participants_table: bool = True
    views: list[View] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    exclusions: ExclusionLog = field(default_factory=ExclusionLog)
    unused_columns: list[UnusedColumn] = field(default_factory=list)


def read_custom_views(
    participants: pd.DataFrame | None,
    tables: Mapping[str, Table],
    mri_views: Collection[str],
    groups: Sequence[str],
) -> FusionInputs:
    """Return the participants, with one view for each custom table.

    Parameters
    ----------
    participants : the feature table of that name, if there is one.
    tables : the tables of fusion.views by name.
    mri_views : the names of the views to harmonize across sites.
    groups : the groups to cluster. If no table states groups, everyone is in the first.
    """
    group_names = [
        identify_subgroup(name) or identify_group(name) or normalize_label(name) for name in groups
    ]
    identifiers_by_view = {
        name: table.read_identifiers(unique=True) for name, table in sorted(tables.items())
    }
    if participants is not None:
        inputs = FusionInputs(participants.set_index("participant"), group_names)
    else:
        all_ids = pd.Series([], dtype="str")
        for identifiers in identifiers_by_view.values():
            all_ids = pd.concat([all_ids, match_identifier_case(identifiers, all_ids)])
            all_ids = all_ids.drop_duplicates()
        rows = pd.DataFrame({"group": group_names[0]}, pd.Index(all_ids, name="participant"))
        inputs = FusionInputs(rows, group_names, has_participants_table=False)
    group_headers, participant_ids = _assign_groups(inputs, tables), inputs.participants.index
    for name in identifiers_by_view:
        table = tables[name]
        values, unused = read_feature_table(table, participant_ids, f"fusion.views.{name}")
        unmatched_ids = values.index.difference(participant_ids)
        if len(unmatched_ids):
            inputs.exclusions.add_participants(
                unmatched_ids, f"Identifier in the {name} view matches no participant"
            )
            inputs.notes.append(
                f"{name}: identifiers that match no participant: {len(unmatched_ids)}."
            )
        inputs.unused_columns += [row for row in unused if row["column"] != group_headers.get(name)]
        view = _build_view(
            name, values.drop(index=unmatched_ids), name in mri_views, table.settings
        )
        inputs.views.append(_add_measurement_times(view, table, values.index))
    return inputs


def _assign_groups(inputs: FusionInputs, tables: Mapping[str, Table]) -> dict[str, str]:
    """Apply the views' group columns and the requested subgroups; return each view's header."""
    participants, headers = inputs.participants, {}
    view_names = {id(tables[name]): name for name in sorted(tables)}
    listed_groups = participants["group"].dropna() if inputs.has_participants_table else None
    columns = find_group_columns([tables[name] for name in view_names.values()], listed_groups)
    if columns and not inputs.has_participants_table:
        participants["group"] = pd.Series(None, participants.index, "str")
    subgroups = participants.get("subgroup", pd.Series(None, participants.index)).astype("str")
    for column in columns:
        name = view_names[id(column.table)]
        identifiers = match_identifier_case(column.table.read_identifiers(), participants.index)
        participants["group"] = merge_groups(column, identifiers, participants["group"])
        subgroups = subgroups.fillna(column.subgroups.set_axis(identifiers))
        headers[name] = column.name
        inputs.notes.append(f"{name}: {describe_groups(column)}")
    for group in filter(identify_subgroup, inputs.groups):
        is_member = subgroups.map(normalize_name, "ignore") == normalize_name(group)
        participants.loc[is_member, "group"] = group
    return headers


def read_feature_table(
    table: Table, participant_ids: pd.Index, setting: str
) -> tuple[pd.DataFrame, list[UnusedColumn]]:
    """Return the features of `table`, indexed by participant, and its other columns.

    Raises InputError unless some identifier is among `participant_ids`. `setting` is the setting
    that names the table, for messages.
    """
    identifiers = table.read_identifiers(unique=True)
    values, reasons = read_numeric_columns(table, classify_content=True)
    if values.empty:
        raise InputError(
            f"{table.source} has no rows, or no column of measurements. {setting} needs one row "
            "per participant and one column per feature. If a feature is named like an identifier, "
            "date, visit or site, list it in data.feature_columns."
        )
    check_values(values, table.settings, table.describe_cell)
    unused = list_unused_columns(table, setting, values.columns, reasons)
    standard_names = {
        column: name
        for column in values
        if (name := table.settings.get_mapped_name(column))
        and not (table.has_column(name) or table.settings.is_feature(column))
        and table.find_column(name) == column
    }
    values = values.rename(columns=standard_names)
    values.index = pd.Index(match_identifier_case(identifiers, participant_ids), name="participant")
    if not values.index.isin(participant_ids).any():
        raise InputError(
            f"{table.source}, column {table.key}: none of its {len(values)} identifiers is "
            f"among the {len(participant_ids)} participants. It has {list(values.index[:3])}, and "
            f"they are {list(participant_ids[:3])}. Use the same identifiers in both tables, "
            "including leading zeros."
        )
    return values, unused


def read_scale_view(inputs: FusionInputs, name: str, table: Table) -> View:
    """Return the view `name` of `inputs` at another resolution, with the features of `table`."""
    base_view = next((view for view in inputs.views if view.name == name), None)
    if base_view is None:
        raise InputError(
            f"Setting fusion.scales: {name} is not among the views, which are "
            f"{', '.join(view.name for view in inputs.views)}."
        )
    values, unused = read_feature_table(table, inputs.participants.index, f"fusion.scales.{name}")
    inputs.unused_columns += unused
    view = _build_view(name, values, base_view.is_mri, table.settings)
    return build_scale_view(base_view, view.values)


def build_scale_view(base_view: View, values: pd.DataFrame) -> View:
    """Return `base_view` with the features `values`, and their count in its name."""
    return replace(base_view, name=f"{base_view.name} at {values.shape[1]} features", values=values)


def add_cohort_views(
    inputs: FusionInputs,
    features: Mapping[str, pd.DataFrame],
    requested_views: Sequence[str] | None,
    mri_views: Sequence[View] = (),
) -> None:
    """Prepend the cohort's views to `inputs.views`.

    `features`, `requested_views` and `mri_views` are as for `select_cohort_views`. A custom view
    replaces the one of `mri_views` that has its name.
    """
    patient_ids = inputs.participants.index[inputs.participants["group"].isin(inputs.groups)]
    custom_names = {view.name for view in inputs.views}
    mri_views = [view for view in mri_views if view.name not in custom_names]
    views, notes = select_cohort_views(
        features, patient_ids, requested_views, mri_views, inputs.views
    )
    if duplicate_names := {view.name for view in views} & custom_names:
        raise InputError(
            f"fusion.views.{min(duplicate_names)} has the name of one of the cohort's views. "
            "Rename it, or remove the cohort's view from fusion.cohort_views."
        )
    inputs.views[:0] = views
    inputs.notes += notes


def _build_view(name: str, values: pd.DataFrame, is_mri: bool, settings: TableSettings) -> View:
    # Sorted, so that the file's column order cannot change how sums round.
    values = values[sorted(values.columns, key=lambda column: (normalize_name(column), column))]
    if is_mri and (headers := settings.find_columns(values.columns, "intracranial_volume")):
        volume = values[headers[0]]
        return View(name, values.drop(columns=headers[0]), is_mri, intracranial_volume=volume)
    return View(name, values, is_mri)


def _add_measurement_times(view: View, table: Table, participant_ids: pd.Index) -> View:
    """Return `view` with the month and date of each row of `table`."""
    stated_months = table.read_numbers(table.find_column("month"), strict=False)
    month = infer_months(read_visit_names(table), table.read_identifiers(), stated_months)
    date = table.read_dates(table.find_column("date"), strict=False)
    return replace(view, month=month.set_axis(participant_ids), date=date.set_axis(participant_ids))

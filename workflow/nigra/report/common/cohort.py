"""The tables of baseline characteristics (Table 1): by group, by biotype and by subtype."""

from collections.abc import Mapping

import pandas as pd

from nigra.core.timepoints import aggregate_baseline
from nigra.report.context import MIN_CELL_SIZE, Table
from nigra.report.filters import MISSING_VALUE, NumericText
from nigra.report.loader import ReportInputs

_DEMOGRAPHIC_LABELS = {
    "age": "Age, years",
    "education": "Education, years",
    "duration": "Years since diagnosis",
}
_SCORE_LABELS = {
    "updrs1": "MDS-UPDRS I",
    "updrs2": "MDS-UPDRS II",
    "updrs3": "MDS-UPDRS III",
    "updrs3_on": "MDS-UPDRS III, ON",
    "hoehn_yahr": "Hoehn and Yahr stage",
    "hoehn_yahr_on": "Hoehn and Yahr stage, ON",
    "moca": "MoCA",
}
_GROUP_LABELS = {"pd": "Parkinson's disease", "control": "Controls", "swedd": "SWEDD", "rbd": "RBD"}


def build_cohort_table(inputs: ReportInputs) -> Table:
    """Return the characteristics of each diagnostic group. Without participants it has no rows."""
    participants = _join_baseline_scores(inputs)
    groups = _split_by_group(participants, inputs.cohort_labels) if len(participants) else {}
    return _build_table(groups)


def build_characteristics_table(inputs: ReportInputs, members: Mapping[str, pd.Series]) -> Table:
    """Return the characteristics of the groups in `members`, which maps headings to identifiers.

    A participant whom `inputs` does not list is counted, but has no values.
    """
    participants = _join_baseline_scores(inputs)
    return _build_table({heading: participants.reindex(ids) for heading, ids in members.items()})


def _join_baseline_scores(inputs: ReportInputs) -> pd.DataFrame:
    if inputs.participants is None:
        return pd.DataFrame()
    participants = inputs.participants.set_index("participant")
    if inputs.scores is None:
        return participants
    scores = inputs.scores.filter(["cohort", "participant", "visit", "month", *_SCORE_LABELS])
    return participants.join(aggregate_baseline(scores).filter(list(_SCORE_LABELS)))


def _build_table(groups: Mapping[str, pd.DataFrame]) -> Table:
    """Return a column for each of `groups`. A measure that no column can show is omitted."""
    columns = [_describe_group(members) for members in groups.values()]
    rows = [
        [label, *(column[label] for column in columns)]
        for label in next(iter(columns), {})
        if any(column[label] != MISSING_VALUE for column in columns)
    ]
    return Table(["Characteristic", *groups], rows, range(1, len(groups) + 1))


def _split_by_group(
    participants: pd.DataFrame, cohort_labels: Mapping[str, str]
) -> dict[str, pd.DataFrame]:
    """Return each group's rows by column label, with the replication cohorts' groups last.

    Where cohorts are mixed, each after the first of `cohort_labels` has columns with its label.
    """
    groups = participants["group"].fillna("unknown")
    # Rare labels are pooled, because a mistyped cell of the group column could hold a name.
    is_rare = groups.map(groups.value_counts()) < MIN_CELL_SIZE
    groups = groups.mask(is_rare & ~groups.isin(list(_GROUP_LABELS)), "other")
    group_order = sorted(set(groups), key=lambda group: (group != "pd", group != "control", group))
    cohorts = participants["cohort"]
    replication_cohorts = list(cohort_labels)[1:] if cohorts.nunique() > 1 else []
    masks = {"": ~cohorts.isin(replication_cohorts)}
    masks |= {f"{cohort_labels[name]}: ": cohorts == name for name in replication_cohorts}
    columns = {}
    for prefix, is_in_cohort in masks.items():
        for group in group_order:
            label = _GROUP_LABELS.get(group, group.replace("_", " ").capitalize())
            if len(members := participants[is_in_cohort & (groups == group)]):
                columns[prefix + label] = members
    return columns


def _describe_group(members: pd.DataFrame) -> dict[str, object]:
    """Return the cells of `members` by row label.

    The CSV files get the displayed precision. With more digits, the difference between two tables
    could give the values of a participant who is in only one of them.
    """
    measures = {"sex": "Women, %"} | _DEMOGRAPHIC_LABELS | _SCORE_LABELS
    cells: dict[str, object] = {"Participants": len(members)}
    for column, label in measures.items():
        values = members[column].dropna() if column in members else pd.Series()
        if len(values) < MIN_CELL_SIZE:
            cells[label] = MISSING_VALUE
        elif column == "sex":
            percent = round(100 * (values == "female").mean())
            cells[label] = NumericText(str(percent), value=percent)
        else:
            mean, sd = round(values.mean(), 1), round(values.std(), 1)
            cells[label] = NumericText(f"{mean:.1f} ({sd:.1f})", value=mean, SD=sd, n=len(values))
    return cells

"""Derive the stages and milestones tables of all cohorts from their feature tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from nigra.cohorts.staging.milestones import (
    assess_milestones,
    date_deaths,
    find_first_occurrences,
    get_milestone_domains,
)
from nigra.cohorts.staging.nsd_iss import assign_stages
from nigra.cohorts.staging.summary import compare_with_curated, count_milestones, count_stages
from nigra.cohorts.staging.variables import TIME_KEY, gather_variables, merge_baseline_months
from nigra.tables.schemas import FEATURE_SCHEMAS
from nigra.tables.store import conform_to_schema, get_features_or_empty

INPUT_TABLES = ("participants", "scores", "items", "dat", "staging_inputs")
_UNKNOWN_GROUP = "unknown"


class StagingResult(NamedTuple):
    """The tables stages and milestones, and the content of features/stages.json."""

    stages: pd.DataFrame
    milestones: pd.DataFrame
    summary: dict[str, Any]


def derive_stages(features: Mapping[str, pd.DataFrame]) -> StagingResult:
    """Stage every visit, and date every participant's milestones.

    `features` has the feature tables by name, of which `INPUT_TABLES` are read. An absent table
    counts as empty. The summary holds counts, and no identifier.
    """
    tables = {}
    for name in INPUT_TABLES:
        table = features.get(name)
        table = get_features_or_empty(name, None if table is None or table.empty else table)
        # The importers omit the columns that a cohort lacks.
        is_complete = set(FEATURE_SCHEMAS[name].names) <= set(table.columns)
        tables[name] = table if is_complete else conform_to_schema(name, table)
    results = [
        _derive_cohort_stages(
            {name: table[table["cohort"] == cohort] for name, table in tables.items()}, cohort
        )
        for cohort in tables["scores"].dropna(subset="month")["cohort"].unique()
    ]
    stages = pd.concat([result.stages for result in results] or [pd.DataFrame()])
    milestones = pd.concat([result.milestones for result in results] or [pd.DataFrame()])
    return StagingResult(
        conform_to_schema("stages", stages),
        conform_to_schema("milestones", milestones),
        {"cohorts": [result.summary for result in results]},
    )


def _derive_cohort_stages(tables: Mapping[str, pd.DataFrame], cohort: str) -> StagingResult:
    variables = gather_variables(tables, cohort)
    stages = assign_stages(variables.by_month)
    by_month = merge_baseline_months(variables.by_month)
    groups = tables["participants"].set_index("participant")["group"].fillna(_UNKNOWN_GROUP)

    def get_row_groups(table: pd.DataFrame) -> pd.Index:
        return table.index.get_level_values("participant").map(groups)

    domains = get_milestone_domains()
    statuses, milestones, group_summaries = [], [], []
    for group, rows in by_month.groupby(get_row_groups(by_month)):
        statuses.append(assess_milestones(rows, str(group)))
        visit_months = rows.index.to_frame().droplevel("month")["month"]
        parts = [date_deaths(variables.vital_status, visit_months)]
        if not (events := statuses[-1].filter(list(domains))).empty:
            parts.append(find_first_occurrences(events))
        table = pd.concat(parts).set_index("milestone")
        table = table.loc[[name for name in domains if name in table.index]].reset_index()
        milestones.append(table.assign(domain=table["milestone"].map(domains)))
        group_summaries.append(
            {"group": group, "participants": visit_months.index.nunique()}
            | count_stages(stages[get_row_groups(stages) == group])
            | {"milestones": count_milestones(milestones[-1])}
        )
    vital_status = variables.vital_status
    visit_tables = [tables["scores"], tables["staging_inputs"].dropna(subset="visit")]
    all_visits = pd.concat([table[["participant", "visit", "month"]] for table in visit_tables])
    summary = {
        "cohort": cohort,
        "groups": group_summaries,
        "dat_references": variables.dat_references,
        "ignored_columns": variables.ignored_columns,
        "undated_visits": len(all_visits[all_visits["month"].isna()].drop_duplicates()),
        "undated_deaths": int(vital_status.query("deceased == 1")["death_month"].isna().sum()),
        "agreement": compare_with_curated(
            by_month, merge_baseline_months(stages), pd.concat(statuses)
        ),
    }
    visits = tables["scores"][["cohort", "participant", "visit", "month"]].dropna(subset="month")
    return StagingResult(
        visits.join(stages, on=TIME_KEY),
        pd.concat(milestones).sort_values("participant", kind="stable").assign(cohort=cohort),
        summary,
    )

"""Test the measurements of the feature tables and of prognosis.predictors for added value."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from nigra.prognosis.added_value.features import extract_measurements
from nigra.prognosis.added_value.predictors import read_predictors
from nigra.prognosis.inputs.cohort import PrognosisCohort
from nigra.prognosis.inputs.landmarks import select_at_risk
from nigra.stats.added_value.dataset import OutcomeDataset
from nigra.stats.added_value.evaluation import MIN_EVENTS
from nigra.stats.added_value.summary import summarize_measurements
from nigra.stats.survival.incidence import OCCURRED
from nigra.tables.columns.unused import tabulate_unused_columns
from nigra.tables.store import get_features_or_empty
from nigra.tables.table import Table

# The clinical baseline has these scores even if they are not forecast.
_BASELINE_SCORES = ["updrs2", "updrs3", "moca"]
# Each further outcome costs power, so the other milestones enter only through `any`.
_TESTED_MILESTONES = ["any", "hoehn_yahr_3", "mci", "dementia", "conversion", "death"]
_UNMATCHED_REASON = "Identifier matches no participant"


@dataclass(frozen=True)
class AddedValueResult:
    """The outcomes, the summary without identifiers, and the two logs under qc/prognosis."""

    dataset: OutcomeDataset
    summary: dict[str, Any]
    exclusions: pd.DataFrame
    unused_columns: pd.DataFrame


def analyze_added_value(
    cohort: PrognosisCohort,
    features: Mapping[str, pd.DataFrame],
    predictor_tables: Mapping[str, Table],
    *,
    scores: Sequence[str],
    landmark: float,
    horizon: float,
) -> AddedValueResult:
    """Rank the measurements of `cohort` by what they add to its clinical baseline.

    Parameters
    ----------
    features : the cohort's rows of milestones, and of the tables that `extract_measurements` reads.
    predictor_tables : the tables of prognosis.predictors, by name.
    scores : the columns of `cohort.visits` whose change is an outcome.
    landmark, horizon : the month of the baseline, and the months of follow-up after it.
    """
    milestones = get_features_or_empty("milestones", features.get("milestones"))["milestone"]
    events = _select_events(cohort.events, set(milestones.unique()), landmark, horizon)
    baseline_scores = list(dict.fromkeys([*_BASELINE_SCORES, *scores]))
    dataset = OutcomeDataset.from_follow_up(
        cohort.participants,
        cohort.visits.filter(baseline_scores),
        list(scores),
        events,
        landmark=landmark,
        horizon=horizon,
    )
    measurements, absent_names = extract_measurements(cohort, features, landmark)
    tested_cohort = replace(cohort, events=cohort.events[cohort.events["event"].isin(list(events))])
    score_table = get_features_or_empty("scores", features.get("scores"))
    predictors = {
        name: read_predictors(name, table, tested_cohort, score_table, landmark)
        for name, table in sorted(predictor_tables.items())
    }
    measurements += [table.measurement for table in predictors.values()]
    summary, exclusions = summarize_measurements(dataset, measurements)
    unmatched = [
        (identifier, "", name, _UNMATCHED_REASON)
        for name, table in predictors.items()
        for identifier in table.unmatched_ids
    ]
    unused_columns = [column for table in predictors.values() for column in table.unused_columns]
    summary |= {
        "absent": [name for name in absent_names if name not in predictors],
        "tables": [
            {"name": name, "unmatched": len(table.unmatched_ids), "late_rows": table.late_row_count}
            for name, table in predictors.items()
        ],
        "unused_columns": unused_columns,
    }
    exclusions = pd.concat([exclusions, pd.DataFrame(unmatched, columns=exclusions.columns)])
    return AddedValueResult(dataset, summary, exclusions, tabulate_unused_columns(unused_columns))


def _select_events(
    events: pd.DataFrame, milestones: Collection[str], landmark: float, horizon: float
) -> dict[str, pd.DataFrame]:
    """Return who is at risk of each event that occurs often enough, the user's events first."""
    custom_names = sorted(set(events["event"].unique()) - {*milestones, *_TESTED_MILESTONES})
    selected = {}
    for name in [*custom_names, *_TESTED_MILESTONES]:
        at_risk = select_at_risk(events, name, landmark)
        if ((at_risk["status"] == OCCURRED) & (at_risk["stop"] <= horizon)).sum() >= MIN_EVENTS:
            selected[name] = at_risk
    return selected

"""The preparation stage: build the cohort from the feature tables, and plan what to predict."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pandas as pd

from nigra.core.exclusions import ExclusionLog
from nigra.exceptions import InputError
from nigra.prognosis.inputs.cohort import (
    PrognosisCohort,
    pivot_visits,
    select_groups,
)
from nigra.prognosis.inputs.events import (
    SETTING,
    build_empty_events,
    combine_events,
    convert_milestones,
    read_events,
)
from nigra.prognosis.inputs.landmarks import list_late_entries
from nigra.prognosis.inputs.leakage import REPEATED, find_outcome_columns
from nigra.prognosis.inputs.plan import (
    MIN_PARTICIPANT_COUNT,
    PredictionPlan,
    SkippedTarget,
    plan_forecasts,
    plan_risks,
)
from nigra.tables.columns.unused import UnusedColumn, describe_unused_columns
from nigra.tables.table import Table
from nigra.tables.visits.item_names import match_item_names

FEATURE_TABLES = ("participants", "scores", "items", "milestones")
_MAX_LISTED_COUNT = 8
# The events' follow-up relative to the visits'. Years that are read as months give about 1/12.
_MIN_FOLLOW_UP_RATIO = 1 / 6


@dataclass(frozen=True)
class LoadedCohort:
    """A `cohort`, the `log` of its exclusions, and `notes` and `unused_columns` for the user."""

    cohort: PrognosisCohort
    log: ExclusionLog
    notes: list[str]
    unused_columns: list[UnusedColumn]


@dataclass(frozen=True)
class Preparation:
    """The `cohort`, its exclusion `log`, and the `summary`, which is preparation.json."""

    cohort: PrognosisCohort
    log: ExclusionLog
    summary: dict[str, Any]


def load_cohort(
    features: Mapping[str, pd.DataFrame], events_table: Table | None, groups: Sequence[str]
) -> LoadedCohort:
    """Return the participants of `groups` who have a dated visit, with their visits and events.

    `features` has the FEATURE_TABLES by name. `events_table`
    is the user's table of further events; it is an InputError if none of its rows matches.
    """
    log, notes = ExclusionLog(), []
    participants = select_groups(features["participants"], groups, log)
    visits = pivot_visits(features["scores"], features["items"], participants.index)
    has_visit = participants.index.isin(visits.index.unique("participant"))
    log.add_step(participants.index[~has_visit], "no visit with a month", int(has_visit.sum()))
    custom_events, unused_columns = (
        read_events(events_table) if events_table is not None else (build_empty_events(), [])
    )
    if events_table is not None and custom_events.empty:
        notes.append(f"{SETTING} has no rows.")
    names = pd.Index(custom_events["participant"].unique())
    unknown_names = names[~names.isin(features["participants"]["participant"])]
    if len(names) and len(unknown_names) == len(names):
        raise InputError(
            f"No participant of {SETTING} is in the cohort. It has identifiers such as "
            f"{names[0]!r}; spell them as in the visits."
        )
    if len(unknown_names):
        log.add_participants(unknown_names, f"in {SETTING}, but not in the cohort")
        notes.append(f"{len(unknown_names)} participants of {SETTING} are not in the cohort.")
    for event, rows in custom_events.groupby("event"):
        absent_names = participants.index[has_visit].difference(rows["participant"])
        if len(absent_names):
            log.add_participants(absent_names, f"no row in {SETTING} for the event {event}")
            notes.append(
                f"{len(absent_names)} participants have no row in {SETTING} for the event {event}, "
                "so their follow-up is unknown. Give those without the event the status 0."
            )
    last_months = custom_events["month"].max(), visits.index.get_level_values("month").max()
    if _MIN_FOLLOW_UP_RATIO * last_months[1] > last_months[0]:
        notes.append(
            f"The follow-up in {SETTING} is far shorter than that of the visits. Check that its "
            "column month is in months, not years."
        )
    milestone_events = convert_milestones(features["milestones"], custom_events)
    events = combine_events(milestone_events, custom_events)
    cohort = PrognosisCohort(participants, visits, events)
    return LoadedCohort(
        cohort.select_participants(participants.index[has_visit]), log, notes, unused_columns
    )


def prepare_cohort(
    features: Mapping[str, pd.DataFrame],
    events_table: Table | None,
    settings: Mapping[str, Any],
    trusted_columns: Sequence[str] = (),
) -> Preparation:
    """Load one cohort as `load_cohort` does, and plan its predictions.

    `settings` has the groups, scores, landmarks and horizons of the section `prognosis`, and
    `trusted_columns` is data.feature_columns. The summary's `obstacle` says why nothing can be
    predicted, or is None.
    """
    loaded = load_cohort(features, events_table, settings["groups"])
    cohort, notes = loaded.cohort, [*loaded.notes, *describe_unused_columns(loaded.unused_columns)]
    landmarks, horizons = (sorted(map(float, settings[key])) for key in ("landmarks", "horizons"))
    # Many clinics examine only in the ON state.
    matches = match_item_names([f"{name}_on" for name in settings["scores"]], cohort.visits.columns)
    matches = {name.removesuffix("_on"): column for name, column in matches.items()}
    matches |= match_item_names(settings["scores"], cohort.visits.columns)
    scores = list(dict.fromkeys(matches.get(name, name) for name in settings["scores"]))
    loaded.log.add_table(list_late_entries(cohort.events, landmarks))
    risks, skipped_risks = plan_risks(cohort.events, landmarks, horizons)
    forecasts, skipped_forecasts = plan_forecasts(cohort, scores, landmarks, horizons)
    scores = [name for name in scores if name in cohort.visits]
    # A download's importer dates every value, and reads only known instruments.
    if not is_custom_cohort(features):
        trusted_columns = list(cohort.visits)
    plan = PredictionPlan(landmarks, horizons, scores, list(trusted_columns), risks, forecasts)

    items = features["items"]
    undated = items.loc[items["month"].isna() & items["visit"].isna(), "item"].unique()
    outcome_columns = dict.fromkeys(sorted(set(undated) - set(cohort.visits)), REPEATED)
    outcome_columns |= find_outcome_columns(cohort, [*trusted_columns, *scores])
    if outcome_columns:
        notes.append(
            f"Not used as predictors, since they may hold a later outcome: "
            f"{_format_names(list(outcome_columns))}. List those that were known at their visit, "
            "or at baseline, in data.feature_columns."
        )
    skipped = skipped_risks + skipped_forecasts
    summary = {
        "obstacle": _describe_skip_reason(loaded, plan, skipped, settings["groups"]),
        "people": len(cohort.participants),
        "visits": len(cohort.visits),
        "groups": sorted(cohort.participants["group"].dropna().unique()),
        "events": list(dict.fromkeys(target.name for target in risks)),
        "scores": scores,
        "skipped": skipped,
        "outcome_columns": outcome_columns,
        "unused_columns": loaded.unused_columns,
        "flow": loaded.log.flow,
        "notes": notes,
        "plan": asdict(plan),
    }
    return Preparation(cohort, loaded.log, summary)


def is_custom_cohort(features: Mapping[str, pd.DataFrame]) -> bool:
    """Return whether every participant in the tables `features` comes from a user's own table."""
    return bool((features["participants"]["cohort"] == "own").all())


def rename_columns(cohort: PrognosisCohort, columns: Sequence[str]) -> PrognosisCohort:
    """Return `cohort` with its spellings of a saved model's `columns` replaced by the model's."""
    names = {
        actual: name for name, actual in match_item_names(columns, cohort.visits.columns).items()
    }
    return replace(cohort, visits=cohort.visits.rename(columns=names))


def _describe_skip_reason(
    loaded: LoadedCohort, plan: PredictionPlan, skipped: list[SkippedTarget], groups: Sequence[str]
) -> str | None:
    if (count := len(loaded.cohort.participants)) < MIN_PARTICIPANT_COUNT:
        return (
            f"Too few participants: {count} in prognosis.groups ({', '.join(groups)}) have a visit "
            f"with a month, and prognosis needs {MIN_PARTICIPANT_COUNT}."
        )
    if plan.risks or plan.forecasts:
        return None
    reasons: dict[str, list[str]] = {}
    for entry in {(entry["kind"], entry["name"]): entry for entry in skipped[::-1]}.values():
        reasons.setdefault(entry["reason"], []).append(entry["name"])
    details = [f"{_format_names(sorted(names))}: {reason}" for reason, names in reasons.items()]
    if loaded.cohort.events.empty:
        details.append(f"the cohort has no milestones, and {SETTING} gives no events")
    return (
        f"No event or score has enough follow-up ({'; '.join(details)}). Name the cohort's scores "
        "in prognosis.scores, or shorten prognosis.horizons."
    )


def _format_names(names: list[str]) -> str:
    remainder = len(names) - _MAX_LISTED_COUNT
    return ", ".join(names[:_MAX_LISTED_COUNT]) + (
        f" and {remainder} more" if remainder > 0 else ""
    )

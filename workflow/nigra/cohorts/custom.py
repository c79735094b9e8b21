"""Import a custom cohort from data.participants, and data.scores or progression.visits."""

from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from nigra.cohorts.import_log import ImportLog
from nigra.cohorts.instruments import load_instruments
from nigra.cohorts.registry import CUSTOM_COHORT, FeatureTables
from nigra.cohorts.scores import ItemGetter, VisitValues, add_updrs_totals, compute_visit_scores
from nigra.core.data_origin import SIMULATION_MARKER
from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import PATIENT
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.parsing.text import normalize_name
from nigra.tables.participants import read_participant_ids
from nigra.tables.settings import TableSettings
from nigra.tables.source import Source
from nigra.tables.visits.demographics import read_participant_table
from nigra.tables.visits.files import get_directory
from nigra.tables.visits.item_names import ON_SUFFIX, STATES, is_motor_exam
from nigra.tables.visits.read_log import ReadLog, raise_problems
from nigra.tables.visits.reader import VisitData, read_visit_data
from nigra.tables.visits.sources import VisitSource, VisitTable, open_visit_tables

# The values at each visit, by item and medication state.
type _Columns = dict[tuple[str, str], VisitValues]

SCORES_SETTING = "data.scores"
# The states of an exam that counts as OFF, in order of precedence.
_OFF_STATES = ["untreated", "off", "unknown"]


@dataclass
class CustomCohort:
    """The result of `read_custom_tables`.

    Attributes
    ----------
    features : participants and, given a visits table, scores and items; as far as they were read.
    logs, parts : for each setting, the record of reading it, and its tables.
    unmatched_ids : the identifier of each visit that is not in the participants table.
    """

    features: FeatureTables = field(default_factory=dict)
    logs: list[ReadLog] = field(default_factory=list)
    parts: list[list[VisitTable]] = field(default_factory=list)
    unmatched_ids: pd.Series = field(default_factory=lambda: pd.Series([], dtype="str"))


def import_custom_cohort(
    participants_path: Path | str | None,
    scores: VisitSource | None,
    import_log: ImportLog,
    setting: str = SCORES_SETTING,
) -> FeatureTables:
    """Return the participants table and, given the visits `scores`, the scores and items tables.

    `setting` is the one that names `scores`. `import_log` provides the table settings, and
    records what was read. Raises one InputError for all problems.
    """
    sources = {"data.participants": participants_path, setting: scores}
    # A DataFrame is logged under the name that its error messages have.
    paths = {
        key: Path("visits" if isinstance(source, pd.DataFrame) else source)
        for key, source in sources.items()
        if source is not None
    }
    for key, path in paths.items():
        import_log.record_origin(
            key, path.exists() and (get_directory(path) / SIMULATION_MARKER).exists()
        )
    cohort = read_custom_tables(participants_path, scores, import_log.table_settings, setting)
    raise_problems([problem for log in cohort.logs for problem in log.problems])
    for log, parts in zip(cohort.logs, cohort.parts, strict=True):
        source = Source(paths[log.setting])
        row_counts = {(part.table.source, part.table.sheet): len(part.table) for part in parts}
        name = "scores" if log.setting == setting else "participants"
        import_log.record_used_file(source, name, sum(row_counts.values()))
        import_log.unused_columns += log.unused_columns
        import_log.column_usages += log.columns
        import_log.notes += log.notes
    if setting in paths:
        import_log.record_unmatched_ids(Source(paths[setting]), cohort.unmatched_ids)
    return cohort.features


def read_custom_tables(
    participants_path: Path | str | None,
    scores: VisitSource | None,
    settings: TableSettings,
    setting: str = SCORES_SETTING,
) -> CustomCohort:
    """As `import_custom_cohort`, but record the problems in the result instead of raising them.

    Without `participants_path`, the demographics are each participant's earliest values in the
    visits table.
    """
    cohort, listed = CustomCohort(), None
    if participants_path:
        cohort.logs.append(log := ReadLog("data.participants"))
        cohort.parts.append(
            parts := open_visit_tables(participants_path, settings, log, split=False)
        )
        with log.collect_problem():
            listed = _read_listed_participants(parts, log)
    data = None
    if scores is not None:
        cohort.logs.append(log := ReadLog(setting))
        cohort.parts.append(parts := open_visit_tables(scores, settings, log))
        with log.collect_problem():
            data = read_visit_data(parts, log, listed)
        if data is not None and data.values.empty:
            log.add_note("The table has no scores or items, so it gives only the participants.")
    participants = listed
    if data is not None:
        participant_ids = data.participants.index
        matches = dict(zip(participant_ids, participant_ids, strict=True))
        if listed is None:
            participants = data.participants
        else:
            matches = match_identifiers(participant_ids, listed.index)
            participants = _merge_participants(
                listed, data.participants.loc[list(matches)].rename(index=matches)
            )
        visit_ids = data.visits["participant"]
        cohort.unmatched_ids = visit_ids[~visit_ids.isin(list(matches))]
        cohort.features = _build_visit_features(data, matches, participants)
    if participants is not None:
        rows = participants.sort_index().reset_index().assign(cohort=CUSTOM_COHORT)
        cohort.features = {"participants": rows} | cohort.features
    return cohort


def _read_listed_participants(parts: list[VisitTable], log: ReadLog) -> pd.DataFrame | None:
    if len(parts) > 1:
        sheets = ", ".join(part.table.sheet for part in parts)
        raise InputError(
            f"{parts[0].table.source} has an identifier column on several sheets ({sheets}). Save "
            "the participants as a separate file, or give the workbook in data.scores."
        )
    for part in parts:
        return read_participant_table(part.table, read_participant_ids(part.table), log)
    return None


def _merge_participants(listed: pd.DataFrame, derived: pd.DataFrame) -> pd.DataFrame:
    """Complete data.participants, `listed`, with the facts `derived` from the visits."""
    merged = listed.combine_first(derived)
    # If everyone listed is a patient, that is a default, which the visits table overrides.
    if (listed["group"] == PATIENT).all() and not (derived["group"] == PATIENT).all():
        merged["group"] = derived["group"]
        if derived["group"].nunique() < 2:
            merged.loc[~merged.index.isin(derived.index), "group"] = PATIENT
    elif not (listed["group"] == PATIENT).all():
        merged["group"] = listed["group"]
    return merged


def _build_visit_features(
    data: VisitData, matches: dict[str, str], participants: pd.DataFrame
) -> FeatureTables:
    """Return the items and scores tables of the participants whom `matches` renames."""
    visits = data.visits.assign(
        cohort=CUSTOM_COHORT, participant=data.visits["participant"].map(matches).astype("str")
    )
    visits = visits.dropna(subset="participant")
    values = data.values.loc[visits.index]
    is_score = values.columns.get_level_values("item").isin(data.score_names)
    education = participants.reindex(visits["participant"], columns=["education"])["education"]
    columns = list(zip(values.columns, values.to_numpy().T, strict=True))
    stated, items = (dict(compress(columns, mask)) for mask in (is_score, ~is_score))
    scores = _build_scores(stated, items, education.to_numpy(float)).set_axis(visits.index)
    attributes = data.attributes.loc[list(matches)].rename(index=matches).sort_index()
    return {
        "items": _build_items(visits, values.loc[:, ~is_score], attributes),
        "scores": pd.concat([visits, scores], axis="columns").reset_index(drop=True),
    }


def _build_scores(stated: _Columns, items: _Columns, education: VisitValues) -> pd.DataFrame:
    """Return the `stated` scores, completed with those that `items` determine."""
    responses, visit_count = _select_responses(items), len(education)
    get_item, get_off_item, get_on_item = (
        _build_getter(responses, states, visit_count)
        for states in (["", *STATES], _OFF_STATES, ["on"])
    )
    scores = dict(compute_visit_scores(get_item, get_off_item, get_on_item, education).items())
    stated_scores = {}
    for name in dict.fromkeys(name for name, _ in stated):
        stated_scores[name] = _build_getter(stated, ["", *_OFF_STATES], visit_count)(name)
        if is_motor_exam(name):
            stated_scores[name + ON_SUFFIX] = _build_getter(stated, ["on"], visit_count)(name)
    for name, values in stated_scores.items():
        scores[name] = pd.Series(values).fillna(scores.get(name, np.nan))
    table = pd.DataFrame(scores)
    totals = add_updrs_totals(table).filter(like="updrs_total")
    return table.assign(
        **{
            name: table[name].fillna(total) if name in table else total
            for name, total in totals.items()
        }
    )


def _select_responses(items: _Columns) -> _Columns:
    """Return those of `items` that have the name and the range of one of PPMI's, under its name."""
    forms = load_instruments().values()
    definitions = {normalize_name(item.name): item for form in forms for item in form}
    responses = {}
    for (name, state), values in items.items():
        if item := definitions.get(normalize_name(name)):
            outside = values[(values < item.minimum) | (values > item.maximum)]
            if np.isin(outside, item.extra_codes).all():
                responses[item.name, state] = values
    return responses


def _build_getter(columns: _Columns, states: list[str], visit_count: int) -> ItemGetter:
    """Return a function that gives an item's values, from the first of `states` that has one."""

    def get_values(name: str) -> VisitValues:
        merged = np.full(visit_count, np.nan)
        for state in states:
            if (name, state) in columns:
                merged = np.where(np.isnan(merged), columns[name, state], merged)
        return merged

    return get_values


def _build_items(
    visits: pd.DataFrame, values: pd.DataFrame, attributes: pd.DataFrame
) -> pd.DataFrame:
    """Return the items table. Its rows for the `attributes` have no visit and no month."""
    keys = pd.concat(
        [visits[["participant", "visit", "month"]], attributes.index.to_frame(name="participant")],
        ignore_index=True,
    )
    names = [*values.columns.get_level_values("item"), *attributes.columns]
    states = [*values.columns.get_level_values("state"), *[""] * attributes.shape[1]]
    blocks = []
    for frame, row_offset, column_offset in [(values, 0, 0), (attributes, *values.shape)]:
        matrix = frame.to_numpy(float)
        rows, columns = np.nonzero(~np.isnan(matrix))
        blocks.append((rows + row_offset, columns + column_offset, matrix[rows, columns]))
    rows, columns, numbers = map(np.concatenate, zip(*blocks, strict=True))

    def take_labels(labels: pd.Series | list[str], indices: np.ndarray) -> pd.Categorical:
        text = pd.Series(labels, dtype="str")
        return pd.Categorical(text.mask(text == "")).take(indices)

    return pd.DataFrame(
        {
            "cohort": take_labels([CUSTOM_COHORT], np.zeros(len(rows), np.int8)),
            "participant": take_labels(keys["participant"], rows),
            "visit": take_labels(keys["visit"], rows),
            "month": keys["month"].to_numpy(float)[rows],
            "item": take_labels(names, columns),
            "value": numbers,
            "state": take_labels(states, columns),
        }
    )

"""Join the analyses' results by participant, and test their associations and added value."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nigra.core.baseline_window import select_baseline_dates
from nigra.cross_analysis import participant_results
from nigra.cross_analysis.added_value import extend_added_value, select_score_tests
from nigra.cross_analysis.associations import (
    MIN_ASSOCIATION_PATIENTS,
    compute_associations,
    count_biotypes_by_subtype,
)
from nigra.cross_analysis.inputs import AnalysisResults
from nigra.cross_analysis.outcomes import (
    COVARIATES,
    OUTCOMES,
    compute_outcomes,
)
from nigra.cross_analysis.participant_results import ParticipantResults
from nigra.stats.added_value.evaluation import MIN_FITTED_PARTICIPANTS, MIN_TESTED_PARTICIPANTS

_SEPARATE_VISITS_NOTE = (
    "progression.visits is treated as a separate cohort from data.ppmi, so its results are not "
    "compared with those of the other analyses."
)


@dataclass(frozen=True)
class CrossAnalysisResult:
    """The contents of across/people.parquet, summary.json and left_out.tsv.

    `summary` holds no participant identifier.
    """

    participants: pd.DataFrame
    summary: dict[str, Any]
    exclusions: pd.DataFrame


@dataclass
class _MatchedResults:
    """By analysis, the results that are `joined` to the cohort and those that stay `separate`.

    `notes` explains each separate one. `participant_ids` grows with each joined analysis.
    """

    participant_ids: pd.Index
    joined: dict[str, ParticipantResults] = field(default_factory=dict)
    separate: dict[str, ParticipantResults] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def add_results(self, name: str, results: ParticipantResults, note: str | None = None) -> None:
        """Join the `results` of the analysis `name`, unless `note` says why they are separate."""
        if note:
            self.separate[name] = results
            self.notes.append(note)
        else:
            self.joined[name] = results.match_participants(self.participant_ids)
            self.participant_ids = self.participant_ids.union(self.joined[name].table.index)


def run_cross_analysis(
    participants: pd.DataFrame,
    scores: pd.DataFrame,
    results: AnalysisResults,
    *,
    undated_is_baseline: bool,
) -> CrossAnalysisResult:
    """Join `results` by participant, and test their associations and their added value.

    Parameters
    ----------
    participants, scores : the feature tables of those names; either may be empty.
    results : the result tables of each analysis that ran.
    undated_is_baseline : whether a view, scan or sample without a date counts as baseline.
    """
    demographics = participants.set_index("participant")[["cohort", "group", "sex", "age"]]
    undated_month = 0 if undated_is_baseline else np.nan
    timing = select_baseline_dates(scores), undated_month
    matched = _match_results(demographics, results, *timing)
    result_tables = [analysis.table for analysis in matched.joined.values()]
    table = pd.concat([demographics, *result_tables], axis="columns")
    table = table.join(compute_outcomes(scores)).fillna({"cohort": "own"})
    analyzed_ids = pd.Index([], dtype="str").append([rows.index for rows in result_tables])
    # An analysis without a participants table treats every participant as a patient.
    is_patient = table["group"].fillna("pd") == "pd"
    patients = table[is_patient & table.index.isin(analyzed_ids)].sort_index()

    sources = dict(matched.joined)
    if results.morphometry:
        regions = participant_results.extract_morphometry_results(results.morphometry, *timing)
        sources["morphometry"] = regions.match_participants(demographics.index)
    added_value, exclusions = extend_added_value(results.prognosis, sources, patients.index)
    changes = patients[[f"{outcome}_change" for outcome in OUTCOMES]]
    summary = {
        "analyses": list(matched.joined),
        "relations": compute_associations(patients, matched.joined).to_dict("records"),
        "measures": [title for analysis in matched.joined.values() for title in analysis.measures],
        "biotypes_by_subtype": count_biotypes_by_subtype(patients),
        "followed": changes.notna().any(axis="columns").sum(),
        "prognosis": select_score_tests(added_value, sources),
        "added_value": added_value if results.prognosis else None,
        "design": {
            "covariates": [name for name in COVARIATES if patients[name].nunique() > 1],
            "fewest_related": MIN_ASSOCIATION_PATIENTS,
            # Leave-one-out cross-validation has a fold for each patient.
            "folds": max((row["people"] for row in added_value["tests"]), default=0),
            "repeats": 1,
            "fewest_people": MIN_FITTED_PARTICIPANTS,
            "fewest_tested": MIN_TESTED_PARTICIPANTS,
            "undated_is_baseline": undated_is_baseline,
        },
        "notes": matched.notes,
    }
    return CrossAnalysisResult(_append_other_cohorts(table, results, matched), summary, exclusions)


def _match_results(
    demographics: pd.DataFrame,
    results: AnalysisResults,
    baseline_dates: pd.Series,
    undated_month: float,
) -> _MatchedResults:
    matched = _MatchedResults(demographics.index)
    timing = baseline_dates, undated_month
    if fusion := results.fusion:
        matched.add_results("fusion", participant_results.extract_fusion_results(fusion, *timing))
    if progression := results.progression:
        is_separate = progression.cohort == "own" and (demographics["cohort"] == "ppmi").any()
        extracted = participant_results.extract_progression_results(progression)
        matched.add_results(
            "progression", extracted, _SEPARATE_VISITS_NOTE if is_separate else None
        )
    if datscan := results.datscan:
        matched.add_results(
            "datscan", participant_results.extract_datscan_results(datscan, *timing)
        )
    if lipids := results.lipids:
        extracted, note = participant_results.extract_lipid_results(lipids, *timing), None
        sample_ids = extracted.match_participants(matched.participant_ids).table["lipid_sample"]
        if sample_ids.index.isin(matched.participant_ids).any():
            note = participant_results.check_sample_matches(lipids, sample_ids, demographics["sex"])
        matched.add_results("lipids", extracted, note)
    return matched


def _append_other_cohorts(
    table: pd.DataFrame, results: AnalysisResults, matched: _MatchedResults
) -> pd.DataFrame:
    """Add the replication cohort's subtypes and the separate results to `table`, and sort it."""
    if results.progression and (subtypes := results.progression.replication_subtypes) is not None:
        columns = table.columns.union(["subtype"], sort=False)
        table = table.combine_first(subtypes.set_index("participant")[["subtype"]])[columns]
    separate_tables = [
        analysis.table.assign(cohort=f"own_{name}") for name, analysis in matched.separate.items()
    ]
    table = pd.concat([table, *separate_tables]).rename_axis("participant").reset_index()
    table = table.astype({"participant": "str"}).sort_values(["cohort", "participant"])
    return table[["cohort", *table.columns.drop("cohort")]]

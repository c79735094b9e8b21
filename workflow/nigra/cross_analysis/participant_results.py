"""Reduce each analysis's results to one row per participant, with the month of their inputs."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from nigra.core.baseline_window import (
    MIN_BASELINE_MONTH,
    get_visit_labels,
    is_baseline_month,
    select_nearest_rows,
)
from nigra.core.categories import SEXES, SUBTYPES
from nigra.core.timepoints import (
    DATE_COLUMNS,
    VISIT_COLUMNS,
    compute_months_between,
    infer_months,
    infer_months_from_names,
)
from nigra.cross_analysis.inputs import (
    DatScanResults,
    FusionResults,
    LipidResults,
    MorphometryResults,
    ProgressionResults,
)
from nigra.tables.parsing.dates import is_day_first, parse_date
from nigra.tables.parsing.identifiers import match_identifiers
from nigra.tables.parsing.text import normalize_name

# The number of axes or latent variables that enter the pairwise associations.
_MAX_ASSOCIATED_COMPONENTS = 3
_MIN_SEX_AGREEMENT = 0.9
_MIN_SEX_COMPARISONS = 10
_SEX_MISMATCH_NOTE = (
    "The lipid samples' identifiers match the cohort's, but the recorded sex differs in over "
    f"{1 - _MIN_SEX_AGREEMENT:.0%} of the matches, so the samples are treated as a separate "
    "cohort. If they are from this cohort, check lipids.participant_column and the sex columns."
)
_UNVERIFIED_MATCH_NOTE = (
    "The lipid sample names match participant identifiers, but the match cannot be verified by "
    "sex, so the samples are treated as a separate cohort. If they are from this cohort, set "
    "lipids.participant_column to the column of participant identifiers."
)


@dataclass(frozen=True)
class ParticipantResults:
    """One analysis's results, indexed by participant.

    Attributes
    ----------
    table : one row per participant.
    measures : by title, the columns of `table` that enter the pairwise associations.
    predictors : by title, the columns of `table` that are tested as predictors of change.
    months : the month of each participant's inputs from baseline, or NaN if undated.
    held_out_ids : the participants who may be tested, or None for all. The others' later data
        helped to fit the predictors, so testing them would be leakage.
    is_cross_fitted : as in `Measurement`.
    is_combined : whether the predictors also enter the test of all analyses together.
    group_column : the column of `table` that groups the incidence curves, if not the predictor.
    """

    table: pd.DataFrame
    measures: dict[str, list[str]]
    predictors: dict[str, list[str]] = field(default_factory=dict)
    months: pd.Series | None = None
    held_out_ids: pd.Index | None = None
    is_cross_fitted: bool = False
    is_combined: bool = True
    group_column: str | None = None

    def list_baseline_participants(self) -> pd.Index:
        """Return the participants whose inputs are all from the baseline window."""
        months = pd.Series() if self.months is None else self.months
        return months.index[is_baseline_month(months)]

    def match_participants(self, participant_ids: pd.Index) -> ParticipantResults:
        """Return a copy with each identifier spelled as its match in `participant_ids`, if any."""
        matches = match_identifiers(self.table.index, participant_ids)
        held_out_ids = self.held_out_ids
        if held_out_ids is not None:
            held_out_ids = held_out_ids.map(lambda identifier: matches.get(identifier, identifier))
        return replace(
            self,
            table=self.table.rename(matches),
            months=None if self.months is None else self.months.rename(matches),
            held_out_ids=held_out_ids,
        )


def extract_fusion_results(
    results: FusionResults, baseline_dates: pd.Series, undated_month: float
) -> ParticipantResults:
    """Return the biotypes and axes of `results`, with the month of each participant's latest view.

    `baseline_dates` is indexed by participant. `undated_month` is assumed for a view without a
    date or month: 0, or NaN to leave it undated.
    """
    confidence = results.confidence.set_index("participant")
    axes = results.axes.set_index("participant")
    table = axes.assign(
        biotype=confidence["biotype"].astype("Int64"), biotype_confidence=confidence["confidence"]
    )[["biotype", "biotype_confidence", *axes]]
    views = results.views.query("present")
    months = compute_months_between(baseline_dates.reindex(views["participant"]), views["date"])
    months = months.fillna(views["month"]).fillna(undated_month)
    # A view from before the window must disqualify its participant, as a later one does.
    months = months.mask(months < MIN_BASELINE_MONTH, np.inf)
    axis_measures = {
        f"Axis {number}": [column]
        for number, column in enumerate(axes.columns[:_MAX_ASSOCIATED_COMPONENTS], 1)
    }
    return ParticipantResults(
        table,
        measures={"Biotype": ["biotype"], **axis_measures},
        predictors={"Biotype": ["biotype"], "Axes": list(axes)},
        months=months.groupby(views["participant"]).max(skipna=False),
    )


def extract_progression_results(results: ProgressionResults) -> ParticipantResults:
    """Return the subtypes and rates of `results`, and the subtype predicted at the first visit.

    Only the out-of-fold prediction is a predictor. The others derive from the outcome's visits.
    """
    rates = results.rates.pivot(index="participant", columns="axis", values="rate")
    rates = rates[results.rates["axis"].unique()]
    subtypes = results.subtypes.set_index("participant")[["subtype"]]
    rate_measures = {f"{axis.capitalize()} pace": [f"pace_{axis}"] for axis in rates}
    table = subtypes.join(rates.add_prefix("pace_"), how="outer")
    measures = {"Subtype": ["subtype"], **rate_measures}
    if results.predictions is None:
        return ParticipantResults(table, measures)
    predictions = results.predictions.sort_values("month").groupby("participant").first()
    probabilities = predictions[[f"p_{name}" for name in SUBTYPES]].set_axis(SUBTYPES, axis=1)
    labels = pd.Categorical(probabilities.idxmax(axis="columns"), SUBTYPES)
    table = table.assign(
        predicted_subtype=pd.Series(labels, probabilities.index),
        predicted_subtype_score=probabilities @ np.arange(len(SUBTYPES)),
    )
    return ParticipantResults(
        table,
        measures,
        predictors={"Predicted subtype": ["predicted_subtype_score"]},
        months=predictions["month"],
        is_cross_fitted=True,
        is_combined=False,
        group_column="predicted_subtype",
    )


def extract_morphometry_results(
    results: MorphometryResults, baseline_dates: pd.Series, undated_month: float
) -> ParticipantResults:
    """Return the thickness in the coarsest atlas, and the volumes, of the scan nearest baseline.

    Volumes are fractions of the intracranial volume. The other arguments are as in
    `extract_fusion_results`.
    """
    scans, keys = results.scans, ["participant", "session"]
    participant_ids = scans["participant"]
    cohort_ids = participant_ids.map(match_identifiers(participant_ids, baseline_dates.index))
    months = compute_months_between(baseline_dates.reindex(cohort_ids), scans["date"])
    months = months.fillna(infer_months_from_names(get_visit_labels(scans), participant_ids))
    rows = select_nearest_rows(participant_ids, months := months.fillna(undated_month))
    selected = scans.loc[rows, [*keys, "intracranial_volume"]]
    atlases = results.thickness.groupby("atlas")["region"].nunique().nsmallest(1).index
    thickness = results.thickness[results.thickness["atlas"].isin(atlases)].merge(selected, on=keys)
    volumes = results.volumes.merge(selected, on=keys)
    values = pd.concat(
        [
            thickness.assign(value=thickness["thickness_mm"], measure="thickness"),
            volumes.assign(
                value=volumes["volume_mm3"] / volumes["intracranial_volume"], measure="volume"
            ),
        ]
    )
    columns = values["measure"] + "_" + values["region"]
    table = values.groupby(["participant", columns])["value"].first().unstack()
    table = table.fillna(table.median()).dropna(axis="columns")
    return ParticipantResults(
        table,
        measures={},
        predictors={"MRI (T1 scans)": list(table)},
        months=months[rows].set_axis(rows.index),
        is_combined=False,
    )


def extract_datscan_results(
    results: DatScanResults, baseline_dates: pd.Series, undated_month: float
) -> ParticipantResults:
    """Return the largest autoencoder's latent means in `results`, for the scan nearest baseline.

    `baseline_dates` and `undated_month` are as in `extract_fusion_results`.
    """
    latent_size = max(results.training, key=int)
    latents = results.latents.filter(regex=rf"^latents{latent_size}_")
    latents.columns = [f"dat_latent{index + 1}" for index in range(latents.shape[1])]
    active_count = max(1, results.training[latent_size]["active"])
    active_columns = list(latents.var().nlargest(active_count).index)
    scans = results.scans
    participant_ids = scans["clinical_id"].fillna(scans["participant"])
    months = compute_months_between(baseline_dates.reindex(participant_ids), scans["date"])
    months = months.fillna(infer_months_from_names(scans["visit"], participant_ids))
    months = months.fillna(undated_month)
    rows = select_nearest_rows(participant_ids, months)
    return ParticipantResults(
        scans[["session"]].add_prefix("dat_").join(latents).loc[rows].set_axis(rows.index),
        measures={"DaT latents": active_columns[:_MAX_ASSOCIATED_COMPONENTS]},
        predictors={"DaT latents": active_columns},
        months=months[rows].set_axis(rows.index),
        held_out_ids=rows.index[scans.loc[rows, "fold"] >= 0],
    )


def extract_lipid_results(
    results: LipidResults, baseline_dates: pd.Series, undated_month: float
) -> ParticipantResults:
    """Return the out-of-fold lipid scores in `results`, for the sample nearest baseline.

    `baseline_dates` and `undated_month` are as in `extract_fusion_results`.
    """
    predictions = results.predictions
    scores = predictions.pivot(index="sample", columns="outcome", values="predicted")
    scores = scores[predictions["outcome"].unique()]
    participant_ids = predictions.groupby("sample")["participant"].first()
    visits, stated_months, dates = (
        _get_sample_values(results.clinical, names, column).reindex(participant_ids.index)
        for names, column in [(VISIT_COLUMNS, "text"), (["month"], "value"), (DATE_COLUMNS, "text")]
    )
    cohort_ids = participant_ids.map(match_identifiers(participant_ids, baseline_dates.index))
    months = compute_months_between(baseline_dates.reindex(cohort_ids), _parse_dates(dates))
    months = months.fillna(infer_months(visits, participant_ids, stated_months))
    months = months.fillna(undated_month)
    rows = select_nearest_rows(participant_ids, months)
    table = scores.add_prefix("lipid_score_").loc[rows].set_axis(rows.index)
    score_columns = list(table)
    table.insert(0, "lipid_sample", rows)
    return ParticipantResults(
        table,
        measures={
            f"Lipid score, {outcome}": [column]
            for outcome, column in zip(scores, score_columns, strict=True)
        },
        predictors={"Lipid scores": score_columns},
        months=months[rows].set_axis(rows.index),
    )


def check_sample_matches(
    results: LipidResults, sample_ids: pd.Series, cohort_sexes: pd.Series
) -> str | None:
    """Return why samples that match by identifier may be another study's, or None if they match.

    Two studies can number their participants alike, so the sex in `results` is compared with
    `cohort_sexes`. That and `sample_ids` are indexed by participant.
    """
    sample_sexes = _get_sample_values(results.clinical, ["sex", "gender"]).map(normalize_name)
    sexes = pd.concat(
        [sample_ids.map(sample_sexes).replace(SEXES), cohort_sexes],
        axis="columns",
        keys=["sample", "cohort"],
    ).dropna()
    if len(sexes) < _MIN_SEX_COMPARISONS:
        return None if results.has_participant_column else _UNVERIFIED_MATCH_NOTE
    # Numeric codes for sex differ between cohorts, so each code is decoded by majority.
    is_decoded = sexes["sample"].isin(SEXES.values())
    majority_sexes = sexes.groupby("sample")["cohort"].transform(lambda group: group.mode()[0])
    agreement = (sexes["sample"].where(is_decoded, majority_sexes) == sexes["cohort"]).mean()
    return None if agreement >= _MIN_SEX_AGREEMENT else _SEX_MISMATCH_NOTE


def _get_sample_values(clinical: pd.DataFrame, names: list[str], column: str = "text") -> pd.Series:
    """Return each sample's first `column` value among the `clinical` variables with `names`."""
    is_requested = clinical["name"].map(normalize_name).isin(map(normalize_name, names))
    return clinical[is_requested].groupby("sample")[column].first()


def _parse_dates(cells: pd.Series) -> pd.Series:
    """Return the dates in `cells`, with NaT for text that is not a date."""
    day_first, dates = is_day_first(cells.dropna()), {}
    for cell in cells.dropna().unique():
        with suppress(ValueError):
            dates[cell] = parse_date(cell, day_first)
    return pd.to_datetime(cells.astype(object).map(dates))

"""Longitudinal change in the clinical scores of each group, by linear mixed-effects models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

from nigra.core.timepoints import aggregate_baseline
from nigra.fusion.evaluation.comparison_plan import (
    CLINICAL_VIEW,
    CONCATENATION_TITLE,
    CRITERIA_TITLE,
    FUSION_TITLE,
)
from nigra.resources import load_yaml
from nigra.stats.design_matrix import drop_collinear_columns
from nigra.stats.group_tests import adjust_p_values
from nigra.stats.models.mixed_effects import MixedModelFit, fit_mixed_model

# The paper takes the visits that over 100 of its 186 patients attended.
_MIN_ATTENDANCE_FRACTION = 0.5
_MIN_GROUP_SIZE = 5
_MIN_FOLLOW_UP_COUNT = 2
_GROUPING_TITLES = [FUSION_TITLE, f"{CLINICAL_VIEW} alone", CONCATENATION_TITLE, CRITERIA_TITLE]
_MEAN_COLUMNS = ["grouping", "score", "group", "month", "people", "mean", "error"]


def compare_trajectories(
    labels: pd.DataFrame, cohort_tables: Mapping[str, pd.DataFrame]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return the rows of course.parquet and the content of course.json.

    `labels` has the columns comparison and biotype, and is indexed by participant.
    `cohort_tables` has the feature tables participants and scores; without scores, both results
    are empty.
    """
    labels_by_title = dict(list(labels.groupby("comparison")["biotype"]))
    means, tests = pd.DataFrame(), list[dict[str, Any]]()
    if "scores" in cohort_tables:
        patient_ids = labels_by_title[FUSION_TITLE].index
        rows = _select_longitudinal_scores(cohort_tables["scores"], patient_ids)
        if len(rows):
            titles = [title for title in _GROUPING_TITLES if title in labels_by_title]
            groupings = {title: labels_by_title[title] for title in titles}
            participants = cohort_tables["participants"].set_index("participant")
            means, tests = fit_longitudinal_models(rows, participants, groupings)
    return means.reindex(columns=_MEAN_COLUMNS), {"tests": tests}


def _select_longitudinal_scores(scores: pd.DataFrame, patient_ids: pd.Index) -> pd.DataFrame:
    """Return participant, month, score and value from the feature table `scores`.

    A score is selected at the months at which over half of `patient_ids` have it, if there are at
    least two such follow-up months.
    """
    names = load_yaml("fusion_views.yaml")["clinical"]
    scores = scores[scores["participant"].isin(patient_ids)]
    scores = scores.filter(["cohort", "participant", "visit", "month", *names])
    baseline = aggregate_baseline(scores, "BL").assign(month=0.0).reset_index()
    if "cohort" in scores:
        # A custom cohort has actual months, which few participants share, so they are binned.
        is_custom = scores["cohort"] == "own"
        scores["month"] = scores["month"].mask(is_custom, (scores["month"] / 12).round() * 12)
    visits = pd.concat([baseline, scores[scores["month"] > 0]])[["participant", "month", *names]]
    rows = visits.melt(["participant", "month"], var_name="score").dropna()
    rows = rows.groupby(["score", "participant", "month"], as_index=False)["value"].mean()
    attendance = rows.groupby(["score", "month"]).transform("size")
    rows = rows[attendance > _MIN_ATTENDANCE_FRACTION * len(patient_ids)]
    follow_up_months = rows["month"].where(rows["month"] > 0)
    follow_up_counts = follow_up_months.groupby(rows["score"]).transform("nunique")
    return rows[follow_up_counts >= _MIN_FOLLOW_UP_COUNT]


def fit_longitudinal_models(
    rows: pd.DataFrame, participants: pd.DataFrame, groupings: Mapping[str, pd.Series]
) -> tuple[pd.DataFrame, list[dict[str, Any]]]:
    """Return mean trajectories, and a test of equal slopes for each grouping and score.

    Parameters
    ----------
    rows : the columns participant, month, score and value.
    participants : age, education and sex, indexed by participant.
    groupings : each grouping's labels, indexed by participant, by title.
    """
    covariates = participants.reindex(rows["participant"].unique())[["age", "education", "sex"]]
    sex = covariates["sex"].map({"female": 0, "male": 1})
    covariates = covariates.assign(sex=sex).astype(float)
    covariates = (covariates - covariates.mean()).fillna(0)
    means, tests = [], []
    for title, labels in groupings.items():
        grouped = rows.join(labels.rename("group"), "participant", "inner").join(
            covariates, "participant"
        )
        table = grouped.groupby(["score", "group", "month"])["value"].agg(
            people="size", mean="mean", error="sem"
        )
        means.append(
            table.query(f"people >= {_MIN_GROUP_SIZE}").reset_index().assign(grouping=title)
        )
        grouping_tests = [
            test | {"score": name}
            for name, score_rows in grouped.groupby("score")
            if (test := _test_slopes(score_rows))
        ]
        q = adjust_p_values(pd.Series([test["p"] for test in grouping_tests], dtype=float))
        tests += [
            test | {"q": q_value, "grouping": title}
            for test, q_value in zip(grouping_tests, q, strict=True)
        ]
    return pd.concat(means), tests


def _test_slopes(rows: pd.DataFrame) -> dict[str, Any] | None:
    """The main model has random slopes and excludes baseline, on which the groups were formed."""
    follow_up = rows[rows["month"] > 0]
    participant_counts = (
        follow_up[follow_up.duplicated("participant")].groupby("group")["participant"].nunique()
    )
    groups = participant_counts.index[participant_counts >= _MIN_GROUP_SIZE].tolist()
    follow_up, rows = (part[part["group"].isin(groups)] for part in (follow_up, rows))
    if len(groups) < 2 or follow_up.groupby("participant")["value"].nunique().max() < 2:
        return None
    random_slope_fit = _fit_slope_model(follow_up, groups, random_effect_count=2)
    random_intercept_fit = _fit_slope_model(rows, groups, random_effect_count=1)
    slopes = {groups[0]: random_slope_fit.compute_wald_test("years")}
    for group in groups[1:]:
        slopes[group] = random_slope_fit.compute_wald_test("years", f"{group} slope")
    return {
        "p": _compute_slope_difference_p(random_slope_fit, groups),
        "p_paper_protocol": _compute_slope_difference_p(random_intercept_fit, groups),
        "slopes": slopes,
    }


def _fit_slope_model(
    rows: pd.DataFrame, groups: list[str], random_effect_count: int
) -> MixedModelFit:
    years = rows["month"] / 12
    design = pd.DataFrame({"level": 1.0, "years": years})
    for group in groups[1:]:
        indicator = (rows["group"] == group).astype(float)
        design[f"{group} level"], design[f"{group} slope"] = indicator, indicator * years
    design = drop_collinear_columns(design.join(rows[["age", "education", "sex"]]))
    return fit_mixed_model(rows["value"], design, rows["participant"], random_effect_count)


def _compute_slope_difference_p(fit: MixedModelFit, groups: list[str]) -> float:
    terms = [f"{group} slope" for group in groups[1:]]
    differences = fit.effects[terms].to_numpy()
    statistic = differences @ np.linalg.solve(fit.covariance.loc[terms, terms], differences)
    return float(chi2.sf(statistic, len(terms)))

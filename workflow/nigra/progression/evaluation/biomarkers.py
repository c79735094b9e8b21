"""Associations of the subtypes with vital signs, assays and genetic risk scores."""

import re
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control
from statsmodels.discrete.discrete_model import Logit
from statsmodels.regression.linear_model import OLS

from nigra.core.categories import SUBTYPES
from nigra.progression.inputs.covariates import HEIGHT, NFL, WEIGHT, CovariateTables
from nigra.progression.prediction.cross_validation import assign_folds, iterate_fitted_folds
from nigra.progression.prediction.feature_panels import (
    ANCESTRY_PATTERN,
    build_baseline_measurements,
    select_panels,
    validate_panels,
)
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.subtyping.subtype_model import SubtypeModel
from nigra.stats.design_matrix import drop_collinear_columns
from nigra.stats.models.mixed_effects import fit_mixed_model

_MIN_GROUP_SIZE = 5
_MIN_PARTICIPANTS = 30
_RISK_SCORES = ["grs", "meta5_pgs", "gp2_pgs"]
_ANCESTRY_COMPONENT_COUNT = 5


@dataclass(frozen=True)
class BiomarkerResult:
    """The outputs of `analyze_biomarkers`.

    Attributes
    ----------
    time_courses : the result of `summarize_time_courses`.
    measurements : the result of `build_baseline_measurements`, which the stack uses too.
    summary : the content of biomarkers.json.
    """

    time_courses: pd.DataFrame
    measurements: pd.DataFrame
    summary: dict[str, Any]


def analyze_biomarkers(
    dataset: LongitudinalDataset,
    subtype_model: SubtypeModel,
    tables: CovariateTables,
    coordinates: pd.DataFrame,
    subtypes: pd.DataFrame,
    seed: int,
) -> BiomarkerResult:
    """Run the biomarker stage.

    Parameters
    ----------
    dataset, subtype_model : the training dataset and the subtype model fitted on it.
    tables : the covariates of its participants.
    coordinates, subtypes : those tables of `describe_model`, indexed by participant.
    seed : the seed of the cross-validation folds of the feature panels.

    Returns
    -------
    The time courses, the baseline measurements, and the tests and AUCs.
    """
    outcomes = coordinates.join(subtypes.filter(like="p_"), how="inner")
    measurements = build_baseline_measurements(
        dataset, tables.participants, tables.measures, tables.genetics
    )
    labels = subtype_model.predict(dataset.interpolated[dataset.is_patient])
    fold_ids = assign_folds(dataset, labels, seed)
    summary = {
        "nfl": fit_nfl_model(tables, coordinates["subtype"]),
        "risk_score": fit_risk_score_models(tables, outcomes),
        "panels": validate_panels(
            select_panels(measurements),
            labels,
            fold_ids[:, dataset.is_patient],
            iterate_fitted_folds(dataset, fold_ids),
        ),
    }
    time_courses = summarize_time_courses(tables, coordinates["subtype"])
    return BiomarkerResult(time_courses, measurements, summary)


def summarize_time_courses(tables: CovariateTables, subtypes: pd.Series) -> pd.DataFrame:
    """Return the mean and standard error of `tables.measures` by measure, subtype and month.

    `subtypes` has each participant's subtype, or "control". Small groups are omitted.
    """
    rows = tables.measures.assign(subtype=tables.measures["participant"].map(subtypes))
    by_group = rows.groupby(["kind", "measure", "subtype", "month"])["value"]
    table = by_group.agg(people="size", mean="mean", error="sem").reset_index()
    return table[table["people"] >= _MIN_GROUP_SIZE]


def fit_nfl_model(tables: CovariateTables, subtypes: pd.Series) -> dict[str, Any] | None:
    """Fit the mixed-effects model `log NfL ~ years * subtype + covariates` to `tables.measures`.

    `subtypes` has each participant's subtype. Each patient has a random intercept and slope.
    Returns the tests of the fixed effects, or None with too few repeated measurements.
    """
    measures = tables.measures
    rows = measures[(measures["measure"] == NFL) & (measures["value"] > 0)]
    rows = rows[rows["participant"].map(subtypes).isin(SUBTYPES)].reset_index(drop=True)
    repeated_ids = rows["participant"].value_counts().loc[lambda counts: counts > 1].index
    sizes = subtypes[repeated_ids].value_counts()
    if len(repeated_ids) < _MIN_PARTICIPANTS or sizes.get("slow", 0) < _MIN_GROUP_SIZE:
        return None
    first_values = (
        measures.sort_values("month").groupby(["measure", "participant"])["value"].first()
    )
    body_size = first_values.unstack("measure").filter([HEIGHT, WEIGHT])
    body_size = body_size.rename(columns={HEIGHT: "height", WEIGHT: "weight"})
    covariates = _standardize_covariates(
        _select_demographics(tables, "age").join(body_size), rows["participant"].unique()
    )
    years, row_subtypes = rows["month"] / 12, rows["participant"].map(subtypes)
    design = pd.DataFrame({"level": 1.0, "years": years})
    for name in SUBTYPES[1:]:
        design[name] = (row_subtypes == name).astype(float)
        design[f"{name} slope"] = design[name] * years
    design = drop_collinear_columns(
        design.join(covariates.loc[rows["participant"]].reset_index(drop=True))
    )
    fit = fit_mixed_model(np.log(rows["value"]), design, rows["participant"], random_effect_count=2)
    terms = {"years": "Yearly change in the slow subtype"}
    for name in SUBTYPES[1:]:
        if sizes.get(name, 0) >= _MIN_GROUP_SIZE:
            terms[name] = f"Level at baseline, {name} against slow"
            terms[f"{name} slope"] = f"Yearly change, {name} against slow"
    tests = [
        {"term": title, **fit.compute_wald_test(name)}
        for name, title in terms.items()
        if name in design
    ]
    return {
        "people": len(covariates),
        "covariates": [name for name in covariates if name in design],
        "tests": _add_q_values(tests),
    }


def fit_risk_score_models(tables: CovariateTables, patients: pd.DataFrame) -> dict[str, Any] | None:
    """Regress each outcome on the best-covered risk score of `tables.genetics`, per SD.

    `patients` has the column subtype and the numeric outcomes, by participant. Returns the linear
    and logistic regressions' tests, or None if too few patients have a score.
    """
    genetics = tables.genetics.reindex(patients.index).select_dtypes("number")
    scores = [
        name for candidate in _RISK_SCORES for name in genetics if name.casefold() == candidate
    ]
    scores = [name for name in scores if genetics[name].nunique() > 1]
    if (
        not scores
        or genetics[name := max(scores, key=genetics.count().get)].count() < _MIN_PARTICIPANTS
    ):
        return None
    score = genetics[name].dropna()
    components = [
        marker
        for marker in genetics
        if (match := re.fullmatch(ANCESTRY_PATTERN, marker))
        and int(match[1]) <= _ANCESTRY_COMPONENT_COUNT
    ]
    covariates = _standardize_covariates(
        _select_demographics(tables, "onset_age").join(genetics[components]), score.index
    )
    design = pd.DataFrame({"level": 1.0, "score": (score - score.mean()) / score.std()})
    design, patients = drop_collinear_columns(design.join(covariates)), patients.loc[score.index]

    def summarize_fit(outcome: str, model: str, fit: Any, inverse_link: Any) -> dict[str, Any]:
        low, high = inverse_link(fit.conf_int().loc["score"])
        value, p = inverse_link(fit.params["score"]), fit.pvalues["score"]
        return {
            "outcome": outcome,
            "model": model,
            "value": value,
            "low": low,
            "high": high,
            "p": p,
        }

    outcomes = patients.select_dtypes("number").loc[:, lambda table: table.nunique() > 1]
    tests = [
        summarize_fit(outcome_name, "slope", OLS(outcome_values, design).fit(), np.positive)
        for outcome_name, outcome_values in outcomes.items()
    ]
    for subtype in ("slow", "fast"):
        is_compared = patients["subtype"].isin([subtype, "moderate"])
        is_subtype = (patients["subtype"] == subtype)[is_compared].astype(float)
        if min(is_subtype.sum(), (1 - is_subtype).sum()) >= _MIN_GROUP_SIZE:
            with warnings.catch_warnings(action="ignore"):
                model = Logit(is_subtype, drop_collinear_columns(design[is_compared]))
                fit = model.fit(method="bfgs", maxiter=500, gtol=1e-8, disp=False)
                # With complete separation the odds ratio is not finite.
                if fit.normalized_cov_params is not None and fit.bse.get("score", np.inf) < 10:
                    tests.append(
                        summarize_fit(f"{subtype} against moderate", "odds ratio", fit, np.exp)
                    )
    adjusted_for = [column for column in covariates if column in design]
    return {
        "score": name,
        "people": len(score),
        "covariates": adjusted_for,
        "ancestry": bool(set(components) & set(adjusted_for)),
        "tests": _add_q_values(tests),
    }


def _select_demographics(tables: CovariateTables, age_column: str) -> pd.DataFrame:
    return tables.participants[[age_column]].assign(
        sex=tables.participants["sex"].map({"female": 0, "male": 1})
    )


def _standardize_covariates(table: pd.DataFrame, participant_ids: Any) -> pd.DataFrame:
    """Standardize the columns that at least half of `participant_ids` have; impute the mean."""
    table = table.reindex(participant_ids).astype(float)
    table = table.loc[:, (table.notna().mean() >= 0.5) & (table.nunique() > 1)]
    return ((table - table.mean()) / table.std()).fillna(0)


def _add_q_values(tests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    adjusted = false_discovery_control([test["p"] for test in tests])
    return [test | {"q": q} for test, q in zip(tests, adjusted, strict=True)]

"""The accuracy of out-of-fold risks and forecasts, beside the baselines and in subgroups.

Every figure is an `Estimate` with a 95% interval, or None if too few participants allow none.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.prognosis.learning.forecasts import FORECAST_BASELINES
from nigra.prognosis.learning.predictor import get_forecast_columns
from nigra.prognosis.learning.risks import MODEL, RISK_BASELINES
from nigra.prognosis.survival.metrics import (
    compute_brier_score,
    compute_calibration_slope,
    compute_net_benefit,
)
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.influence import (
    Statistic,
    compute_auc,
    compute_rmse,
    compute_weighted_mean,
    estimate_proportion,
)
from nigra.stats.intervals import Estimate
from nigra.stats.survival.incidence import COMPETING, compute_censoring_weights
from nigra.stats.verdicts import Verdict, decide_gain

SUBGROUP_COLUMNS = ("sex", "site", "group")
_MIN_SUBGROUP_SIZE, _MIN_BIN_SIZE, _MAX_BIN_COUNT = 10, 20, 5
_THRESHOLDS = (0.1, 0.25, 0.5)


def summarize_risks(risks: pd.DataFrame, participants: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the accuracy for each event, landmark and horizon of `CrossValidation.risks`.

    `participants` has the SUBGROUP_COLUMNS. An AUC needs MIN_GROUP_SIZE cases and controls.
    """
    return [
        {"event": event, "landmark": landmark, "horizon": horizon}
        | _summarize_risk(rows, horizon, participants)
        for (event, landmark, horizon), rows in risks.groupby(["event", "landmark", "horizon"])
    ]


def summarize_forecasts(
    forecasts: pd.DataFrame, participants: pd.DataFrame
) -> list[dict[str, Any]]:
    """As `summarize_risks`, for each score, landmark and horizon of `CrossValidation.forecasts`."""
    groups = forecasts.dropna(subset="observed").groupby(["score", "landmark", "horizon"])
    return [
        {"score": score, "landmark": landmark, "horizon": horizon}
        | _summarize_forecast(rows, participants)
        for (score, landmark, horizon), rows in groups
        if len(rows) >= _MIN_SUBGROUP_SIZE
    ]


def _summarize_risk(
    rows: pd.DataFrame, horizon: float, participants: pd.DataFrame
) -> dict[str, Any]:
    time, status, risk = (rows[name].to_numpy() for name in ("time", "status", "risk"))
    is_case, weights = compute_censoring_weights(time, status, horizon)
    summary: dict[str, Any] = {
        "at_risk": len(rows),
        "events": int(is_case.sum()),
        "competing": int(((status == COMPETING) & (time <= horizon)).sum()),
        "censored": int((weights == 0).sum()),
    }
    predictions = {MODEL: risk} | {name: rows[name].to_numpy() for name in RISK_BASELINES}
    folds = rows["fold"].to_numpy()
    aucs = {
        name: compute_auc(values, is_case, weights, folds) for name, values in predictions.items()
    }
    if not _has_both_classes(is_case, weights) or np.isnan(aucs[MODEL].value):
        return summary | {"verdict": Verdict.NOT_TESTED, "models": {}, "subgroups": []}
    errors = {
        name: compute_brier_score(values, is_case, weights) for name, values in predictions.items()
    }
    models = {
        name: _describe_risks(aucs[name], values, is_case, weights)
        | {"calibration_slope": _to_estimate(compute_calibration_slope(values, is_case, weights))}
        for name, values in predictions.items()
    }
    for name in RISK_BASELINES:
        models[name]["auc_gain"] = (aucs[MODEL] - aucs[name]).to_estimate()
        models[name]["brier_gain"] = (errors[name] - errors[MODEL]).to_estimate()
    subgroups = []
    for label, mask in _iterate_subgroups(rows, participants):
        outcome = compute_censoring_weights(time[mask], status[mask], horizon)
        if _has_both_classes(*outcome):
            counts = {"at_risk": int(mask.sum()), "events": int(outcome[0].sum())}
            # A subgroup is too small to be compared within folds.
            auc = compute_auc(risk[mask], *outcome)
            subgroups.append(label | counts | _describe_risks(auc, risk[mask], *outcome))
    verdict = decide_gain(*(models[name]["auc_gain"] for name in RISK_BASELINES))
    return summary | {
        "verdict": verdict
        if _estimate_auc(aucs[MODEL], is_case, weights)["low"] > 0.5
        else Verdict.NO_SIGNAL,
        "observed": compute_weighted_mean(is_case.astype(float), weights).to_probability_estimate(),
        "predicted": float(risk.mean()),
        "pooled_auc": _estimate_auc(compute_auc(risk, is_case, weights), is_case, weights),
        "models": models,
        "calibration_curve": _compute_calibration_curve(risk, time, status, horizon),
        "net_benefit": [
            {
                "threshold": threshold,
                MODEL: compute_net_benefit(
                    risk >= threshold, is_case, weights, threshold
                ).to_estimate(),
                "everyone": compute_net_benefit(
                    risk >= 0, is_case, weights, threshold
                ).to_estimate(),
            }
            for threshold in _THRESHOLDS
        ],
        "subgroups": subgroups,
    }


def _describe_risks(
    auc: Statistic, risk: FloatArray, is_case: BoolArray, weights: FloatArray
) -> dict[str, Estimate | None]:
    """`calibration_in_the_large` is the observed minus the predicted incidence."""
    return {
        "auc": _estimate_auc(auc, is_case, weights),
        "brier": compute_brier_score(risk, is_case, weights).to_probability_estimate(),
        "calibration_in_the_large": (
            compute_weighted_mean(is_case.astype(float), weights) - _compute_mean(risk)
        ).to_estimate(),
    }


def _compute_calibration_curve(
    risk: FloatArray, time: FloatArray, status: IntArray, horizon: float
) -> list[dict[str, Any]]:
    """Return the mean risk and the Aalen-Johansen incidence in equal-sized bins of `risk`."""
    bin_count = int(np.clip(len(risk) // _MIN_BIN_SIZE, 1, _MAX_BIN_COUNT))
    curve = []
    for rows in np.array_split(risk.argsort(kind="stable"), bin_count):
        is_case, weights = compute_censoring_weights(time[rows], status[rows], horizon)
        if np.count_nonzero(weights) >= MIN_GROUP_SIZE and np.isclose(weights.mean(), 1):
            observed = _estimate_proportion(is_case, weights)
            curve.append({"predicted": float(risk[rows].mean()), "observed": observed})
    return curve


def _summarize_forecast(rows: pd.DataFrame, participants: pd.DataFrame) -> dict[str, Any]:
    observed = rows["observed"].to_numpy()
    forecasts = {
        name: rows[get_forecast_columns(name)].to_numpy() for name in (MODEL, *FORECAST_BASELINES)
    }
    errors = {name: _compute_rmse(values[:, 0] - observed) for name, values in forecasts.items()}
    models = {name: _describe_forecasts(values, observed) for name, values in forecasts.items()}
    for name in FORECAST_BASELINES:
        models[name]["rmse_gain"] = (errors[name] - errors[MODEL]).to_estimate()
    return {
        "participants": len(rows),
        "verdict": decide_gain(*(models[name]["rmse_gain"] for name in FORECAST_BASELINES)),
        "models": models,
        "subgroups": [
            label
            | {"participants": int(mask.sum())}
            | _describe_forecasts(forecasts[MODEL][mask], observed[mask])
            for label, mask in _iterate_subgroups(rows, participants)
        ],
    }


def _describe_forecasts(forecasts: FloatArray, observed: FloatArray) -> dict[str, Estimate]:
    """`forecasts` has the columns value, low and high. `bias` is observed minus forecast."""
    values, low, high = forecasts.T
    return {
        "rmse": _compute_rmse(observed - values).to_estimate(),
        "bias": _compute_mean(observed - values).to_estimate(),
        "coverage": _estimate_proportion((low <= observed) & (observed <= high), np.ones(len(low))),
        "width": _compute_mean(high - low).to_estimate(),
    }


def _iterate_subgroups(
    rows: pd.DataFrame, participants: pd.DataFrame
) -> Iterator[tuple[dict[str, Any], BoolArray]]:
    """Yield the label and the mask of each subgroup that is large enough and not everyone."""
    positions = participants.index.get_indexer(rows["participant"])
    for column in SUBGROUP_COLUMNS:
        codes, levels = pd.factorize(participants[column].to_numpy(object), sort=True)
        counts = np.bincount(codes[positions] + 1, minlength=len(levels) + 1)[1:]
        for code in np.flatnonzero((counts >= _MIN_SUBGROUP_SIZE) & (counts < len(rows))):
            yield {"by": column, "level": levels[code]}, codes[positions] == code


def _has_both_classes(is_case: BoolArray, weights: FloatArray) -> bool:
    """The weights average 1 unless follow-up ends before the horizon, which leaves no estimate."""
    counts = is_case.sum(), np.count_nonzero(weights[~is_case])
    return bool(min(counts) >= MIN_GROUP_SIZE and np.isclose(weights.mean(), 1))


def _compute_mean(values: FloatArray) -> Statistic:
    return compute_weighted_mean(values, np.ones(len(values)))


def _compute_rmse(errors: FloatArray) -> Statistic:
    return compute_rmse(errors, np.ones(len(errors)))


def _estimate_proportion(is_true: BoolArray, weights: FloatArray) -> Estimate:
    effective_size = float(weights.sum() ** 2 / (weights @ weights))
    return estimate_proportion(float(is_true @ weights / weights.sum()), effective_size)


def _estimate_auc(auc: Statistic, is_case: BoolArray, weights: FloatArray) -> Estimate:
    """At 0 or 1 the variance is 0, so the interval is Wilson's for the smaller class."""
    if min(auc.value, 1 - auc.value) > 1e-9:
        return auc.to_probability_estimate()
    smaller_count = min(is_case.sum(), np.count_nonzero(weights[~is_case]))
    return estimate_proportion(round(auc.value), int(smaller_count))


def _to_estimate(statistic: Statistic | None) -> Estimate | None:
    return statistic.to_estimate() if statistic else None

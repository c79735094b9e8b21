"""Test each measurement against each outcome, correct for their number, and rank them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray
from nigra.stats.added_value.dataset import Measurement, OutcomeDataset
from nigra.stats.added_value.encoding import encode_predictors, standardize_columns
from nigra.stats.added_value.exclusion_reasons import ExclusionReason
from nigra.stats.added_value.outcomes import compute_time_lost
from nigra.stats.added_value.regression import RegressionData, compute_incremental_r2
from nigra.stats.added_value.significance import Hypothesis, Significance, compute_significance
from nigra.stats.group_tests import adjust_p_values
from nigra.stats.survival.incidence import OCCURRED
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL, Verdict

MIN_FITTED_PARTICIPANTS = 30
MIN_TESTED_PARTICIPANTS = 20
MIN_EVENTS = 15
# A predictor's column needs this many values that differ from its median.
_MIN_LEVEL_SIZE = 5
# Pseudo-values are unstable once under this fraction of the participants remain at risk.
_MIN_AT_RISK_FRACTION = 0.1
_EXCLUSION_COLUMNS = ["participant", "outcome", "predictors", "reason"]

# A row of `tests` in prognosis/added_value.json. docs/trials.md lists its keys.
type ResultRow = dict[str, Any]


class _Outcome(NamedTuple):
    """`values` are rates, or times if there is a `status`. The last field is `Hypothesis`'s."""

    values: FloatArray
    weights: FloatArray
    horizon: float
    status: FloatArray | None = None
    subtracted_score: int | None = None


def evaluate_measurements(
    dataset: OutcomeDataset, measurements: Sequence[Measurement]
) -> tuple[list[ResultRow], pd.DataFrame]:
    """Test each of `measurements` on each outcome of `dataset`.

    Returns one row per test, still without a verdict, and a table of the excluded participants
    with the columns participant, outcome, predictors and reason.
    """
    participant_ids = dataset.table.index
    candidates = [_encode_measurement(item, participant_ids) for item in measurements]
    covariates = {
        "demographics": standardize_columns(dataset.get_role("demographic")),
        "scores": standardize_columns(dataset.get_role("baseline")),
        "replicates": dataset.get_role("replicate").to_numpy(float),
    }
    rows, exclusions, identifiers = [], [], participant_ids.to_numpy(object)
    for role, name in dataset.list_outcomes():
        outcome = _select_outcome(dataset, role, name)
        no_outcome = ExclusionReason.NOT_AT_RISK if role == "time" else ExclusionReason.NO_OUTCOME
        for measurement, (predictors, reasons) in zip(measurements, candidates, strict=True):
            is_missing = _is_fitted(reasons) & np.isnan(outcome.values)
            reasons = np.where(is_missing, no_outcome.value, reasons)
            is_excluded = reasons != ""
            row: ResultRow = {
                "outcome": name,
                "kind": "event" if role == "time" else role,
                "predictors": measurement.name,
                "source": measurement.source,
                "people": int(_is_fitted(reasons).sum()),
                "tested": int((~is_excluded).sum()),
                "left_out": dict(Counter(reasons[is_excluded]).most_common()),
            }
            data = RegressionData(
                outcome.values, outcome.weights, **covariates, predictors=predictors
            )
            rows.append(row | _run_test(data, outcome, reasons, measurement.is_cross_fitted))
            exclusions += [
                (participant, name, measurement.name, reason)
                for participant, reason in zip(
                    identifiers[is_excluded], reasons[is_excluded], strict=True
                )
            ]
    return rows, pd.DataFrame(exclusions, columns=_EXCLUSION_COLUMNS)


def add_verdicts(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Return `rows` with `q`, `verdict` and `detectable_gain`, corrected over all of `rows`.

    `is_baseline_error` marks a gain that is significant only without the correction for the
    measurement error of the baseline scores.
    """
    q_values, uncorrected_q_values = (
        adjust_p_values(pd.Series([row.get(key) for row in rows], dtype=float))
        for key in ("p", "p_uncorrected")
    )
    results = []
    for row, q_value, uncorrected in zip(rows, q_values, uncorrected_q_values, strict=True):
        if "p" not in row:
            results.append(row | {"q": None, "verdict": Verdict.NOT_TESTED})
            continue
        # If it is the only true gain, a row must reach this level to pass the FDR correction.
        significance = Significance(row["p"], row["p_uncorrected"], **row["test"])
        fraction = significance.compute_detectable_fraction(SIGNIFICANCE_LEVEL / q_values.count())
        unexplained = 1 - max(row["r2_baseline"]["value"], 0)
        is_gain = q_value < SIGNIFICANCE_LEVEL and row["gain"]["value"] > 0
        verdict = {
            "q": q_value,
            "verdict": Verdict.GAIN if is_gain else Verdict.NO_GAIN,
            "detectable_gain": None if fraction is None else fraction * unexplained,
            "is_baseline_error": uncorrected < SIGNIFICANCE_LEVEL <= row["p"],
        }
        results.append(row | verdict)
    return results


def rank_measurements(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Return one of `rows` for each measurement, the most valuable first, with `rank` and `gains`.

    The row is that of its largest gain with the verdict `gain`, or else of its smallest p-value.
    `gains` names the outcomes with that verdict. `rank` is None if nothing was tested.
    """

    def get_priority(row: ResultRow) -> tuple[float, ...]:
        if row["verdict"] == Verdict.GAIN:
            return 0, -row["gain"]["value"]
        return (1, row["p"]) if "p" in row else (2, -row["tested"])

    best_rows: dict[tuple[str, str], ResultRow] = {}
    for row in sorted(rows, key=get_priority):
        best = best_rows.setdefault((row["source"], row["predictors"]), row | {"gains": []})
        if row["verdict"] == Verdict.GAIN:
            best["gains"].append(row["outcome"])
    return [
        {"rank": rank if "p" in row else None} | row
        for rank, row in enumerate(best_rows.values(), 1)
    ]


def _is_fitted(reasons: np.ndarray) -> BoolArray:
    return (reasons == "") | (reasons == ExclusionReason.TRAINED_AUTOENCODER.value)


def _encode_measurement(
    measurement: Measurement, participant_ids: pd.Index
) -> tuple[FloatArray, np.ndarray]:
    """Return the predictors of `participant_ids`, and why each is excluded, or "" if not."""
    values = measurement.values.reindex(participant_ids)
    reasons = measurement.reasons.reindex(participant_ids).to_numpy(object, na_value="")
    is_missing = _is_fitted(reasons) & values.isna().to_numpy(bool).all(axis=1)
    reasons = np.where(is_missing, ExclusionReason.NO_VALUE.value, reasons)
    encoded = encode_predictors(values[_is_fitted(reasons)])
    predictors = np.zeros((len(values), encoded.shape[1]))
    predictors[_is_fitted(reasons)] = encoded
    return predictors, reasons


def _select_outcome(dataset: OutcomeDataset, role: str, name: str) -> _Outcome:
    values = dataset.table[role, name].to_numpy()
    if role == "time":
        status = dataset.table["status", name].to_numpy()
        return _Outcome(values, np.ones(len(values)), dataset.horizon, status=status)
    weights = dataset.table.get(("weight", name), values)
    index = dataset.get_role("baseline").columns.get_loc(name) if role == "change" else None
    return _Outcome(values, np.asarray(weights), dataset.horizon, subtracted_score=index)


def _run_test(
    data: RegressionData, outcome: _Outcome, reasons: np.ndarray, is_cross_fitted: bool
) -> ResultRow:
    """Return the statistics of one test, or the `reason` why it is not possible."""
    is_fitted = _is_fitted(reasons)
    data, is_tested = data.select_rows(is_fitted), reasons[is_fitted] == ""
    if len(is_tested) < MIN_FITTED_PARTICIPANTS or is_tested.sum() < MIN_TESTED_PARTICIPANTS:
        return {"reason": "Too few participants"}
    result: ResultRow = {}
    if outcome.status is not None:
        time, status = data.outcome, outcome.status[is_fitted].astype(int)
        horizon = min(outcome.horizon, float(np.quantile(time, 1 - _MIN_AT_RISK_FRACTION)))
        result["events"] = int(((status == OCCURRED) & (time < horizon))[is_tested].sum())
        if result["events"] < MIN_EVENTS:
            return result | {"reason": "Too few events"}
        data = replace(data, outcome=compute_time_lost(time, status, horizon))
    tested_predictors = data.predictors[is_tested]
    level_sizes = (tested_predictors != np.median(tested_predictors, axis=0)).sum(axis=0)
    data = replace(data, predictors=data.predictors[:, level_sizes >= _MIN_LEVEL_SIZE])
    # A cohort worsens on average, so the sign of its mean outcome is that of a worse course.
    worsening_sign = 1 if data.outcome @ data.weights >= 0 else -1
    hypothesis = Hypothesis(
        is_event=outcome.status is not None,
        subtracted_score=outcome.subtracted_score,
        cross_fitted_sign=worsening_sign if is_cross_fitted else 0,
    )
    significance = compute_significance(data.select_rows(is_tested), hypothesis)
    if significance is None:
        return result | {"reason": "No variation beyond the baseline"}
    details = asdict(significance)
    p_values = {key: details.pop(key) for key in ("p", "p_uncorrected")}
    return result | compute_incremental_r2(data, is_tested) | p_values | {"test": details}

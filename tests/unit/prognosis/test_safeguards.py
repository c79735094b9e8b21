"""Leaking times, extreme values, competing deaths, and the baselines of external validation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.datasets import load_visits
from nigra.exceptions import InputError
from nigra.prognosis.evaluation.accuracy import summarize_risks
from nigra.prognosis.evaluation.disclosure_audit import audit_predictor
from nigra.prognosis.evaluation.external import validate_model
from nigra.prognosis.evaluation.outcomes import attach_score_outcomes
from nigra.prognosis.inference import apply_model
from nigra.prognosis.inputs.cohort import PARTICIPANT_COLUMNS
from nigra.prognosis.inputs.leakage import find_outcome_columns
from nigra.prognosis.inputs.preparation import load_cohort
from nigra.prognosis.learning.forecasts import FORECAST_BASELINES
from nigra.prognosis.learning.history import fit_history_encoder
from nigra.prognosis.learning.risks import RISK_BASELINES
from nigra.stats.disclosure import Recovery
from nigra.tables.frames import read_frame
from tests.unit.prognosis.cohorts import draw_tables


def load_tables(visits, events):
    return load_cohort(load_visits(visits).tables, read_frame(events, "events"), ["pd"])


def test_times_that_look_ahead_are_no_predictors():
    visits, events = draw_tables(80)
    outcomes = events.set_index("participant").loc[visits["participant"]].set_axis(visits.index)
    days_left = (30.44 * (outcomes["month"] - visits["month"])).round()
    visits = visits.assign(x1=days_left, x2=days_left.where(outcomes["status"] == 1))[days_left > 0]
    visits["x3"] = visits.groupby("participant")["month"].shift(-1).fillna(outcomes["month"])
    reasons = find_outcome_columns(load_tables(visits, events).cohort)
    assert reasons == {
        name: f"its {position} value agrees with the time of the event fall"
        for name, position in {"x1": "first", "x2": "first", "x3": "last"}.items()
    }


def test_encoder_limits_are_no_extreme_of_one_participant():
    cohort = load_tables(*draw_tables(40)).cohort
    motor = cohort.visits["motor"].clip(10, 50)
    motor.iloc[[0, -1]] = 3, 87
    visits = pd.DataFrame({"motor": motor, "bounded": motor.clip(17, 33)})
    encoder = fit_history_encoder(replace(cohort, visits=visits), [], list(visits))
    channels = encoder.find_linear_channels(list(visits))
    assert encoder.transform.low[channels].tolist() == [0, 17]
    assert encoder.transform.high[channels].tolist() == [90, 33]


def test_custom_death_competes_with_milestones():
    visits = pd.DataFrame({"participant": list("aabb"), "month": [0, 12] * 2, "hoehn_yahr": 2})
    deaths = pd.DataFrame({"participant": ["a", "b"], "event": "Death", "month": 20})
    events = load_tables(visits, deaths.assign(status=[1, 0])).cohort.events
    rows = events[events["event"] == "hoehn_yahr_3"]
    assert rows[["status", "month"]].to_numpy().tolist() == [[2, 20], [0, 12]]


def test_event_times_in_days_are_rejected_and_in_years_are_noted():
    visits, events = draw_tables(20)
    assert not load_tables(visits, events).notes
    assert "not years" in load_tables(visits, events.assign(month=events["month"] / 12)).notes[0]
    with pytest.raises(InputError, match="is over 1200 months"):
        load_tables(visits, events.assign(month=events["month"] * 30.44))


def test_perfect_auc_of_few_cases_has_wide_interval():
    is_case = np.arange(30) < 5
    risks = pd.DataFrame(
        {"participant": range(30), "event": "fall", "landmark": 0, "horizon": 12, "fold": 0}
        | {"time": np.where(is_case, 6, 20), "status": is_case.astype(int)}
        | dict.fromkeys(["risk", *RISK_BASELINES], np.linspace(0.9, 0.1, 30))
    )
    (entry,) = summarize_risks(risks, pd.DataFrame(index=range(30), columns=PARTICIPANT_COLUMNS))
    expected = {"value": 1, "low": 5 / (5 + 1.96**2), "high": 1}
    assert entry["models"]["model"]["auc"] == pytest.approx(expected, abs=1e-4)


@pytest.mark.slow
def test_external_validation_compares_with_strongest_training_baseline(estimator):
    visits, events = draw_tables(100, seed=6)
    arguments = estimator.model_, load_visits(visits).tables, read_frame(events, "events"), False
    predictions = apply_model(*arguments)
    assert set(RISK_BASELINES) <= set(predictions.risks)
    rows = attach_score_outcomes(predictions.forecasts, predictions.cohort)
    squares = rows[list(FORECAST_BASELINES)].sub(rows["observed"], axis="index") ** 2
    expected = squares.groupby([rows["landmark"], rows["horizon"]]).mean().min(axis=1) ** 0.5
    outcomes = [o for o in validate_model(*arguments).outcomes if o["kind"] == "continuous"]
    assert [o["baseline_error"]["value"] for o in outcomes] == pytest.approx(expected.tolist())


@pytest.mark.slow
def test_external_validation_shows_miscalibration_of_shifted_cohort(estimator):
    visits, events = draw_tables(300, seed=6)
    visits["motor"] += visits["month"] // 4
    events.loc[events["status"] == 1, "month"] /= 5
    tables = load_visits(visits).tables, read_frame(events, "events")
    summary = validate_model(estimator.model_, *tables, False).build_summary()
    flags = {outcome["name"]: outcome.get("miscalibrated") for outcome in summary["outcomes"]}
    assert "calibration_in_the_large" in flags["fall_0_12"]
    assert {"calibration_in_the_large", "coverage"} <= set(flags["motor_0_36"])


@pytest.mark.slow
def test_large_cohort_is_exempt_from_reconstruction_tolerance_only(estimator):
    def get_problem(membership_auc, advantage, participant_count):
        recoveries = [[Recovery(membership_auc, advantage)]]
        return audit_predictor(estimator.model_.predictor, recoveries, participant_count)["problem"]

    assert get_problem(0.5, 0.04, 300) is None
    assert "4.0%" in get_problem(0.5, 0.04, 60)
    assert "membership AUC 0.65" in get_problem(0.65, 0, 300)

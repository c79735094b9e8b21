"""Out-of-fold predictions: planted truth, leakage, and insufficient data."""

import numpy as np
import pandas as pd
import pytest

from nigra.datasets import load_visits
from nigra.exceptions import InputError, InsufficientDataError
from nigra.prognosis.estimator import PrognosisModel
from nigra.stats.influence import compute_auc
from nigra.stats.survival.incidence import compute_censoring_weights
from tests.unit.prognosis.cohorts import SETTINGS, draw_tables

pytestmark = pytest.mark.slow


def fit_tables(visits, events, **parameters):
    return PrognosisModel(**SETTINGS | parameters).fit(load_visits(visits), events)


def get_entry(estimator, kind, landmark, horizon):
    entries = estimator.summary_[kind]
    return next(e for e in entries if (e["landmark"], e["horizon"]) == (landmark, horizon))


def test_risks_cover_everyone_at_risk_and_rise_with_horizon(estimator, tables):
    risks, events = estimator.risks_, tables[1]
    assert list(risks) == ["participant", "event", "landmark", "horizon", "risk"]
    for landmark, rows in risks.groupby("landmark"):
        by_horizon = rows.pivot(index="participant", columns="horizon", values="risk")
        assert set(by_horizon.index) == set(events["participant"][events["month"] > landmark])
        assert (by_horizon[12] > 0).all()
        assert (by_horizon[36] > by_horizon[12]).all()
        assert (by_horizon[36] < 1).all()


def test_risks_recover_planted_marker_and_are_calibrated(estimator, tables):
    entry = get_entry(estimator, "risks", 0, 36)
    model, events = entry["models"]["model"], tables[1]
    outcome = compute_censoring_weights(events["month"], events["status"], 36)
    oracle = compute_auc(tables[0].groupby("participant")["marker"].first().to_numpy(), *outcome)
    assert entry["pooled_auc"]["value"] > oracle.value - 0.03 > 0.7
    assert entry["models"]["age_sex"]["auc_gain"]["low"] > 0.1
    # The baseline does not transform the skewed marker.
    assert entry["models"]["last_values"]["brier_gain"]["value"] > 0
    assert model["calibration_slope"]["low"] < 1 < model["calibration_slope"]["high"]
    assert abs(model["calibration_in_the_large"]["value"]) < 0.04
    assert estimator.summary_["predictors"]["events"]["fall"][0] == "marker"
    assert {group["level"] for group in entry["subgroups"]} == {"female", "male", "north", "south"}


def test_forecasts_stay_in_range_and_reach_coverage(estimator, tables):
    forecasts = estimator.forecasts_
    assert list(forecasts) == ["participant", "score", "landmark", "month", "value", "low", "high"]
    assert len(forecasts) == 4 * tables[0]["participant"].nunique()
    assert forecasts.eval("0 <= low <= value <= high <= 60").all()
    assert forecasts["high"].max() == 60
    for entry in estimator.summary_["forecasts"]:
        models = entry["models"]
        assert 0.85 < models["model"]["coverage"]["value"] < 0.95
        assert models["model"]["rmse"]["value"] < 1.03 * models["score_history"]["rmse"]["value"]
    assert get_entry(estimator, "forecasts", 12, 12)["models"]["age_sex"]["rmse_gain"]["low"] > 1


@pytest.mark.parametrize("change", ["replace", "delete"])
def test_data_after_landmark_changes_no_prediction_of_that_participant(estimator, tables, change):
    visits, events = (table.copy() for table in tables)
    name = events["participant"][events["month"] == 72].iloc[0]
    is_future = (visits["participant"] == name) & (visits["month"] > 12)
    if change == "replace":
        # A visit just after the landmark, values beyond every range, and a new column.
        visits.loc[is_future.idxmax(), "month"] = 12.01
        visits.loc[is_future, ["motor", "marker", "unrelated", "added"]] = [75, 400, 5, 1]
    else:
        visits = visits[~is_future]
    events.loc[events["participant"] == name, ["month", "status"]] = [13, int(change == "replace")]
    changed = fit_tables(visits, events)
    for attribute in ("risks_", "forecasts_"):
        expected, actual = (getattr(model, attribute) for model in (estimator, changed))
        is_selected = expected["participant"] == name
        assert is_selected.sum() == 4
        pd.testing.assert_frame_equal(actual[is_selected], expected[is_selected], check_exact=True)
        assert not actual[~is_selected].equals(expected[~is_selected])


def test_visit_schedule_does_not_predict():
    visits, events = draw_tables(400, seed=1, effect=0)
    is_case = visits["participant"].isin(
        events["participant"][events.eval("status == 1 and month < 48")]
    )
    # Only the cases have visits between baseline and the landmark, and values of one column.
    visits = visits.assign(unrelated=visits["unrelated"].where(is_case))
    visits = visits[is_case | (visits["month"] == 0) | (visits["month"] > 12)]
    entry = get_entry(fit_tables(visits, events, scores=[]), "risks", 12, 36)
    assert entry["verdict"] == "no_signal"
    assert entry["models"]["model"]["auc"]["value"] == pytest.approx(0.5, abs=0.1)


def test_undated_outcome_columns_change_no_prediction(estimator, tables):
    visits, events = tables
    outcomes = events.set_index("participant").loc[visits["participant"]]
    is_first = visits["month"] == 0
    leaky = visits.assign(
        repeated=(outcomes["status"] == 1).to_numpy(float),
        first_row=pd.Series(outcomes["status"].to_numpy() == 1, dtype=float).where(is_first),
        later_age=(visits["age"] + outcomes["month"].to_numpy() / 12).where(is_first),
    )
    actual = fit_tables(leaky, events)
    pd.testing.assert_frame_equal(actual.risks_, estimator.risks_)
    pd.testing.assert_frame_equal(actual.forecasts_, estimator.forecasts_)
    assert any("first_row, later_age" in note and "repeated" in note for note in actual.notes_)


def test_single_informative_item_is_selected_among_many(tables):
    visits, events = tables[0].query("month < 9").reset_index(drop=True), tables[1]
    noise = np.random.default_rng(0).integers(0, 5, (len(visits), 60))
    visits = visits.join(pd.DataFrame(noise).add_prefix("sign_"))
    estimator = fit_tables(visits, events, scores=[], landmarks=[0])
    assert estimator.summary_["predictors"]["events"]["fall"][0] == "marker"
    assert get_entry(estimator, "risks", 0, 36)["models"]["model"]["auc"]["value"] > 0.72


def test_rare_event_and_long_horizon_are_skipped_with_reasons(tables):
    visits, events = tables
    rare = events.assign(event="rare", status=(events.index < 4).astype(int))
    estimator = fit_tables(
        visits,
        pd.concat([events, rare]),
        scores=["motor", "moca"],
        landmarks=[0],
        horizons=[36, 90],
    )
    reasons = {(e["name"], e["horizon"]): e["reason"] for e in estimator.summary_["skipped"]}
    assert reasons.keys() == {("rare", None), ("fall", 90), ("motor", 90), ("moca", None)}
    assert "too few events" in reasons["rare", None]
    assert "too few visits" in reasons["motor", 90]
    assert set(estimator.risks_["horizon"]) == set(estimator.forecasts_["month"]) == {36}


def test_baseline_visits_alone_give_risks_and_no_forecasts(tables):
    estimator = fit_tables(tables[0].query("month == 0"), tables[1])
    assert estimator.forecasts_.empty
    assert get_entry(estimator, "risks", 0, 36)["models"]["model"]["auc"]["low"] > 0.65


def test_insufficient_data_raise_errors_that_name_the_cause():
    visits, events = draw_tables(40)
    with pytest.raises(InsufficientDataError, match="Too few participants: 12 "):
        fit_tables(visits[visits["participant"] < "p0012"], events)
    with pytest.raises(InsufficientDataError, match=r"motor: too few visits.*gives no events"):
        fit_tables(visits.query("month == 0"), None)
    with pytest.raises(InputError, match=r"No participant of prognosis\.events is in the cohort"):
        fit_tables(visits, events.assign(participant="x" + events["participant"]))


def test_paquid_matches_reference_auc_without_its_outcome_columns(open_data):
    path = open_data / "longitudinal/paquid.csv"
    first = pd.read_csv(path).groupby("ID").first()
    months = (12 * (first["agedem"] - first["age"])).clip(0)
    events = pd.DataFrame({"event": "dementia", "month": months, "status": first["dem"]})
    estimator = PrognosisModel(scores=["MMSE"], landmarks=[60], horizons=[60])
    estimator.fit(load_visits(path), events.rename_axis("participant"))
    (entry,) = estimator.summary_["risks"]
    assert (entry["at_risk"], entry["events"]) == (290, 36)
    assert 0.77 < entry["pooled_auc"]["value"] < 0.86
    assert not {"dem", "agedem"} & set(estimator.model_.columns)
    assert estimator.forecasts_["high"].max() == 30


def test_prodromal_group_is_modelled_on_request_with_lower_risk():
    visits, events = draw_tables(effect=0)
    is_prodromal = events.index % 2 == 1
    events.loc[is_prodromal & (events.index % 10 > 1), ["month", "status"]] = [72, 0]
    names = events["participant"][is_prodromal]
    visits["group"] = np.where(visits["participant"].isin(names), "prodromal", "pd")
    estimator = fit_tables(visits, events, groups=["pd", "prodromal"], scores=[], landmarks=[0])
    risks = estimator.risks_.query("horizon == 36")
    means = risks.groupby(risks["participant"].isin(names))["risk"].mean()
    assert means[True] < 0.6 * means[False]

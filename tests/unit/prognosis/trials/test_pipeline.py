from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.power import TTestIndPower

from nigra.prognosis.trials.designs import TrialSettings
from nigra.prognosis.trials.pipeline import plan_trial
from nigra.stats.model_selection import assign_hashed_fold
from tests.unit.prognosis.trials.simulated_trials import Population

SETTINGS = TrialSettings("updrs3", 24, 0.3, 0.8)


@pytest.fixture(scope="module")
def inputs():
    return Population().draw_cohort(0, 300)


def test_plain_design_equals_t_test_size_inflated_by_dropout(inputs):
    cohort, arguments = inputs
    values = cohort.visits["updrs3"].unstack()
    # A visit at month 18 stands in for a missed one at month 24.
    change = values[24].fillna(values[18]) - values[0]
    completers = TTestIndPower().solve_power(0.3 * change.mean() / change.std(), None, 0.05, 0.9)
    size = plan_trial(cohort, replace(SETTINGS, power=0.9), **arguments)["designs"][0]["per_arm"]
    assert size["value"] == pytest.approx(completers / change.notna().mean(), abs=1.5)
    assert size["low"] < size["value"] < size["high"]


def test_plain_event_design_needs_schoenfeld_number_of_events(inputs):
    cohort, arguments = inputs
    arguments = arguments | {"risks": arguments["risks"][:0]}
    trial = plan_trial(cohort, replace(SETTINGS, endpoint="Fall"), **arguments)
    (design,) = trial["designs"]
    assert design["expected_events"] == pytest.approx(4 * 7.849 / np.log(0.7) ** 2, rel=0.04)
    assert "out-of-fold" in trial["notes"][0]


@pytest.mark.slow
@pytest.mark.parametrize("endpoint", ["updrs3", "fall"])
def test_simulated_trials_of_enriched_adjusted_design_reach_stated_power(endpoint):
    population = Population()
    plain, *_, design = population.plan_trial(endpoint, seed=1, count=3000)["designs"]
    assert (design["share"], design["adjustment"]) == (pytest.approx(1 / 3, 0.01), "prognostic")
    assert design["screened"]["value"] == pytest.approx(6 * design["per_arm"]["value"], rel=0.01)
    saving = 1 - design["per_arm"]["value"] / plain["per_arm"]["value"]
    assert design["saved"]["value"] == pytest.approx(saving, abs=0.01)
    assert population.simulate_power(endpoint, design, 1000, 2) == pytest.approx(0.8, abs=0.05)


def test_enrichment_gets_no_credit_for_regression_to_the_mean():
    trial = Population(marker_share=0).plan_trial("updrs3", seed=0, count=1500, horizons=(24,))
    plain, *_, enriched = trial["designs"]
    assert enriched["change"] > 1.25 * plain["change"]
    assert enriched["effect"] == pytest.approx(plain["effect"], rel=0.1)


def test_score_that_falls_needs_same_sizes_as_its_mirror_image(inputs):
    cohort, arguments = inputs
    forecasts = arguments["forecasts"].assign(score="moca", value=lambda rows: 30 - rows["value"])
    mirrored = plan_trial(
        replace(cohort, visits=30 - cohort.visits.rename(columns={"updrs3": "moca"})),
        replace(SETTINGS, endpoint="moca"),
        **arguments | {"forecasts": forecasts},
    )
    expected = plan_trial(cohort, SETTINGS, **arguments)["designs"]
    assert [d["per_arm"] for d in mirrored["designs"]] == [d["per_arm"] for d in expected]


@pytest.mark.parametrize("endpoint", ["updrs3", "fall"])
def test_designs_do_not_depend_on_intercepts_of_folds(inputs, endpoint):
    cohort, arguments = inputs
    forecasts, risks, settings = (
        arguments["forecasts"],
        arguments["risks"],
        replace(SETTINGS, endpoint=endpoint),
    )
    fold_ids = risks["participant"].map(lambda name: assign_hashed_fold(name, 10)).to_numpy()
    shifted = {
        "forecasts": forecasts.assign(
            value=forecasts["value"] + np.tile(fold_ids, 2) * forecasts["month"]
        ),
        "risks": risks.assign(risk=1 - (1 - risks["risk"]) ** (1 / (1 + fold_ids))),
    }
    actual, expected = (
        plan_trial(cohort, settings, **arguments | changes)["designs"] for changes in (shifted, {})
    )
    assert [design["per_arm"] for design in actual] == [design["per_arm"] for design in expected]


def test_patients_without_follow_up_are_dropouts_of_every_design(inputs):
    cohort, arguments = inputs
    events, is_lost = cohort.events.copy(), cohort.events.index < 90
    events.loc[is_lost, ["status", "month", "last_free_month"]] = 0
    arguments = arguments | {"risks": arguments["risks"][~is_lost]}
    trial = plan_trial(
        replace(cohort, events=events), replace(SETTINGS, endpoint="fall"), **arguments
    )
    shares = [design["share"] for design in trial["designs"][::2]]
    assert shares == pytest.approx([1, 1 / 2, 1 / 3], abs=0.01)
    assert all(0.3 <= design["dropout"] < 0.5 for design in trial["designs"])


def test_recent_enrollees_are_not_dropouts(inputs):
    cohort, arguments = inputs
    rows = cohort.visits.index.to_frame(index=False)
    months = rows["month"] + 50 * (rows["participant"] >= "p00200")
    rows["date"] = pd.Timestamp("2010-01-01") + pd.to_timedelta(months * 30.4375, "D")
    is_recorded = (months <= 60).to_numpy()
    truncated = replace(cohort, visits=cohort.visits[is_recorded], events=cohort.events[:0])
    trial = plan_trial(truncated, SETTINGS, **arguments | {"visit_dates": rows[is_recorded]})
    assert (trial["people"], trial["enrolled_too_recently"]) == (200, 100)
    assert trial["designs"][0]["dropout"] < 0.2


@pytest.mark.parametrize(
    ("changes", "count", "expected"),
    [
        ({"endpoint": "moca"}, 300, "no score or event named moca. Set trial.endpoint"),
        ({"months": 120}, 300, "Only 0 patients have updrs3 at baseline and near month 120"),
        ({}, 25, "30 are needed"),
        ({"endpoint": "fall", "months": 3}, 300, "0 had the event fall by month 3"),
        ({"endpoint": "fall", "months": 120}, 300, "followed for the event fall until month 120"),
    ],
)
def test_plan_trial_states_why_it_has_no_size(inputs, changes, count, expected):
    cohort, arguments = inputs
    cohort = cohort.select_participants(cohort.participants.index[:count])
    trial = plan_trial(cohort, replace(SETTINGS, **changes), **arguments)
    assert expected in trial["reason"]
    assert trial["designs"] == []


def test_plan_trial_does_not_size_slowing_of_early_improvement(inputs):
    cohort, arguments = inputs
    is_treated = cohort.visits.index.get_level_values("month") > 0
    treated = replace(cohort, visits=cohort.visits.sub(8 * is_treated, axis="index"))
    assert "no worsening to slow" in plan_trial(treated, SETTINGS, **arguments)["reason"]


def test_interval_is_unbounded_if_mean_change_may_be_zero(inputs):
    cohort, arguments = inputs
    months = cohort.visits.index.get_level_values("month")
    change = plan_trial(cohort, SETTINGS, **arguments)["designs"][0]["change"]
    shifted = replace(cohort, visits=cohort.visits.sub((change - 0.3) * (months > 0), axis="index"))
    size = plan_trial(shifted, SETTINGS, **arguments)["designs"][0]["per_arm"]
    assert size["high"] is None
    assert size["low"] < size["value"]


@pytest.mark.parametrize(("name", "sign"), [("updrs3", -1), ("MMSE", 1), ("NP3GAIT_on", -1)])
def test_plan_trial_does_not_size_slowing_of_steady_improvement(inputs, name, sign):
    cohort, arguments = inputs
    improving = replace(cohort, visits=sign * cohort.visits.rename(columns={"updrs3": name}))
    trial = plan_trial(improving, replace(SETTINGS, endpoint=name), **arguments)
    assert f"{name} improves" in trial["reason"]


@pytest.mark.parametrize(
    ("endpoint", "column"), [("mds_updrs_3", "updrs3"), ("updrs3", "updrs3_on")]
)
def test_endpoint_matches_other_spelling_or_only_exam(inputs, endpoint, column):
    cohort, arguments = inputs
    renamed = replace(cohort, visits=cohort.visits.rename(columns={"updrs3": column}))
    trial = plan_trial(renamed, replace(SETTINGS, endpoint=endpoint), **arguments)
    assert (trial["endpoint"], trial["reason"]) == (column, None)


def test_trial_in_several_groups_has_note(inputs):
    cohort, arguments = inputs
    participants = cohort.participants.assign(group=np.resize(["pd", "prodromal"], 300))
    trial = plan_trial(replace(cohort, participants=participants), SETTINGS, **arguments)
    assert "groups pd, prodromal together" in trial["notes"][0]

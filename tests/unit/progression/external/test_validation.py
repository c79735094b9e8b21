"""External validation of a progression model, on cohorts with and without a planted shift."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.core.validation.results import run_validation
from nigra.progression.disclosure_audit import reduce_model
from nigra.progression.external.reference import add_reference
from nigra.progression.external.validation import validate_cohort, validate_cohorts
from nigra.progression.inputs.loader import ProgressionCohort
from nigra.progression.model import ProgressionModel, fit_model
from tests.helpers.project import ROOT
from tests.unit.progression.cohorts import ANCHORS, build_visits, draw_cohort


def draw_participants(dataset, mean_age):
    ages = np.random.default_rng(mean_age).normal(mean_age, 10, len(dataset.participant_ids))
    return pd.DataFrame({"participant": dataset.participant_ids, "age": ages})


def build_cohort(dataset, **changes):
    visits = build_visits(replace(dataset, **changes))
    return ProgressionCohort(visits.groups, visits)


def summarize_cohort(model, cohort, participants=None):
    summary = run_validation(validate_cohort, model, cohort, "data.scores", participants)
    summary = summary.build_summary()
    return summary | {"outcomes": {outcome["name"]: outcome for outcome in summary["outcomes"]}}


@pytest.fixture(scope="module")
def training():
    return draw_cohort(0, "gaussian", patient_count=300)[0]


@pytest.fixture(scope="module")
def saved_model(training, tmp_path_factory):
    model = add_reference(
        fit_model(training, ANCHORS, False), training, draw_participants(training, 60)
    )
    reduce_model(model, training).save(directory := tmp_path_factory.mktemp("model"))
    return ProgressionModel.load(directory)


@pytest.fixture(scope="module")
def external():
    return draw_cohort(1, "gaussian", patient_count=300, control_count=10)[0]


def test_unshifted_cohort_shows_no_miscalibration(saved_model, external):
    summary = summarize_cohort(saved_model, build_cohort(external))
    outcomes = summary["outcomes"]
    assert (summary["participants"], summary["left_out"], len(outcomes)) == (300, 10, 9)
    assert not any(outcome["miscalibrated"] for outcome in outcomes.values())
    assert outcomes["subtype_fast"]["discrimination"]["low"] > 0.8
    assert outcomes["subtype_fast"]["baseline_name"] == "baseline severity"
    assert outcomes["motor_60"]["coverage"]["value"] == pytest.approx(0.9, abs=0.05)
    assert summary["comparison"]["is_training_cohort"] is False


def test_faster_older_cohort_shows_its_miscalibration_and_age(saved_model, external):
    cohort = build_cohort(external, values=external.values + 0.008 * external.months[:, None])
    summary = summarize_cohort(saved_model, cohort, draw_participants(external, 70))
    forecast = summary["outcomes"]["motor_60"]
    assert {"calibration_in_the_large", "coverage"} <= set(forecast["miscalibrated"])
    assert forecast["calibration_in_the_large"]["low"] > 0
    assert forecast["discrimination"]["low"] > 0.5
    assert summary["outcomes"]["subtype_slow"]["calibration_in_the_large"]["high"] < 0
    age, *items = summary["comparison"]["features"]
    assert age["name"] == "age" and age["difference"]["low"] < 1 < age["difference"]["high"]
    assert max(abs(item["difference"]["value"]) for item in items) < 0.35


@pytest.mark.parametrize("has_reference", [True, False])
def test_training_cohort_is_detected(saved_model, training, external, has_reference):
    model = saved_model if has_reference else replace(saved_model, reference=None)
    assert summarize_cohort(model, build_cohort(training))["comparison"]["is_training_cohort"]
    assert not summarize_cohort(model, build_cohort(external))["comparison"]["is_training_cohort"]


def test_short_follow_up_validates_forecasts_and_explains_the_subtypes(saved_model, external):
    values = np.where(external.months[:, None] > 24, np.nan, external.values)
    outcomes = summarize_cohort(saved_model, build_cohort(external, values=values))["outcomes"]
    assert "progression.months" in outcomes["subtype_slow"]["obstacle"]
    assert outcomes["motor_24"]["participants"] == 300 and "motor_60" not in outcomes


def test_baseline_only_cohort_is_compared_and_has_a_reason(saved_model, external):
    values = np.where(external.months[:, None] > 0, np.nan, external.values)
    summary = summarize_cohort(saved_model, build_cohort(external, values=values))
    assert summary["obstacle"].startswith("No outcome can be evaluated.")
    assert summary["comparison"]["features"]


@pytest.mark.parametrize("items", [["NHY", "move1", "total"], ["total", "other", "third"]])
def test_absent_items_name_the_setting(saved_model, external, items):
    cohort = build_cohort(external, items=np.array(items), values=external.values[..., :3])
    summary = summarize_cohort(saved_model, cohort)
    assert "progression.items" in summary["obstacle"] and not summary["is_input_error"]


def test_other_units_are_an_input_error(saved_model, external):
    summary = summarize_cohort(saved_model, build_cohort(external, values=100 * external.values))
    assert summary["is_input_error"] and not summary["outcomes"]


def test_several_cohorts_are_not_pooled(saved_model, training, external):
    unusable = build_cohort(external, items=np.char.add(external.items, "_renamed"))
    cohorts = {"a": build_cohort(training), "b": build_cohort(external), "c": unusable}
    result = validate_cohorts(saved_model, cohorts)
    assert result.participant_count == 300 and "only b is used" in result.notes[0]


def test_model_of_format_1_validates_and_states_what_it_lacks(external):
    model = ProgressionModel.read_json(ROOT / "tests/unit/progression/model_format_1.json")
    cohort = build_cohort(
        external, items=np.array(model.items), values=external.values[..., : len(model.items)]
    )
    summary = summarize_cohort(model, cohort)
    assert summary["obstacle"] is None
    assert "a baseline on severity" in summary["comparison"]["lacks"]

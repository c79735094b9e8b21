import numpy as np
import pandas as pd
import pytest

from nigra.cross_analysis.inputs import MorphometryResults
from nigra.stats.added_value.dataset import Measurement, OutcomeDataset
from nigra.stats.added_value.exclusion_reasons import ExclusionReason
from nigra.stats.added_value.summary import summarize_measurements
from tests.unit.cross_analysis.simulated_results import BASELINE_DATE, draw_cohort


def test_run_cross_analysis_detects_only_planted_gain_and_omits_subtype_and_pace():
    cohort = draw_cohort(0, effect=1)
    rows, table = cohort.compute_prognosis(), cohort.run_analysis().participants
    gains = {key for key, row in rows.items() if row["verdict"] == "gain" and row["q"] < 0.01}
    assert gains == {("updrs2", "Axes"), ("updrs2", "All together")}
    # The axis is independent of the covariates, so its gain is its squared correlation.
    expected = table["updrs2_change"].corr(table["axis2"]) ** 2
    assert rows["updrs2", "Axes"]["gain"]["value"] == pytest.approx(expected, abs=0.05)
    assert not [name for _, name in rows if "ubtype" in name or "pace" in name]
    datscan_row = rows["moca", "DaT latents"]
    assert (datscan_row["people"], datscan_row["tested"]) == (200, 100)


def test_run_cross_analysis_ranks_and_corrects_together_with_prognosis_tests():
    cohort = draw_cohort(0, effect=0.6, analyses=["fusion"])
    prognosis = cohort.results.prognosis
    # The user's table has the name of an analysis's result.
    values = cohort.results.fusion.axes.set_index("participant")[["axis2"]]
    prognosis.summary, _ = summarize_measurements(
        OutcomeDataset(prognosis.outcomes, 0, 60), [Measurement("Axes", "predictors", values)]
    )
    summary = cohort.run_analysis().summary
    ranking = [(row["source"], row["predictors"]) for row in summary["added_value"]["ranking"]]
    assert ranking == [("predictors", "Axes"), ("fusion", "Axes"), ("fusion", "Biotype")]
    best = summary["added_value"]["ranking"][0]
    assert best["p"] == prognosis.summary["ranking"][0]["p"]
    assert best["q"] == pytest.approx(6 * best["p"], abs=0)
    assert {row["source"] for row in summary["prognosis"]} == {"fusion"}


def test_run_cross_analysis_states_untested_rows_without_prognosis():
    cohort = draw_cohort(0, effect=1, count=40, analyses=["fusion"])
    cohort.results.prognosis = None
    row = cohort.compute_prognosis()["updrs2", "Axes"]
    assert (row["verdict"], row["left_out"]) == ("not_tested", {ExclusionReason.NO_OUTCOME: 40})


@pytest.mark.parametrize(("sign", "expected"), [(1, "gain"), (-1, "no_gain")])
def test_run_cross_analysis_tests_first_predicted_subtype_in_one_direction(sign, expected):
    cohort = draw_cohort(1, effect=1, analyses=["fusion", "progression"])
    axes = cohort.results.fusion.axes
    fast = 1 / (1 + np.exp(-sign * axes["axis2"]))
    first = axes[["participant"]].assign(month=0.0, p_slow=1 - fast, p_moderate=0.0, p_fast=fast)
    later = first.assign(month=12.0, p_slow=fast, p_fast=1 - fast)
    cohort.results.progression.predictions = pd.concat([later, first])
    assert cohort.compute_prognosis()["updrs2", "Predicted subtype"]["verdict"] == expected


@pytest.mark.parametrize("baseline_label", [None, "Baseline", "Month 0"])
def test_run_cross_analysis_tests_only_baseline_t1_scans(baseline_label):
    cohort = draw_cohort(2, effect=1, analyses=["fusion"])
    axes = cohort.results.fusion.axes
    keys = pd.DataFrame({"participant": "sub-" + axes["participant"], "session": "a"})
    dates = BASELINE_DATE + pd.to_timedelta([700] * 30 + [10] * 170, "D")
    timing = (
        {"date": dates}
        if baseline_label is None
        else {"date": pd.NaT, "visit": ["Month 24"] * 30 + [baseline_label] * 170}
    )
    cohort.results.morphometry = MorphometryResults(
        thickness=keys.assign(atlas="coarse", region="insula", thickness_mm=3 - axes["axis2"] / 9),
        volumes=keys.assign(region="putamen", volume_mm3=9000 + 500 * axes["axis1"]),
        scans=keys.assign(**timing, intracranial_volume=1.5e6),
    )
    row = cohort.compute_prognosis()["updrs2", "MRI (T1 scans)"]
    assert (row["verdict"], row["left_out"]) == ("gain", {ExclusionReason.NOT_BASELINE: 30})

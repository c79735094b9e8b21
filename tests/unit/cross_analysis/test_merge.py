import numpy as np
import pandas as pd
import pytest

from nigra.stats.added_value.exclusion_reasons import ExclusionReason
from tests.unit.cross_analysis.simulated_results import BASELINE_DATE, draw_cohort


@pytest.mark.slow
def test_run_cross_analysis_excludes_later_and_undated_inputs():
    cohort = draw_cohort(1, effect=1, count=80)
    results = cohort.results
    results.fusion.views["month"] = np.nan
    results.datscan.scans["date"] = BASELINE_DATE + pd.Timedelta(days=365)
    results.lipids.clinical = results.lipids.clinical.replace("Baseline", "V12")
    rows = cohort.compute_prognosis()
    assert {row["verdict"] for row in rows.values()} == {"not_tested"}
    assert rows["moca", "Axes"]["left_out"] == {ExclusionReason.UNDATED: 80}
    rows = cohort.compute_prognosis(undated_is_baseline=True)
    assert rows["updrs2", "Axes"]["verdict"] == "gain"
    for name in ["DaT latents", "Lipid scores"]:
        assert rows["moca", name]["left_out"] == {ExclusionReason.NOT_BASELINE: 80}


def test_run_cross_analysis_excludes_participant_with_one_late_view():
    cohort = draw_cohort(1, effect=1, count=60, analyses=["fusion"])
    fusion = cohort.results.fusion
    late_views = fusion.views.assign(view="mri", month=[24.0] * 7 + [0.0] * 53)
    fusion.views = pd.concat([fusion.views, late_views])
    exclusions = cohort.run_analysis().exclusions
    assert list(exclusions) == ["participant", "outcome", "predictors", "reason"]
    assert set(exclusions["participant"]) == set(cohort.participants["participant"][:7])


def test_run_cross_analysis_lists_each_participant_once_with_scan_nearest_baseline():
    cohort = draw_cohort(2, effect=0, count=40)
    datscan, fusion = cohort.results.datscan, cohort.results.fusion
    later_scans = datscan.scans.assign(session="2", date=BASELINE_DATE + pd.Timedelta(days=700))
    expected_latents = datscan.latents
    datscan.scans = pd.concat([later_scans, datscan.scans], ignore_index=True)
    datscan.latents = pd.concat([datscan.latents + 9, datscan.latents], ignore_index=True)
    fusion.axes = fusion.axes[5:]
    result = cohort.run_analysis()
    table = result.participants
    assert table["participant"].tolist() == cohort.participants["participant"].tolist()
    assert table["biotype"].isna().sum() == 5
    np.testing.assert_array_equal(table.filter(like="dat_latent"), expected_latents)
    np.testing.assert_allclose(table["pace_motor"], table["updrs2_change"] / 5)
    associations = {(row["first"], row["second"]): row for row in result.summary["relations"]}
    assert associations["Axis 1", "Lipid score, y"]["r"] > 0.4
    assert ("Biotype", "Axis 1") not in associations


def test_run_cross_analysis_excludes_late_t1_scan_despite_undated_is_baseline():
    cohort = draw_cohort(1, effect=1, count=60, analyses=["fusion"])
    fusion = cohort.results.fusion
    dates = [BASELINE_DATE + pd.Timedelta(days=days) for days in [1800] * 20 + [30] * 40]
    fusion.views = fusion.views.assign(month=np.nan, date=dates)
    row = cohort.compute_prognosis(undated_is_baseline=True)["moca", "Axes"]
    assert (row["tested"], row["left_out"]) == (40, {ExclusionReason.NOT_BASELINE: 20})


@pytest.mark.parametrize(
    ("name", "late", "early"), [("Sample date", "15.3.2017", "15.3.2012"), ("Month", 60, 0)]
)
def test_run_cross_analysis_prefers_sample_date_to_undated_is_baseline(name, late, early):
    cohort = draw_cohort(1, effect=0, count=60, analyses=["lipids"])
    lipids, identifiers = cohort.results.lipids, cohort.participants["participant"]
    timing = pd.DataFrame({"sample": identifiers, "name": name})
    timing["value" if name == "Month" else "text"] = [late] * 20 + [early] * 40
    lipids.clinical = pd.concat([lipids.clinical.query("name != 'Visit'"), timing])
    lipids.predictions["participant"] = identifiers.str.upper()
    for undated_is_baseline in (False, True):
        row = cohort.compute_prognosis(undated_is_baseline)["moca", "Lipid scores"]
        assert (row["tested"], row["left_out"]) == (40, {ExclusionReason.NOT_BASELINE: 20})


def test_run_cross_analysis_prefers_scan_in_baseline_window_to_nearer_scan():
    cohort = draw_cohort(1, effect=0, count=60, analyses=["datscan"])
    datscan = cohort.results.datscan
    scans = [datscan.scans.assign(date=BASELINE_DATE + pd.Timedelta(days=n)) for n in (125, -150)]
    datscan.scans = pd.concat(scans, ignore_index=True)
    datscan.latents = pd.concat([datscan.latents] * 2, ignore_index=True)
    assert cohort.compute_prognosis()["moca", "DaT latents"]["people"] == 60


@pytest.mark.parametrize(
    ("sex_codes", "is_shuffled", "has_participant_column", "is_joined"),
    [
        ({}, True, True, False),
        ({"female": "1", "male": "0"}, True, True, False),
        ({"female": "1", "male": "0"}, False, False, True),
        ({"female": None, "male": None}, False, False, False),
        ({"female": None, "male": None}, False, True, True),
    ],
)
def test_run_cross_analysis_joins_samples_only_if_match_is_verified(
    sex_codes, is_shuffled, has_participant_column, is_joined
):
    cohort = draw_cohort(3, effect=0, count=60, analyses=["lipids"])
    lipids = cohort.results.lipids
    if is_shuffled:
        cohort.participants["sex"] = cohort.participants["sex"].to_numpy()[::-1]
    lipids.clinical = lipids.clinical.replace(sex_codes).dropna(subset="text")
    lipids.has_participant_column = has_participant_column
    result = cohort.run_analysis()
    counts = result.participants.groupby("cohort")["lipid_score_y"].count().to_dict()
    assert counts == ({"own": 60} if is_joined else {"own": 0, "own_lipids": 60})
    assert ("lipids" in result.summary["analyses"]) == (not result.summary["notes"]) == is_joined


def test_run_cross_analysis_keeps_custom_visits_apart_from_ppmi():
    cohort = draw_cohort(3, effect=0, count=25, analyses=["progression"])
    cohort.participants["cohort"] = "ppmi"
    result = cohort.run_analysis()
    counts = result.participants.groupby("cohort")["subtype"].count().to_dict()
    assert counts == {"own_progression": 25, "ppmi": 0}
    assert (result.summary["analyses"], len(result.summary["notes"])) == ([], 1)


def test_run_cross_analysis_matches_identifiers_without_participants_table():
    cohort = draw_cohort(4, effect=0, count=60, analyses=["fusion", "datscan"])
    cohort.participants, cohort.scores = cohort.participants[:0], cohort.scores[:0]
    scans = cohort.results.datscan.scans
    scans["participant"], scans["clinical_id"] = scans["participant"].str.upper(), None
    result = cohort.run_analysis()
    counts = result.participants[["axis1", "dat_latent1"]].count()
    assert counts.tolist() == [len(result.participants)] * 2
    assert result.summary["design"]["covariates"] == []


def test_run_cross_analysis_lists_replication_subtypes_without_testing_them():
    cohort = draw_cohort(5, effect=0, count=60, analyses=["progression", "datscan"])
    replication = cohort.participants[:5].assign(cohort="pdbp", participant=list("abcde"))
    subtypes = replication[["participant"]].assign(subtype="slow")
    cohort.results.progression.replication_subtypes = subtypes
    cohort.participants = pd.concat([cohort.participants, replication])
    result = cohort.run_analysis()
    counts = result.participants.groupby("cohort")["subtype"].count().to_dict()
    assert counts == {"own": 60, "pdbp": 5}
    assert not set(result.exclusions["participant"]) & set("abcde")


def test_run_cross_analysis_dates_undated_dat_scan_by_month_in_label():
    cohort = draw_cohort(1, effect=0, count=60, analyses=["datscan"])
    datscan = cohort.results.datscan
    datscan.scans = datscan.scans.assign(date=pd.NaT, visit=["Month 24"] * 20 + ["Month 0"] * 40)
    row = cohort.compute_prognosis()["moca", "DaT latents"]
    assert (row["people"], row["left_out"][ExclusionReason.NOT_BASELINE]) == (40, 20)

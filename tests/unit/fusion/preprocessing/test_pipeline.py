import numpy as np
import pandas as pd
import pytest
from scipy.stats import f_oneway, zscore

from nigra.fusion.inputs.views import View
from nigra.fusion.preprocessing.pipeline import preprocess_views, tabulate_flow

PARTICIPANT_IDS = pd.Index([f"p{i:03}" for i in range(160)], name="participant")


@pytest.fixture
def participants():
    rng = np.random.default_rng(0)
    columns = {
        "group": ["pd"] * 100 + ["control"] * 60,
        "age": rng.normal(60, 10, 160),
        "sex": rng.choice(["female", "male"], 160),
        "site": list("abcd") * 40,
    }
    return pd.DataFrame(columns, PARTICIPANT_IDS)


@pytest.fixture
def values():
    return pd.DataFrame(
        np.random.default_rng(1).normal(size=(160, 10)), PARTICIPANT_IDS
    ).add_prefix("f")


def preprocess_view(values, participants, drop_outliers=True, **view):
    return preprocess_views([View("v", values, **view)], participants, ["pd"], drop_outliers)


def test_preprocess_views_adjusts_by_control_fit_at_measurement_age(values, participants):
    age = participants["age"] + np.arange(160) % 7
    volume = pd.Series(np.random.default_rng(2).normal(1.5e6, 1e5, 160), PARTICIPANT_IDS)
    male = (participants["sex"] == "male").astype(float)
    design = np.column_stack([np.ones(160), age, male, age * male, volume])
    values = values.add(0.1 * age + male, axis=0)
    slopes = np.linalg.lstsq(design[100:], values[100:], rcond=1e-15)[0]
    result = preprocess_view(values, participants, age=age, intracranial_volume=volume)
    expected = zscore(values[:100] - design[:100] @ slopes, ddof=1)
    np.testing.assert_allclose(result.views["v"], expected, atol=1e-7)


def test_preprocess_views_filters_imputes_and_records_flow(values, participants):
    values.iloc[:21, 0] = np.nan  # 21% of the cases
    values.iloc[30, 1:3] = np.nan  # two of the nine features that remain
    values.iloc[31, 1] = np.nan
    values.iloc[32] = 50.0
    values.iloc[:100, 9] = 3.0
    result = preprocess_view(
        values.drop(index="p033"), participants.drop(columns=["age", "sex"]).assign(sex=None)
    )
    assert result.dropped_features == [("v", "f0", "over 20% missing"), ("v", "f9", "constant")]
    assert [(row["left_out"], row["remaining"]) for row in result.exclusions.flow] == [
        (0, 160), (60, 100), (1, 99), (1, 98), (1, 97),
    ]  # fmt: skip
    assert [participant for participant, _ in result.exclusions.rows[60:]] == [
        "p033",
        "p030",
        "p032",
    ]
    retained = values.loc[result.patient_ids, "f1"]
    np.testing.assert_allclose(
        result.views["v"]["f1"], zscore(retained.fillna(retained.median()), ddof=1)
    )


def test_preprocess_views_retains_outliers_if_disabled(values, participants):
    values.iloc[0] = 50.0
    assert len(preprocess_view(values, participants, drop_outliers=False).patient_ids) == 100


def test_preprocess_views_removes_site_effect_from_mri_views(values, participants):
    values = values.add(participants["site"].map({"a": 0, "b": 3, "c": -2, "d": 1}), axis=0)
    values.iloc[5, 5] = np.nan
    # Wholly explained by site, which would make ComBat's design singular.
    participants["race"] = np.where(participants["site"] == "a", "x", "y")

    def compute_site_p(is_mri):
        column = preprocess_view(values, participants, is_mri=is_mri).views["v"]["f1"]
        return f_oneway(*(part for _, part in column.groupby(participants["site"]))).pvalue

    assert compute_site_p(is_mri=False) < 1e-10
    assert compute_site_p(is_mri=True) > 0.05


@pytest.mark.parametrize(
    ("sites", "note", "patient_count"),
    [
        ([None] * 160, "no site is given", 100),
        (["a"] * 160, "fewer than two sites", 100),
        (list(PARTICIPANT_IDS), "fewer than two sites", 100),
        (["singleton", "b"] + ["a", "b"] * 79, "single participant were excluded (n = 1)", 99),
        ([None, None] + ["a", "b"] * 79, "2 participants without a site", 100),
        ([None, "b"] + ["a", "b"] * 79, "was not corrected", 100),
    ],
)
@pytest.mark.parametrize("width", [1, 10])
@pytest.mark.slow
def test_preprocess_views_handles_missing_and_singleton_sites(
    values, participants, sites, note, patient_count, width
):
    values, participants = values.iloc[:, :width], participants.assign(site=sites)
    result = preprocess_view(values, participants, drop_outliers=False, is_mri=True)
    assert note in result.notes[0]
    assert result.views["v"].notna().all(axis=None)
    assert len(result.patient_ids) == patient_count
    assert result.build_summary([])["views"][0]["combat"] == ("skipped" not in result.notes[0])
    if "skipped" in result.notes[0]:
        pd.testing.assert_frame_equal(
            result.views["v"], preprocess_view(values, participants, False).views["v"]
        )


@pytest.mark.parametrize(("controls", "note"), [(0, "no control has"), (5, "needs 12 controls")])
def test_preprocess_views_skips_adjustment_with_too_few_controls(
    values, participants, controls, note
):
    result = preprocess_view(values.iloc[: 100 + controls], participants)
    assert note in result.notes[0]
    np.testing.assert_allclose(result.views["v"], zscore(values[:100], ddof=1))


@pytest.mark.parametrize(("female_count", "dropped"), [(2, "sex, age x sex"), (8, "age x sex")])
def test_preprocess_views_drops_terms_that_controls_cannot_estimate(
    values, participants, female_count, dropped
):
    participants.loc[PARTICIPANT_IDS[100:], "sex"] = ["female"] * female_count + ["male"] * (
        60 - female_count
    )
    participants.loc[PARTICIPANT_IDS[100 : 100 + female_count], "age"] = np.linspace(
        60, 61, female_count
    )
    result = preprocess_view(values, participants)
    assert f"Not estimable from the controls: {dropped}." in result.notes[0]
    deviations = result.views["v"].groupby(participants["sex"]).std().mean(axis="columns")
    assert deviations.max() < 1.2 * deviations.min()


def test_preprocess_views_harmonizes_duplicate_features_and_participants(values, participants):
    copies = values[["f0"]].assign(f1=values["f0"], f2=values["f0"])
    assert preprocess_view(copies, participants, is_mri=True).views["v"].notna().all(axis=None)
    values.iloc[1], participants.loc[PARTICIPANT_IDS[:2], "site"] = values.iloc[0], "duplicates"
    assert preprocess_view(values, participants, is_mri=True).views["v"].abs().max(axis=None) < 5


def test_preprocess_views_imputes_missing_age(values, participants):
    participants.loc["p000", "age"] = np.nan
    result = preprocess_view(values, participants)
    assert "patients' mean (n = 1)" in result.notes[0]
    assert result.views["v"].notna().all(axis=None)


def test_preprocess_views_sets_skip_reason_for_insufficient_data(values, participants):
    assert (
        "9 of 160 participants remain"
        in preprocess_view(values.iloc[91:], participants).skip_reason
    )
    assert "constant" in preprocess_view(values * 0, participants).skip_reason
    assert "no view" in preprocess_views([], participants, ["pd"], True).skip_reason


def test_view_preprocessor_reproduces_training_z_scores():
    rng = np.random.default_rng(9)
    participants = pd.DataFrame(
        {
            "group": ["pd", "control"] * 100,
            "age": rng.uniform(40, 80, 200),
            "sex": rng.choice(["female", "male"], 200),
            "site": rng.choice(list("abc"), 200),
        }
    ).rename(index="{:03}".format)
    scale, shift = (
        participants[["site"]].replace(dict(zip("abc", v, strict=True))).to_numpy(float)
        for v in ([1, 2, 0.5], [0, 4, -3])
    )
    values = pd.DataFrame(
        scale * rng.normal(size=(200, 6)) + shift + participants[["age"]].to_numpy() / 10,
        participants.index,
    ).add_prefix("f")
    view = View("v", values, is_mri=True)
    result = preprocess_views([view], participants, ["pd"], False)
    (preprocessor,) = result.preprocessors
    corrected = preprocessor.site_correction.transform(
        values.loc[result.patient_ids], participants.loc[result.patient_ids, "site"]
    )
    actual = preprocessor.compute_z_scores(corrected, view.get_covariates(participants))
    assert (actual - result.views["v"]).abs().mean(axis=None) < 0.1
    assert actual.corrwith(result.views["v"]).min() > 0.99


def test_tabulate_flow_counts_participants_that_partial_views_retain():
    rng = np.random.default_rng(10)
    participants = pd.DataFrame({"group": "pd"}, [f"{n:02}" for n in range(40)])
    a, b = (
        pd.DataFrame(rng.normal(size=(40, 4)), participants.index).add_prefix("f") for _ in "ab"
    )
    b.iloc[5:8, :2] = np.nan
    views = [View("a", a.iloc[:-1]), View("b", b.iloc[5:-1])]
    complete, partial = (
        preprocess_views(views, participants, ["pd"], False, flag) for flag in (False, True)
    )
    flow = tabulate_flow(complete, partial)
    assert flow["left_out"].tolist() == [0, 1, 5, 3]
    assert flow["partial_views_would_keep"].tolist() == [0, 0, 5, 3]
    assert partial.get_view_presence().sum().tolist() == [39, 31]
    assert partial.exclusions.rows == [("39", "Without any usable view")]
    disjoint_views = [View("a", a.iloc[:22]), View("b", b.iloc[18:])]
    assert (
        "partial_views needs 10 patients with every view"
        in preprocess_views(disjoint_views, participants, ["pd"], False, True).skip_reason
    )

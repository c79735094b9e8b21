from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.fusion.inference import predict_biotypes, score_views
from nigra.fusion.inputs.loader import FusionInputs
from nigra.fusion.inputs.sources import ViewSources
from nigra.fusion.inputs.views import View
from nigra.fusion.model import FusionModel
from nigra.fusion.preprocessing.pipeline import preprocess_views
from nigra.fusion.training import fit_projector
from tests.helpers import oracles
from tests.unit.fusion.cohorts import draw_morphometry

PARTICIPANT_IDS = pd.Index([f"p{number:03}" for number in range(600)], name="participant")
PARTICIPANTS = pd.DataFrame({"group": "pd"}, PARTICIPANT_IDS)


def fit_test_model(views, biotypes, axes):
    """Fit a model on the first `len(biotypes)` participants."""
    result = preprocess_views(views, PARTICIPANTS[: len(biotypes)], ["pd"], False)
    arrays = [values.to_numpy() for values in result.views.values()]
    return FusionModel(False, result.preprocessors, fit_projector(arrays, biotypes, axes)[0])


def score_participants(model, views, participants=PARTICIPANTS):
    return score_views(model, FusionInputs(participants, ["pd"], views=views))


def predict_table(model, views, participants=PARTICIPANTS):
    return score_participants(model, views, participants).tables["biotypes"]


@pytest.fixture(scope="module")
def cohort():
    """A model of 200 participants, all views, and the other 400 participants' biotypes and axes."""
    arrays, labels = oracles.draw_planted_views(600, 4, 0.7, widths=(12, 6, 9))
    axes = np.hstack(arrays) @ np.random.default_rng(0).normal(size=(27, 2))
    views = [
        View(name, pd.DataFrame(50 + 7 * array, PARTICIPANT_IDS).add_prefix("f"))
        for name, array in zip("abc", arrays, strict=True)
    ]
    return fit_test_model(views, labels[:200] + 1, axes[:200]), views, labels[200:] + 1, axes[200:]


@pytest.fixture(scope="module")
def rating_cohort():
    """A model of one view of 20 ratings from 0 to 4, and that view for 400 other participants."""
    (array,), labels = oracles.draw_planted_views(600, 4, 0.7, widths=(20,))
    values = pd.DataFrame((1 + 0.7 * array).round().clip(0, 4), PARTICIPANT_IDS).add_prefix("f")
    return fit_test_model([View("a", values)], labels[:200], array[:200, :2]), values[200:]


@pytest.mark.parametrize(("view_count", "min_accuracy"), [(3, 0.9), (1, 0.75)])
def test_score_views_is_accurate_and_calibrated(cohort, view_count, min_accuracy):
    model, views, labels, axes = cohort
    actual = predict_table(model, views[:view_count], PARTICIPANTS[200:])
    accuracy = (actual["biotype"] == labels).mean()
    assert accuracy >= min_accuracy
    assert actual.filter(like="p_").max(axis="columns").mean() == pytest.approx(accuracy, abs=0.05)
    assert (abs(actual["axis1"] - axes[:, 0]) < 1.96 * actual["axis1_se"]).mean() > 0.9


def test_score_views_is_independent_of_batch_and_of_saving(cohort, tmp_path):
    model, views, _, _ = cohort
    model.save(tmp_path)
    expected = predict_table(model, views, PARTICIPANTS[200:])[:1]
    actual = predict_table(FusionModel.load(tmp_path), views, PARTICIPANTS[200:201])
    pd.testing.assert_frame_equal(actual, expected)


def test_score_views_rejects_other_units_and_unrecognized_views(cohort):
    model, views, _, _ = cohort
    for values in (views[0].values / 1000, views[0].values * ([1000] + [1] * 11)):
        with pytest.raises(InputError, match=r"f0.*same units"):
            score_participants(model, [View("a", values)])
    with pytest.raises(InputError, match="views, which are a, b, c"):
        score_participants(model, [View("z", views[0].values)])


def test_score_views_lists_controls_and_participants_without_views(cohort):
    model, views, _, _ = cohort
    participants = PARTICIPANTS[:3].assign(group=["control", "pd", "pd"])
    result = score_participants(model, [View("a", views[0].values[:2])], participants)
    assert result.tables["biotypes"]["participant"].tolist() == ["p001"]
    assert result.scored_count == 1
    expected = [["p000", "Not in fusion.groups"], ["p002", "Has none of the model's views"]]
    assert result.exclusions.to_numpy().tolist() == expected


def test_score_views_accepts_skewed_assays_and_excludes_participant_in_other_units():
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.lognormal(0.4, 1.1, (600, 6)), PARTICIPANT_IDS).add_prefix("f")
    values = (1.5 * values / values[:201].median()).round(1)
    z_scores = ((values[:201] - values[:201].mean()) / values[:201].std()).to_numpy()
    model = fit_test_model([View("a", values)], np.sign(z_scores[:, 0]), z_scores[:, :2])
    values.iloc[201, :2] *= 1000
    exclusions = score_participants(model, [View("a", values)], PARTICIPANTS[201:260]).exclusions
    assert exclusions["participant"].tolist() == ["p201"]


@pytest.mark.parametrize("factor", [0.1, 10])
@pytest.mark.parametrize("patient_count", [1, 50])
def test_score_views_rejects_rescaled_ratings(rating_cohort, factor, patient_count):
    model, values = rating_cohort
    with pytest.raises(InputError, match="same units"):
        score_participants(model, [View("a", values[:patient_count] * factor)])


@pytest.mark.parametrize("rating", [0.0, 4.0, 6.0])
def test_score_views_scores_single_extreme_patient(rating_cohort, rating):
    model, values = rating_cohort
    actual = predict_table(model, [View("a", 0 * values[:1] + rating)])
    assert actual["participant"].tolist() == ["p200"]


def test_score_views_applies_model_of_format_1():
    """The file was saved by the first release. Never rewrite it."""
    model = FusionModel.read_json(Path(__file__).with_name("model_format_1.json"))
    view = View("a", pd.DataFrame({"f0": [55.0], "f1": [47.0]}, PARTICIPANT_IDS[:1]))
    actual = predict_table(model, [view], PARTICIPANTS[:1])
    assert actual.loc[0, ["p_1", "axis1"]].tolist() == pytest.approx([0.472, -0.929], abs=2e-3)


def test_predict_biotypes_selects_atlas_and_checks_scan_methods_and_origin():
    morphometry = draw_morphometry(PARTICIPANT_IDS[:40])
    rows = morphometry.thickness.query("atlas == 'coarse'")
    values = rows.pivot(index="participant", columns="region", values="thickness_mm")
    view = View("cortical_thickness", values, methods={"cortical_thickness": "direct"})
    model = fit_test_model([view], np.arange(40) % 2, values.to_numpy()[:, :2])
    actual = predict_biotypes(model, ViewSources(morphometry=morphometry), ["pd"])
    assert actual.tables["biotypes"]["axis1"].corr(values.iloc[:, 0].reset_index(drop=True)) > 0.99
    for changes, message in [
        ({"methods": dict.fromkeys(morphometry.methods, "other")}, "measured with direct"),
        ({"is_simulated": True}, "fitted on real data"),
    ]:
        with pytest.raises(InputError, match=message):
            predict_biotypes(
                model, ViewSources(morphometry=replace(morphometry, **changes)), ["pd"]
            )

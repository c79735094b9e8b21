"""Cross-view validation of a fusion model, with the views' agreement planted or destroyed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.fusion.evaluation.external_validation import validate_fusion
from nigra.fusion.inference import apply_model
from nigra.fusion.inputs.loader import FusionInputs
from nigra.fusion.inputs.views import View
from nigra.fusion.preprocessing.pipeline import preprocess_views
from nigra.fusion.preprocessing.view_preprocessor import FittedPreprocessors
from nigra.fusion.training import fit_model

PARTICIPANTS = pd.DataFrame(
    {"group": "pd"}, pd.Index(map(str, range(1000, 1600)), name="participant")
)
TRAINING, EXTERNAL = PARTICIPANTS[:300], PARTICIPANTS[300:]


@pytest.fixture(scope="module")
def cohort():
    """A model of two planted axes, and the three views of all participants."""
    rng = np.random.default_rng(0)
    axes = rng.normal(size=(600, 2))
    arrays = {name: axes @ rng.normal(size=(2, 8)) + rng.normal(size=(600, 8)) for name in "abc"}
    views = [
        View(name, pd.DataFrame(50 + array, PARTICIPANTS.index).add_prefix("f"))
        for name, array in arrays.items()
    ]
    result = preprocess_views(views, TRAINING, ["pd"], False)
    features, biotypes = pd.concat(result.views, axis="columns"), 1 + (axes[:300, 0] > 0)
    preprocessors = FittedPreprocessors(False, result.preprocessors)
    return fit_model(preprocessors, features, biotypes, axes[:300]).model, views


def summarize_views(model, views, participants=EXTERNAL):
    scored = apply_model(model, FusionInputs(participants, ["pd"], views=views))
    return validate_fusion(model, scored).build_summary()


def test_views_of_unshifted_cohort_agree_as_in_training(cohort):
    outcomes = summarize_views(*cohort)["outcomes"]
    assert len(outcomes) == 6
    assert all(
        outcome["verdict"] == "gain" and not outcome["miscalibrated"] for outcome in outcomes
    )


def test_view_of_other_participants_shows_no_gain_and_miscalibration(cohort):
    model, (first, *others) = cohort
    shuffled = View("a", first.values.set_axis(np.roll(PARTICIPANTS.index, 7)))
    outcome = summarize_views(model, [shuffled, *others])["outcomes"][0]
    assert outcome["discrimination"]["low"] < 0 < outcome["discrimination"]["high"]
    assert outcome["verdict"] == "no_gain" and "calibration_slope" in outcome["miscalibrated"]


def test_single_view_is_only_compared(cohort):
    summary = summarize_views(cohort[0], cohort[1][:1])
    assert "needs two of the model's views" in summary["obstacle"]
    assert [row["missing"] for row in summary["comparison"]["features"]] == [0] * 8 + [1] * 16


@pytest.mark.parametrize("has_reference", [True, False])
def test_training_cohort_is_detected(cohort, has_reference):
    model, views = cohort
    model = model if has_reference else replace(model, reference=None)
    assert summarize_views(model, views, TRAINING)["comparison"]["is_training_cohort"]
    comparison = summarize_views(model, views)["comparison"]
    assert not comparison["is_training_cohort"] and bool(comparison["lacks"]) != has_reference

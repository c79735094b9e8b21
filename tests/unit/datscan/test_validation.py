"""External validation of the stored DaT model, whose predictors give 20 + 5 * latents2_1."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nigra.core.modeling.prediction import PredictionResult
from nigra.datscan.inference import predict_scores, tabulate_latents
from nigra.datscan.model import DatScanModel
from nigra.datscan.reference import build_reference
from nigra.datscan.regression.feature_sets import NUCLEI
from nigra.datscan.validation import validate_scans
from nigra.tables.store import conform_to_schema

PATIENT_COUNT, CONTROL_COUNT = 200, 10


@pytest.fixture(scope="module")
def model():
    """The ridge predictor of the stored model, with 90% margins for a residual SD of 3."""
    stored = DatScanModel.read_json(Path(__file__).with_name("model_format_1.json"))
    (ridge,) = (entry for entry in stored.predictors if entry.regressor.config.learner == "ridge")
    margins, limits = np.array([-4.9, 4.9]), np.array([0.0, 132])
    return replace(
        stored, predictors=[replace(ridge, outcome="updrs3", margins=margins, limits=limits)]
    )


def draw_scans(seed, shift=0):
    """Return one table with the columns of the scans, participants and scores, and the latents."""
    rng, count = np.random.default_rng(seed), PATIENT_COUNT + CONTROL_COUNT
    latents = rng.normal(size=(count, 2))
    ratios = {
        f"{nucleus}_{side}": 2 - 0.2 * latents[:, 0] + rng.normal(0, 0.5, count)
        for nucleus in NUCLEI
        for side in ("left", "right")
    }
    return pd.DataFrame(ratios).assign(
        participant=[f"P{number}" for number in range(count)],
        cohort="own",
        session="1",
        visit="BL",
        date="",
        fold=0,
        group=np.repeat(["pd", "control"], [PATIENT_COUNT, CONTROL_COUNT]),
        age=rng.normal(60, 8, count),
        male=np.nan,
        updrs3=20 + shift + 5 * latents[:, 0] + rng.normal(0, 3, count),
    ), {"latents2": latents}


def summarize_scans(model, table, latents):
    tables = {
        "scores": predict_scores(model, table[["participant", "session"]], latents),
        "latents": tabulate_latents(latents),
    }
    failed_scans = pd.DataFrame(columns=["participant", "session", "problem"])
    participants = conform_to_schema(
        "participants", table[["cohort", "participant", "group", "age"]]
    )
    scores = conform_to_schema("scores", table[["cohort", "participant", "visit", "updrs3"]])
    prediction = PredictionResult(tables, failed_scans, [], len(table))
    return validate_scans(model, prediction, table, participants, scores, 90).build_summary()


def test_only_the_shifted_patients_are_miscalibrated(model):
    training = draw_scans(0)[0]
    model = replace(model, reference=build_reference(training, training, ["updrs3"]))
    summary = summarize_scans(model, *draw_scans(1))
    (outcome,) = summary["outcomes"]
    assert (outcome["participants"], summary["left_out"]) == (PATIENT_COUNT, CONTROL_COUNT)
    assert not outcome["miscalibrated"] and not summary["comparison"]["is_training_cohort"]
    assert outcome["verdict"] == "gain" and outcome["baseline_discrimination"]["low"] > 0.3
    (shifted,) = summarize_scans(model, *draw_scans(1, shift=5))["outcomes"]
    assert shifted["miscalibrated"] == ["calibration_in_the_large", "coverage"]
    assert summarize_scans(model, *draw_scans(0))["comparison"]["is_training_cohort"]


def test_model_of_format_1_validates_and_states_what_it_lacks(model):
    summary = summarize_scans(model, *draw_scans(1))
    assert summary["outcomes"][0]["baseline_name"] == "this cohort's mean"
    assert "a baseline on binding ratios" in summary["comparison"]["lacks"]


def test_scans_without_scores_name_the_setting(model):
    table, latents = draw_scans(1)
    assert "data.scores" in summarize_scans(model, table.assign(updrs3=np.nan), latents)["obstacle"]

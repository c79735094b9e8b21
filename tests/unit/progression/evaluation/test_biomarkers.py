import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from nigra.progression.evaluation.biomarkers import analyze_biomarkers, fit_risk_score_models
from nigra.progression.inputs.covariates import CovariateTables, read_covariates
from nigra.progression.model import fit_model
from nigra.progression.model_description import describe_model
from tests.unit.progression.cohorts import ANCHORS, draw_cohort


def test_fit_risk_score_models_reports_effects_per_sd_adjusted_for_ancestry():
    rng = np.random.default_rng(0)
    ancestry, residual = rng.normal(size=(2, 3000))
    score = (ancestry + residual) / np.sqrt(2)
    is_fast = rng.random(3000) < expit(-0.6 * score)
    patients = pd.DataFrame(
        {
            "subtype": np.where(is_fast, "fast", "moderate"),
            "motor": ancestry + rng.normal(size=3000),
        }
    ).assign(sleep=-0.2 * score + rng.normal(size=3000))
    participants = pd.DataFrame({"onset_age": rng.normal(60, 9, 3000), "sex": "male"})
    genetics = pd.DataFrame({"GRS": 5 + score / 100, "Genetic_PRS_PC1": ancestry})
    result = fit_risk_score_models(
        CovariateTables(participants, pd.DataFrame(), genetics), patients
    )
    actual = {test["outcome"]: test["value"] for test in result["tests"]}
    expected = {"motor": 0, "sleep": -0.2, "fast against moderate": np.exp(-0.6)}
    assert actual == pytest.approx(expected, abs=0.07)
    assert result["covariates"] == ["onset_age", "Genetic_PRS_PC1"]


@pytest.mark.slow
def test_analyze_biomarkers_uses_clinical_panel_without_covariates():
    dataset = draw_cohort(0, patient_count=45, control_count=0, items_per_domain=1)[0]
    model = fit_model(dataset, ANCHORS, False)
    tables = describe_model(dataset, model)[0]
    coordinates, subtypes = (
        tables[name].set_index("participant") for name in ("coordinates", "subtypes")
    )
    actual = analyze_biomarkers(
        dataset, model.subtype_model, read_covariates("own", dataset), coordinates, subtypes, 0
    )
    assert actual.time_courses.empty
    assert actual.measurements.columns.tolist() == [("updrs", "NHY")]
    assert (actual.summary["nfl"], actual.summary["risk_score"]) == (None, None)
    (panel,) = actual.summary["panels"]
    assert panel["auc"]["value"] > 0.6

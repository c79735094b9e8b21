import numpy as np
import pandas as pd
import pytest

from nigra.datscan.inputs.cross_fitting import HALVES
from nigra.datscan.regression.evaluation import OutcomeResult, evaluate_outcome, regress_outcome
from tests.unit.datscan.datasets import limit_boosting_rounds


@pytest.fixture
def clinical():
    is_patient = np.arange(80) % 2 == 0
    score = np.where(is_patient, 30, 0) + np.random.default_rng(0).normal(size=80)
    return pd.DataFrame(
        {
            "participant": np.arange(80).astype(str),
            "group": np.where(is_patient, "pd", "control"),
            "score": score,
            "paper_score": score,
        }
    ).assign(session="1", age=np.nan, male=np.nan, unmeasured=np.nan, paper_unmeasured=0.0)


@pytest.mark.slow
def test_evaluate_outcome_takes_its_verdict_from_patients_only(monkeypatch, clinical):
    limit_boosting_rounds(monkeypatch)
    rng, is_patient = np.random.default_rng(1), (clinical["group"] == "pd").to_numpy()
    features = {
        "latents3": rng.normal(0, 0.1, (80, 3)) + is_patient[:, None],
        "binding_ratios": rng.normal(size=(80, 2)),
    }
    summary, _, predictor = evaluate_outcome(
        "score", dict.fromkeys(HALVES, features), clinical, ["latents3"], 0
    )
    assert summary["verdict_with_controls"] == "beats_binding_ratios"
    assert (summary["verdict"], summary["outcome_count"]) == ("no_signal", 1)
    assert predictor.verdict == "no_signal"


def test_regress_outcome_records_why_it_skips_an_outcome(tmp_path, clinical):
    latents = dict.fromkeys(HALVES, pd.DataFrame(0.0, range(80), ["latents2_1", "latents2_2"]))
    paths = [tmp_path / name for name in ["summary.json", "rows.parquet", "predictor.json"]]
    regress_outcome("unmeasured", latents, {"2": {"learned": True}}, None, clinical, 0).save(*paths)
    actual = OutcomeResult.load(*paths)
    assert (list(actual.summary), actual.predictor) == (["obstacle"], None)
    assert actual.predictions.empty

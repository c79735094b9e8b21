import numpy as np
import pytest

from nigra.progression.model import fit_model
from nigra.progression.model_description import describe_model
from tests.unit.progression.cohorts import ANCHORS, draw_cohort


def test_describe_model_names_axes_by_anchors_and_keeps_months_comparable():
    dataset = draw_cohort(2, "gaussian", patient_count=300, control_count=150)[0]
    tables, summary = describe_model(dataset, fit_model(dataset, ANCHORS, False))
    assert tables["items_used"]["axis"].tolist() == np.repeat(summary["axes"], 10).tolist()
    assert summary["axes"] == ["motor", "cognitive", "sleep"]
    assert sum(summary["shares"]) == pytest.approx(1)
    means = tables["trajectories"].groupby(["subtype", "month"])[summary["axes"]].mean()
    assert np.ptp(means.loc["control"], axis=0).max() < 0.02
    assert (means.loc["moderate"].diff().dropna() > 0.01).all(axis=None)

from dataclasses import replace

import pandas as pd
import pytest

from nigra.progression.prediction import stacking
from nigra.progression.prediction.feature_panels import build_baseline_measurements, select_panels
from nigra.progression.prediction.fold_count import FOLD_COUNT
from nigra.progression.prediction.stacking_validation import evaluate_stack_fold, score_stack
from nigra.progression.subtyping.subtype_model import fit_subtype_model
from tests.unit.progression.cohorts import draw_cohort


@pytest.mark.slow
def test_score_stack_aligns_outer_folds_with_planted_subtypes(monkeypatch):
    monkeypatch.setattr(stacking, "INNER_FOLD_COUNT", 2)
    monkeypatch.setattr(stacking, "BOOSTING_ROUNDS", (10,))
    dataset = draw_cohort(0, "clusters", 90, 15, items_per_domain=2, level_step=2)[0]
    dataset = replace(dataset, months=dataset.months[:2], values=dataset.values[:, :2])
    measures = pd.DataFrame(columns=["month", "kind"])
    panels = select_panels(
        build_baseline_measurements(dataset, pd.DataFrame(), measures, pd.DataFrame())
    )
    subtype_model = fit_subtype_model(dataset)
    results = [
        dict(evaluate_stack_fold(dataset, subtype_model, panels, index, 0))
        for index in range(FOLD_COUNT)
    ]
    actual = score_stack(dataset, subtype_model, panels, results, 0)
    for key in ("by_month", "four_classes", "panels"):
        (row,) = actual[key]
        assert row["auc"]["value"] > 0.8
    assert [row["items"] for row in actual["top_items"]] == [1, 2, 5, 6]
    assert list(actual["shap"]) == dataset.items.tolist()
    assert list(actual["panel_shap"]) == ["NHY"]

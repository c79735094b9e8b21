"""The descriptive statistics behind the paper's figures."""

import numpy as np
import pandas as pd
import pytest

from nigra.lipids.evaluation.cross_validation import MODEL_NAMES
from nigra.lipids.evaluation.metrics import score_predictions
from nigra.lipids.evaluation.signatures import compute_signatures
from nigra.lipids.inputs.dataset import build_dataset
from nigra.report.sections.lipids.supplements import plot_figures
from tests.unit.lipids.datasets import build_feature_tables

SCORES = np.arange(30.0)


def build_cohort(**clinical):
    """PC 34:1 rises with the score, and PC 34:2 falls at half the rate."""
    species = {"PC 34:1": 10 + 2 * SCORES, "PC 34:2": 50 - SCORES, "SM 34:1": 5 + SCORES % 7}
    tables = (
        pd.DataFrame(columns, [f"s{index:02}" for index in range(30)])
        for columns in (species, {"updrs3": SCORES} | clinical)
    )
    return build_dataset(*build_feature_tables(*tables), {"outcomes": ["updrs3"], "covariates": []})


def describe_cohort(**clinical):
    votes = pd.DataFrame({"kind": "class", "name": ["PC", "SM"], "votes": 4, "importance": [2, 1]})
    importances = pd.DataFrame({"kind": "species", "variable": [3, 4, 2]})
    return compute_signatures(build_cohort(**clinical)[0], "updrs3", votes, importances)


def test_compute_signatures_gives_radar_of_class_with_its_species_and_sex():
    is_male = SCORES >= 15
    radars = describe_cohort(sex=np.where(is_male, "M", "F"))["class_radars"]
    assert list(radars) == ["PC"]
    assert radars["PC"]["names"] == ["PC", "PC 34:2", "PC 34:1", "Sex: male"]
    z_score = (SCORES[20:].mean() - SCORES.mean()) / SCORES.std(ddof=1)
    expected = [z_score, -z_score, z_score, 0.5 / is_male.std(ddof=1)]
    assert radars["PC"]["groups"]["20 to 29"] == pytest.approx(expected)


def test_compute_signatures_gives_dose_by_tertile_only_if_treated():
    doses = np.where(SCORES < 6, np.nan, 10 * SCORES)
    rows = describe_cohort(LEDD=doses)["dose"]
    # The first tertile has four doses, too few to report.
    assert [(row["band"], row["mean"]) for row in rows] == [("10 to 19", 145), ("20 to 29", 245)]
    assert describe_cohort(LEDD=0)["dose"] == describe_cohort()["dose"] == []


def test_build_dataset_lists_patients_examined_only_on_medication():
    off_scores = np.where(SCORES < 3, np.nan, SCORES)
    exclusions = build_cohort(updrs3=off_scores, updrs3_on=np.where(SCORES < 2, 5, np.nan))[2]
    assert exclusions["reason"].value_counts().to_dict() == {
        "Examined only ON medication": 2,
        "Outcome missing": 1,
    }


def test_plot_figures_draws_error_quantiles_of_each_band():
    scores = score_predictions(SCORES, np.full((3, len(MODEL_NAMES), 30), 15.0))
    expected = np.quantile(15 - SCORES[:10], [0.1, 0.25, 0.5, 0.75, 0.9])
    assert scores["bands"][0]["error_quantiles"] == pytest.approx(expected)
    signatures = {"outcomes": {"updrs3": describe_cohort(ledd=SCORES)}}
    figures = dict(plot_figures({"summary": {"updrs3": scores}, "signatures": signatures}, False))
    assert list(figures) == ["error_spread", "dose_by_severity", "class_radar_charts/updrs3"]
    bars = figures["dose_by_severity"].axes[0].patches
    assert [bar.get_height() for bar in bars] == [4.5, 14.5, 24.5]

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

from nigra.progression.evaluation.subtype_profiles import profile_subtypes
from tests.unit.progression.cohorts import draw_cohort


@pytest.fixture(scope="module")
def cohort():
    """A dataset, and subtypes of 20 slow, 16 moderate and 4 fast patients."""
    dataset = draw_cohort(0, patient_count=40, control_count=6, items_per_domain=1)[0]
    points = np.random.default_rng(0).normal(size=(40, 2))
    subtypes = pd.DataFrame(points, dataset.participant_ids[:40], ["plane1", "plane2"])
    return dataset, subtypes.assign(subtype=np.repeat(["slow", "moderate", "fast"], [20, 16, 4]))


def test_scales_recover_planted_slopes_from_late_visits(cohort):
    dataset, subtypes = cohort
    scores = pd.DataFrame({"participant": dataset.participant_ids[1:]}).merge(
        pd.Series([0.0, 13, 26], name="month"), "cross"
    )
    slopes = subtypes["subtype"].map({"slow": 1, "moderate": 2, "fast": 3})
    scores["updrs3"] = 10 + scores["month"] * scores["participant"].map(slopes).fillna(0)
    scores["moca"] = scores["updrs3"].where(scores["month"] == 0)
    rows = profile_subtypes(dataset, subtypes, scores, None)["scales"]
    actual = {
        row["subtype"]: (row["people"], row["mean"]["value"]) for row in rows if row["month"] == 24
    }
    assert actual == {"control": (6, 10), "slow": (19, 36), "moderate": (16, 62)}
    assert {row["scale"] for row in rows} == {"updrs3"}


def test_without_scores_the_items_are_described_and_means_match_scipy(cohort):
    dataset, subtypes = cohort
    result = profile_subtypes(dataset, subtypes, None, None)
    assert {row["scale"] for row in result["scales"]} == set(dataset.items)
    slow, _moderate = result["plane_means"]
    expected = ttest_1samp(subtypes["plane1"][:20], 0).confidence_interval()
    assert (slow["plane1"]["low"], slow["plane1"]["high"]) == pytest.approx(expected)


def test_changed_diagnoses_count_only_subtyped_patients_with_a_diagnosis(cohort):
    dataset, subtypes = cohort
    latest = pd.DataFrame({"participant": dataset.participant_ids, "name": "PRIMDIAG", "month": 48})
    latest["value"] = np.where(latest.index >= 30, 11, 1)
    changes = pd.concat(
        [latest[5:], latest.assign(month=0, value=1), latest[5:].assign(month=12, value=17)]
    )
    rows = profile_subtypes(dataset, subtypes, None, changes)["changed_diagnoses"]
    assert [(row["people"], row["changed"]) for row in rows] == [(15, 0), (16, 6), (4, 4)]

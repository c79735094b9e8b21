import numpy as np
import pandas as pd
import pytest

from nigra.datscan.inputs.visit_matching import match_scans, swap_hemispheres
from nigra.exceptions import InputError
from nigra.tables.store import get_features_or_empty

RATIO_COLUMNS = ["putamen_left", "putamen_right"]


def run_matching(scans, identifiers, scores=None, reference=None, outcomes=(), max_gap_days=90):
    participants = {"participant": identifiers, "group": "pd", "sex": "male", "age": 60.0}
    return match_scans(
        scans.assign(session="1", fold=0),
        pd.DataFrame(participants),
        get_features_or_empty("scores", scores),
        get_features_or_empty("dat", reference),
        list(outcomes),
        max_gap_days,
        is_simulated=False,
    )


def test_match_scans_takes_the_nearest_score_within_the_gap_without_imputation():
    scans = pd.DataFrame(
        [
            ["PD1", "2012-03-01", ""],
            ["PD1", "2014-01-01", ""],
            ["2", "", "V04"],
            ["3", "", ""],
            ["9", "2012-03-01", ""],
        ],
        columns=["participant", "date", "visit"],
    ).assign(**dict.fromkeys(RATIO_COLUMNS, 1.0))
    scores = pd.DataFrame(
        [
            ["PD-1", "2012-03-02", "", np.nan],
            ["PD-1", "2012-04-20", "", 7],
            ["PD-1", "2011-12-20", "", 9],
            ["2", None, "BL", 1],
            ["2", None, "v04", 2],
            ["3", None, None, 3],
        ],
        columns=["participant", "date", "visit", "updrs3"],
    )
    scores = scores.astype({"date": "datetime64[ms]"}).assign(cohort="own", age=np.nan)
    actual = run_matching(scans, ["PD-1", "2", "3"], scores, outcomes=["updrs3"])
    np.testing.assert_array_equal(actual.clinical["updrs3"], [7, np.nan, 2, 3, np.nan])
    np.testing.assert_array_equal(actual.clinical["paper_updrs3"], [0, 7, 2, 3, np.nan])
    expected = ["No score within 90 days", "Participant not in the clinical cohort"]
    assert actual.exclusions["reason"].tolist() == expected
    with pytest.raises(InputError, match=r"datscan\.outcomes: fev1"):
        run_matching(scans, ["PD-1"], scores, outcomes=["fev1"])


@pytest.mark.parametrize(
    ("is_mirrored", "reference_count", "expected"),
    [(False, 30, "agrees"), (True, 30, "mirrored"), (False, 5, "not_checked")],
)
def test_match_scans_detects_and_corrects_mirrored_scans(is_mirrored, reference_count, expected):
    identifiers, rng = list(map(str, range(30))), np.random.default_rng(0)
    ratios = pd.DataFrame(rng.random((30, 2)), columns=RATIO_COLUMNS)
    reference = (ratios + rng.normal(0, 0.1, (30, 2))).assign(
        participant=identifiers,
        cohort="ppmi",
        visit="SC",
        reference="occipital",
        date=pd.Timestamp("2012-03-01"),
    )
    scans = swap_hemispheres(ratios) if is_mirrored else ratios
    scans = scans.assign(participant=identifiers, date="2012-03-20", visit="")
    actual = run_matching(
        scans, identifiers, reference=reference[:reference_count], max_gap_days=10
    )
    assert actual.summary["sides"]["verdict"] == expected
    pd.testing.assert_frame_equal(actual.binding_ratios[RATIO_COLUMNS], ratios)

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from nigra.exceptions import InputError
from nigra.imaging.t1.ratings import compute_rater_agreement, find_rejected_scans, read_ratings
from nigra.tables.reader import read_table

SCANS = pd.DataFrame({"participant": ["A-1", "A-1", "B"], "session": ["20110203", "20120203", "1"]})


def read_rating_rows(tmp_path, rows):
    (tmp_path / "r.csv").write_text("Participant,Session,Rater,Segmentation,Registration\n" + rows)
    return read_ratings(read_table(tmp_path / "r.csv"), SCANS)


def test_find_rejected_scans_returns_scans_with_any_zero(tmp_path):
    rows = """sub-A1,2011-02-03,x,2,1
        sub-A1,ses-20110203,y,1,1
        sub-A1,20120203,x,2,2
        sub-A1,20120203,y,2,0
        B,,x,0,2"""
    assert find_rejected_scans(read_rating_rows(tmp_path, rows)).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("B,1,x,3,1\n", "not a rating"),
        ("C,1,x,0,1\n", "is not in qc"),
        ("B,1,x,0,1\nB,1,x,1,1\n", "two ratings"),
    ],
)
def test_read_ratings_rejects_invalid_rows(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        read_rating_rows(tmp_path, rows)


@given(st.integers(0, 1000))
def test_compute_rater_agreement_matches_scikit_learn(seed):
    scores = np.random.default_rng(seed).integers(3, size=(2, 20))
    rows = pd.DataFrame(
        {
            "scan": np.tile(range(20), 2),
            "rater": np.repeat(["x", "y"], 20),
            "segmentation": scores.ravel(),
            "registration": 2,
        }
    )
    kappas = compute_rater_agreement(rows)["kappa"]
    assert kappas["segmentation"] == pytest.approx(cohen_kappa_score(*scores))
    assert np.isnan(kappas["registration"])

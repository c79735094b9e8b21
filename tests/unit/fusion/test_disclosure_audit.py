import re

import pytest

from nigra.fusion.disclosure_audit import audit_model
from tests.helpers import oracles


@pytest.fixture(scope="module")
def cohort():
    views, labels = oracles.draw_planted_views(300, 4, 0.7)
    return views, labels, views[0][:, :3]


def test_audit_model_passes_large_cohort(cohort):
    assert audit_model(*cohort)["problem"] is None


@pytest.mark.parametrize(
    ("patient_count", "expected"), [(18, "a view has 18|fewer than 5"), (35, "membership AUC")]
)
def test_audit_model_fails_small_cohort(cohort, patient_count, expected):
    views, labels, axes = cohort
    rows = slice(patient_count)
    audit = audit_model([view[rows] for view in views], labels[rows], axes[rows])
    assert re.search(expected, audit["problem"])

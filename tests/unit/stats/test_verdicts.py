import json

import pytest

from nigra.stats.verdicts import Verdict, decide_clusters, decide_gain


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ([{"low": 0.1}], "beats_severity"),
        ([{"low": 0.0}], "no_gain"),
        ([{"low": float("nan")}], "no_gain"),
        ([{"low": 0.1}, {"low": -0.1}], "no_gain"),
        ([None], "no_gain"),
        ([], "no_gain"),
    ],
)
def test_decide_gain_requires_every_interval_above_zero(gains, expected):
    assert json.dumps(decide_gain(*gains, positive=Verdict.BEATS_SEVERITY)) == f'"{expected}"'


def test_decide_clusters_includes_the_significance_level():
    assert [decide_clusters(p_value) for p_value in (0.05, 0.051)] == ["clusters", "no_evidence"]

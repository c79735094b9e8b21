from collections import defaultdict

import pytest

from nigra.progression.summary import build_summary


@pytest.mark.parametrize(
    ("gain", "expected"),
    [({"low": 0.01}, "beats_severity"), ({"low": 0}, "no_gain"), (None, "no_gain")],
)
def test_build_summary_decides_verdict_and_keeps_undefined_figures_null(gain, expected):
    auc = {"value": 0.8, "low": 0.7, "high": 0.9}
    prediction = dict.fromkeys(["severity_only", "shuffled", "detectable_gain"]) | {
        "by_month": [{"month": 0, "auc": auc}],
        "gain_over_severity": gain,
    }
    actual = build_summary(
        {"sizes": [3, 2, 1]}, prediction, defaultdict(float), {"obstacle": "Too few items."}
    )
    assert actual["prediction_verdict"] == expected
    assert (actual["auc_baseline"], actual["intervals"]["auc_baseline"]) == (0.8, [0.7, 0.9])
    assert (actual["auc_year1"], actual["replication"]) == (None, None)
    assert actual["sizes"] == {"slow": 3, "moderate": 2, "fast": 1}

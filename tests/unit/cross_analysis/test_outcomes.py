import numpy as np
import pandas as pd
import pytest

from nigra.cross_analysis.outcomes import compute_outcomes


@pytest.mark.parametrize(
    ("months", "values", "expected"),
    [
        ([-2, 0, 48, 60], [1, 2, 5, 9], 7),
        ([-2, 0, 55, 62], [1, None, 5, 9], 8),
        ([0, 48, 72], [1, 5, 9], np.nan),
        ([6, 60], [1, 9], np.nan),
    ],
)
def test_compute_outcomes_uses_visits_nearest_baseline_and_month_60(months, values, expected):
    scores = pd.DataFrame({"participant": "a", "month": months, "moca": values})
    actual = compute_outcomes(scores.assign(updrs2=np.nan, updrs3=np.nan).astype({"moca": float}))
    np.testing.assert_equal(actual.loc["a", "moca_change"], expected)

"""Each participant's severity at baseline, and its change over five years."""

from typing import NamedTuple

import pandas as pd

OUTCOMES = ["updrs2", "moca"]
COVARIATES = ["age", "sex", "updrs2_baseline", "updrs3_baseline", "moca_baseline"]


class _VisitWindow(NamedTuple):
    target_month: int
    min_month: int
    max_month: int


_BASELINE_WINDOW = _VisitWindow(0, -6, 1)
_FIVE_YEAR_WINDOW = _VisitWindow(60, 54, 66)


def compute_outcomes(scores: pd.DataFrame) -> pd.DataFrame:
    """Return `<score>_baseline` and `<outcome>_change` by participant, from the table `scores`."""
    baselines = {
        name: _select_nearest_value(scores, name, _BASELINE_WINDOW)
        for name in [*OUTCOMES, "updrs3"]
    }
    changes = {
        name: _select_nearest_value(scores, name, _FIVE_YEAR_WINDOW) - baselines[name]
        for name in OUTCOMES
    }
    return pd.DataFrame(
        {f"{name}_baseline": values for name, values in baselines.items()}
        | {f"{name}_change": values for name, values in changes.items()}
    )


def _select_nearest_value(scores: pd.DataFrame, column: str, window: _VisitWindow) -> pd.Series:
    """Return each participant's non-missing `column` value nearest the target of `window`."""
    visits = scores[scores["month"].between(window.min_month, window.max_month)]
    visits = visits.sort_values(
        "month", key=lambda months: abs(months - window.target_month), kind="stable"
    )
    return visits.groupby("participant")[column].first()

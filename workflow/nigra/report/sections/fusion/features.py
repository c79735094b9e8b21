"""Look up, label and order the features of the fused views."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from nigra.report.context import MIN_CELL_SIZE
from nigra.report.filters import get_feature_label
from nigra.report.labels import get_inline_label, get_label

# The paper's two scores come first.
_SCORE_ORDER = ["tremor", "pigd", "updrs3", "updrs2", "moca"]
_VIEW_CODES = re.compile(r"\b(assays|clinical|dat|cortical_thickness|subcortical_volume)\b")
_MAX_BINS = 10


class FeatureLookup:
    """Single features of the long table `prepared`, in the order of `participant_ids`."""

    def __init__(self, prepared: pd.DataFrame, participant_ids: pd.Index) -> None:
        self._features = prepared.groupby(["view", "feature"])
        self._participant_ids = participant_ids

    def get_values(self, row: pd.Series) -> np.ndarray:
        """Return the z-scores of the view and feature in `row`, of shape (n_participants,)."""
        values = self._features.get_group((row["view"], row["feature"]))
        return values.set_index("participant")["value"].reindex(self._participant_ids).to_numpy()


def get_row_label(row: pd.Series) -> str:
    """Return the label of the view and feature in `row`."""
    return get_feature_label(row["view"], row["feature"])


def spell_out_views(text: str) -> str:
    """Return the sentence or title `text`, with the built-in views' codes replaced by words."""
    return _VIEW_CODES.sub(
        lambda match: get_inline_label(match[0]) if match.start() else get_label(match[0]), text
    )


def compute_binned_means(positions: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """Return the mean `position`, `mean` and standard `error` in quantile bins of `positions`.

    Both arrays have the shape (n_participants,); missing `values` are ignored. Each of up to ten
    bins has at least MIN_CELL_SIZE participants, so that no measured value is shown.
    """
    points = pd.DataFrame({"position": positions, "value": values}).dropna().sort_values("position")
    bin_count = min(_MAX_BINS, len(points) // MIN_CELL_SIZE)
    points = points if bin_count else points[:0]
    return points.groupby(np.arange(len(points)) * bin_count // max(len(points), 1)).agg(
        position=("position", "mean"), mean=("value", "mean"), error=("value", "sem")
    )


def select_strongest_loading(loadings: pd.DataFrame) -> pd.Series:
    """Return the row of `loadings` with the largest absolute correlation."""
    return loadings.iloc[loadings["r"].abs().argmax()]


def sort_scores(scores: Iterable[str]) -> list[str]:
    """Return the distinct `scores`: the main clinical scores, then the others alphabetically."""
    names = set(scores)
    return [name for name in _SCORE_ORDER if name in names] + sorted(names - set(_SCORE_ORDER))

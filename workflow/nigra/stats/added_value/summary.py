"""The added-value table as plain data, with cumulative incidence curves by group."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nigra.stats.added_value import evaluation
from nigra.stats.added_value.dataset import Measurement, OutcomeDataset
from nigra.stats.disclosure import MIN_GROUP_SIZE
from nigra.stats.survival.incidence import estimate_cumulative_incidence

_TERTILE_LABELS = ["Lowest third", "Middle third", "Highest third"]
_MIN_CURVE_PARTICIPANTS, _MAX_CURVE_GROUPS, _CURVE_POINT_COUNT = 10, 6, 11


def summarize_measurements(
    dataset: OutcomeDataset,
    measurements: Sequence[Measurement],
    earlier_summary: Mapping[str, Any] | None = None,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Test `measurements` on `dataset`, and return the summary and the excluded participants.

    The tests of `earlier_summary`, a result of this function for the same `dataset`, join the new
    ones in one ranking and one correction for multiple testing.
    """
    earlier = earlier_summary or {"tests": [], "curves": []}
    rows, exclusions = evaluation.evaluate_measurements(dataset, measurements)
    rows = evaluation.add_verdicts([*earlier["tests"], *rows])
    curves = [curve for m in measurements if (curve := _estimate_group_curves(dataset, m))]
    covariates = pd.concat(map(dataset.get_role, ["demographic", "baseline"]), axis="columns")
    covariate_names = [
        "group" if name.startswith("group=") else name
        for name in covariates.columns[covariates.nunique() > 1]
    ]
    summary = {
        "design": {
            "landmark": dataset.landmark,
            "horizon": dataset.horizon,
            "covariates": list(dict.fromkeys(covariate_names)),
            "min_participants": evaluation.MIN_FITTED_PARTICIPANTS,
            "min_events": evaluation.MIN_EVENTS,
        },
        "ranking": evaluation.rank_measurements(rows),
        "tests": rows,
        "curves": [*earlier["curves"], *curves],
    }
    return {**earlier, **summary}, exclusions


def _estimate_group_curves(
    dataset: OutcomeDataset, measurement: Measurement
) -> dict[str, Any] | None:
    """Return the incidence of the first event of `dataset` in the groups of `measurement`."""
    event = next(iter(dataset.get_role("time")), None)
    if event is None or (measurement.groups is None and measurement.values.shape[1] != 1):
        return None
    values = measurement.values.iloc[:, 0] if measurement.groups is None else measurement.groups
    table = dataset.table[[("time", event), ("status", event)]].set_axis(["time", "status"], axis=1)
    table = table.assign(group=values).drop(measurement.reasons.dropna().index, errors="ignore")
    table = table.dropna()
    if pd.api.types.is_float_dtype(values) and table["group"].nunique() > _MAX_CURVE_GROUPS:
        table["group"] = pd.cut(table["group"].rank(pct=True), [0, 1 / 3, 2 / 3, 1])
        table["group"] = table["group"].cat.rename_categories(_TERTILE_LABELS)
    sizes = table["group"].value_counts(sort=False).sort_index().nlargest(_MAX_CURVE_GROUPS)
    grid, groups = np.linspace(0, dataset.horizon, _CURVE_POINT_COUNT), []
    for label in sizes.index[sizes >= _MIN_CURVE_PARTICIPANTS].sort_values():
        rows = table[table["group"] == label]
        time, status = rows["time"].to_numpy(), rows["status"].to_numpy(int)
        curve = estimate_cumulative_incidence(time, status, grid)
        curve = curve[curve["at_risk"] >= MIN_GROUP_SIZE].round(3)
        name = f"{label:g}" if isinstance(label, float) else str(label)
        groups.append({"group": name, "participants": len(rows), **curve.to_dict("list")})
    if len(groups) < 2:
        return None
    return {"predictors": measurement.name, "event": event, "groups": groups}

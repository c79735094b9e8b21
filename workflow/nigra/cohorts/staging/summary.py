"""Counts of stages and milestones, and the agreement with PPMI's curated cut."""

from typing import Any

import numpy as np
import pandas as pd

from nigra.resources import load_yaml

# Percentiles are rounded differently; every other compared value is a code.
_MAX_DIFFERENCE = 0.5
_STAGE_INPUTS = ["saa_positive", "dat_deficit", "functional_level", "genetic_variant"]
_STAGE_INPUTS += ["np1cog", "updrs1_noncognitive", "updrs2"]


def count_stages(stages: pd.DataFrame) -> dict[str, Any]:
    """Count the baseline stages, and the participants whose anchors are known at baseline.

    `stages` is the result of `assign_stages` for one diagnostic group.
    """
    is_baseline = stages.index.get_level_values("month") <= 0
    baseline = stages[is_baseline].groupby("participant").tail(1)
    counts = baseline["nsd_stage"].value_counts()
    return {
        "baseline_count": len(baseline),
        "baseline_stages": {
            stage: int(counts.get(stage, 0))
            for stage in load_yaml("staging/nsd_iss.yaml")["stages"]
        },
        "from_later_sample": int(
            (baseline["uses_later_data"] & baseline["nsd_stage"].notna()).sum()
        ),
        "known_anchors": {name: int(baseline[name].count()) for name in _STAGE_INPUTS},
    }


def count_milestones(milestones: pd.DataFrame) -> list[dict[str, Any]]:
    """Count the participants by outcome, for each event in the rows of the table `milestones`."""
    is_reached, was_free = milestones["first_month"].notna(), milestones["last_free_month"].notna()
    outcomes = {
        "assessed": 1,
        "prevalent": is_reached & ~was_free,
        "incident": is_reached & was_free,
        "not_reached": ~is_reached,
    }
    rows = milestones[["milestone", "domain"]].assign(**outcomes)
    counts = rows.groupby(["milestone", "domain"], sort=False, as_index=False).sum()
    return [dict(zip(counts, row, strict=True)) for row in counts.itertuples(index=False)]


def compare_with_curated(
    variables: pd.DataFrame, stages: pd.DataFrame, statuses: pd.DataFrame
) -> list[dict[str, Any]]:
    """Return one record for each comparison of agreement.yaml that the curated cut allows.

    `variables`, `stages` and `statuses` are indexed by participant and month. A record counts the
    visits with a curated value, those that also have Nigra's, and those at which the two agree. It
    has Cohen's kappa, which is None if all values are equal.
    """
    stage_names = load_yaml("staging/nsd_iss.yaml")["stages"]
    stages = stages.assign(nsd_stage=stages["nsd_stage"].map(stage_names.index, na_action="ignore"))
    records = []
    for label, curated_name, name in load_yaml("staging/agreement.yaml"):
        if f"curated_{curated_name}" not in variables:
            continue
        expected = variables[f"curated_{curated_name}"].dropna()
        source = next((table for table in (stages, statuses, variables) if name in table), None)
        actual = expected * np.nan if source is None else source[name].reindex(expected.index)
        pairs = pd.DataFrame({"expected": expected, "actual": actual.astype(float)}).dropna()
        agrees = (pairs["expected"] - pairs["actual"]).abs() <= _MAX_DIFFERENCE
        frequencies = pairs["actual"].mask(agrees, pairs["expected"]).value_counts(normalize=True)
        chance = (frequencies * pairs["expected"].value_counts(normalize=True)).sum()
        has_kappa = len(pairs) > 0 and chance < 1
        records.append(
            {
                "label": label,
                "curated": len(expected),
                "compared": len(pairs),
                "agreeing": int(agrees.sum()),
                "kappa": float((agrees.mean() - chance) / (1 - chance)) if has_kappa else None,
            }
        )
    return records

"""Use an imported PPMI download as the clinical table of a long lipid table."""

from dataclasses import dataclass

import pandas as pd

from nigra.cohorts.lipids.layouts import (
    SampleTable,
)
from nigra.core.timepoints import aggregate_baseline


@dataclass(frozen=True, repr=False)
class PpmiTables:
    """PPMI's rows of the `participants` and `scores` feature tables, and their origin."""

    participants: pd.DataFrame
    scores: pd.DataFrame
    is_simulated: bool


def build_ppmi_clinical_table(ppmi: PpmiTables) -> SampleTable:
    """Return the scores and demographics of `ppmi` by visit; screening completes baseline."""
    scores = ppmi.scores.drop(columns=["cohort", "date", "month"])
    baseline = aggregate_baseline(scores, "BL").reset_index().assign(visit="BL")
    visits = pd.concat([baseline, scores[scores["visit"] != "BL"]], ignore_index=True)
    visits["height"] = visits["height"].fillna(
        visits.groupby("participant")["height"].transform("median")
    )
    participants = ppmi.participants[
        ["participant", "group", "sex", "onset_age", "diagnosis_age", "education"]
    ]
    table = visits.merge(participants).assign(
        duration=lambda rows: rows["age"] - rows["diagnosis_age"]
    )
    ids, table = table["participant"], table.drop(columns="participant")
    numbers = table.select_dtypes("number").reindex(columns=table.columns)

    def describe_cell(row: int, name: str) -> str:
        return f"data.ppmi, {name} of {ids[row]}:"

    source = "data.ppmi (as selected by the setting cohort)"
    return SampleTable(source, "ppmi", ids, table.astype("str"), numbers, describe_cell)

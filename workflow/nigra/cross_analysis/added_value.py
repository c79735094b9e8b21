"""Add the analyses' baseline results to the added-value table of the prognosis."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from nigra.cross_analysis.inputs import PrognosisResults
from nigra.cross_analysis.outcomes import OUTCOMES
from nigra.cross_analysis.participant_results import ParticipantResults
from nigra.stats.added_value.dataset import Measurement, OutcomeDataset
from nigra.stats.added_value.exclusion_reasons import ExclusionReason
from nigra.stats.added_value.summary import summarize_measurements

_COMBINED_TITLE, _COMBINED_SOURCE = "All together", "across"
_FIVE_YEARS = 60


def extend_added_value(
    prognosis: PrognosisResults | None,
    results: Mapping[str, ParticipantResults],
    patient_ids: pd.Index,
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return the summary of `prognosis` with the predictors of `results`, and whom those exclude.

    `results` are by analysis. Without `prognosis`, the `patient_ids` have no outcome.
    """
    if prognosis:
        design = prognosis.summary["design"]
        dataset = OutcomeDataset(prognosis.outcomes, design["landmark"], design["horizon"])
    else:
        columns = pd.MultiIndex.from_product([["rate"], OUTCOMES])
        dataset = OutcomeDataset(pd.DataFrame(np.nan, patient_ids, columns), 0, _FIVE_YEARS)
    measurements = list(_iterate_measurements(results, dataset.table.index))
    return summarize_measurements(dataset, measurements, prognosis.summary if prognosis else None)


def select_score_tests(summary: Mapping[str, Any], analyses: Iterable[str]) -> list[dict[str, Any]]:
    """Return the tests of `summary` in which a result of `analyses` predicts a score's change."""
    sources = {*analyses, _COMBINED_SOURCE}
    return [row for row in summary["tests"] if row["source"] in sources and row["kind"] != "event"]


def _iterate_measurements(
    results: Mapping[str, ParticipantResults], participant_ids: pd.Index
) -> Iterable[Measurement]:
    """Yield each predictor set of `results`, and the union of those that use no outcome."""
    for analysis, source in results.items():
        for title, columns in source.predictors.items():
            values = source.table[columns]
            yield Measurement(
                title,
                analysis,
                values,
                _find_exclusion_reasons(values.reindex(participant_ids), [source]),
                is_cross_fitted=source.is_cross_fitted,
                groups=source.table.get(source.group_column),
            )
    sources = [
        source
        for source in results.values()
        if len(source.list_baseline_participants()) and source.is_combined
    ]
    if len(sources) > 1:
        tables = [s.table[columns] for s in sources for columns in s.predictors.values()]
        values = pd.concat(tables, axis="columns").reindex(participant_ids)
        reasons = _find_exclusion_reasons(values, sources)
        yield Measurement(_COMBINED_TITLE, _COMBINED_SOURCE, values, reasons)


def _find_exclusion_reasons(
    values: pd.DataFrame, sources: Sequence[ParticipantResults]
) -> pd.Series:
    """Return the first reason that applies to each row of `values`; missing for those tested."""
    participant_ids = values.index
    checks = [(values.isna().any(axis="columns"), ExclusionReason.NO_RESULT)]
    for source in sources:
        is_undated = pd.Series(source.months).reindex(participant_ids).isna()
        is_baseline = participant_ids.isin(source.list_baseline_participants())
        checks += [
            (is_undated, ExclusionReason.UNDATED),
            (~is_baseline, ExclusionReason.NOT_BASELINE),
        ]
    checks += [
        (~participant_ids.isin(source.held_out_ids), ExclusionReason.TRAINED_AUTOENCODER)
        for source in sources
        if source.held_out_ids is not None
    ]
    conditions, reasons = zip(*checks, strict=True)
    selected = np.select(conditions, [reason.value for reason in reasons], "")
    return pd.Series(selected, participant_ids, "str").replace("", None)

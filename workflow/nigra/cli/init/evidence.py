"""Test the reader's proposals for group, state and sex codes against the table's own values."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from nigra.cli.console import format_count
from nigra.cohorts.inspection import CohortInspection
from nigra.cohorts.registry import FeatureTables
from nigra.tables.columns.vocabulary import CONTROL, PATIENT
from nigra.tables.parsing.text import normalize_name

# The scores that are higher in patients than in controls, the most specific first.
_MOTOR_SCORES = {
    "MDS-UPDRS III": ["updrs3", "updrs3_on"],
    "MDS-UPDRS total": ["updrs_total", "updrs_total_on"],
    "Hoehn and Yahr stage": ["hoehn_yahr", "hoehn_yahr_on"],
    "MDS-UPDRS II": ["updrs2"],
    "LEDD": ["ledd"],
}
# A difference between the medication states counts as evidence from this many standard errors.
_MIN_STATE_T_STATISTIC = 2

type Meanings = Mapping[str, str]


class CodeEvidence(NamedTuple):
    """What the values show, as `text`. With `is_reversed`, they contradict the two meanings."""

    text: str
    is_reversed: bool = False


def collect_code_evidence(
    inspection: CohortInspection, codes: Mapping[str, Meanings]
) -> dict[str, CodeEvidence]:
    """Return the evidence for each column of `codes`, the data.codes used for `inspection`.

    A column is omitted unless it has one code for each of two meanings that can be tested.
    """
    if not (features := inspection.features):
        return {}
    tests: dict[tuple[str, ...], Callable[[FeatureTables, Meanings], CodeEvidence | None]] = {
        ("group", CONTROL, PATIENT): _compare_groups,
        ("state", "off", "on"): _compare_states,
        ("sex", "female", "male"): _count_sexes,
    }
    names = {normalize_name(usage.column): usage.name for usage in inspection.columns}
    evidence = {}
    for column, meanings in codes.items():
        key = (names.get(normalize_name(column), ""), *sorted(map(str, meanings.values())))
        code_by_meaning = {meaning: code for code, meaning in meanings.items()}
        if key in tests and (result := tests[key](features, code_by_meaning)):
            evidence[column] = result
    return evidence


def _compare_groups(features: FeatureTables, code_by_meaning: Meanings) -> CodeEvidence | None:
    """Patients have the higher motor score, or are the only group that has one."""
    groups = features["participants"].set_index("participant")["group"]
    scores = features["scores"].set_index("participant")
    for label, columns in _MOTOR_SCORES.items():
        values = scores[columns].astype(float).mean(axis=1).groupby(level=0).mean()
        means = values.groupby(groups).mean().reindex([PATIENT, CONTROL])
        if means.notna().any():
            text = "; ".join(
                f"code {code_by_meaning[group]}: "
                f"{format_count(int((groups == group).sum()), 'participant')}, "
                + (f"no {label}" if np.isnan(mean) else f"mean {label} {mean:.1f}")
                for group, mean in zip([PATIENT, CONTROL], means, strict=True)
            )
            return CodeEvidence(text, bool(means.fillna(0).idxmax() == CONTROL))
    return _count_codes(groups, code_by_meaning)


def _compare_states(features: FeatureTables, code_by_meaning: Meanings) -> CodeEvidence | None:
    """Part III is higher OFF than ON, within a participant and adjusted for the month.

    Without that adjustment, untreated early visits would score lower than later ON visits.
    """
    exams = features["scores"].melt(["participant", "month"], ["updrs3", "updrs3_on"])
    exams = exams.assign(is_off=exams["variable"] == "updrs3", month=exams["month"].fillna(0))
    exams = exams.dropna(subset="value").set_index("participant")
    exams = exams[["is_off", "month", "value"]].astype(float)
    exams = exams[exams["is_off"].groupby(level=0).transform("nunique") == 2]
    centered = (exams - exams.groupby(level=0).transform("mean")).to_numpy()
    residual_df = len(exams) - exams.index.nunique() - 2
    if residual_df < 1:
        return None
    month, variables = centered[:, [1]], centered[:, [0, 2]]
    is_off, value = (variables - month @ np.linalg.lstsq(month, variables)[0]).T
    if np.isclose(sum_of_squares := is_off @ is_off, 0):
        return None
    difference = is_off @ value / sum_of_squares
    variance = np.sum((value - difference * is_off) ** 2) / residual_df / sum_of_squares
    if abs(difference) <= _MIN_STATE_T_STATISTIC * np.sqrt(variance):
        return None
    higher_code = code_by_meaning["off" if difference > 0 else "on"]
    text = f"MDS-UPDRS III is {abs(difference):.1f} points higher under code {higher_code}"
    return CodeEvidence(text, bool(difference < 0))


def _count_sexes(features: FeatureTables, code_by_meaning: Meanings) -> CodeEvidence | None:
    return _count_codes(features["participants"]["sex"], code_by_meaning)


def _count_codes(values: pd.Series, code_by_meaning: Meanings) -> CodeEvidence:
    return CodeEvidence(
        "; ".join(
            f"code {code}: {format_count(int((values == meaning).sum()), 'participant')}"
            for meaning, code in code_by_meaning.items()
        )
    )

"""The verdicts that summaries state, and the significance levels that decide them."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

SIGNIFICANCE_LEVEL = 0.05
# A one-sided test at this level agrees with the lower limit of a 95% confidence interval.
ONE_SIDED_LEVEL = SIGNIFICANCE_LEVEL / 2


class Verdict(StrEnum):
    """The conclusion of a test. The values are stored in summaries and saved models."""

    GAIN = "gain"
    BEATS_SEVERITY = "beats_severity"
    BEATS_BINDING_RATIOS = "beats_binding_ratios"
    NO_GAIN = "no_gain"
    NO_SIGNAL = "no_signal"
    NOT_TESTED = "not_tested"
    CLUSTERS = "clusters"
    NO_EVIDENCE = "no_evidence"


def decide_gain(*gains: Mapping[str, Any] | None, positive: Verdict = Verdict.GAIN) -> Verdict:
    """Return `positive` if the confidence interval of each of `gains` is above 0, else NO_GAIN.

    Each gain is an `Estimate` of a model's improvement over one baseline, or None if undefined.
    """
    is_significant = all(gain is not None and (gain["low"] or 0) > 0 for gain in gains)
    return positive if gains and is_significant else Verdict.NO_GAIN


def decide_clusters(p_value: float) -> Verdict:
    """Return CLUSTERS if the unimodality test's `p_value` is significant, else NO_EVIDENCE."""
    return Verdict.CLUSTERS if p_value <= SIGNIFICANCE_LEVEL else Verdict.NO_EVIDENCE

"""The designs that are compared, and the summary of a design's bootstrap sample sizes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from nigra.array_types import FloatArray, IntArray
from nigra.stats.intervals import Z_95

# Enrichment enrolls the top sextiles of the prognostic score, which are also the strata of a trial.
STRATUM_COUNT = 6
ENROLLED_STRATUM_COUNTS = (3, 2)
# The patients with a known outcome on whom an enriched design must rest.
MIN_ENROLLED = 15
_RESAMPLE_COUNT = 1000
# A larger size is reported as unbounded.
_MAX_ARM_SIZE = 1e6


@dataclass(frozen=True)
class TrialSettings:
    """The section `trial` of the configuration."""

    endpoint: str
    months: float
    slowing: float
    power: float

    @property
    def noncentrality(self) -> float:
        """The squared mean of a z statistic that has `power` in a two-sided test at 5%."""
        return float((Z_95 + ndtri(self.power)) ** 2)


class DesignSizes(NamedTuple):
    """One design's estimates. Each array has the cohort's value first, then the resamples'.

    `share` is the fraction of the screened patients who are enrolled, and `adjustment` is none,
    baseline or prognostic. `per_arm` allows for dropout. `details` are the design's assumptions.
    """

    share: FloatArray
    adjustment: str
    per_arm: FloatArray
    details: dict[str, float]


def draw_resample_counts(participant_count: int, seed: int) -> FloatArray:
    """Return how often each participant is in the cohort (row 0) and in each bootstrap resample."""
    probabilities = np.full(participant_count, 1 / participant_count)
    rng = np.random.default_rng(seed)
    counts = rng.multinomial(participant_count, probabilities, _RESAMPLE_COUNT)
    return np.vstack([np.ones(participant_count), counts])


def assign_strata(scores: FloatArray) -> IntArray:
    """Return the sextile of each of `scores`, from 0 for the highest. Ties share a sextile."""
    limits = np.quantile(-scores, np.arange(1, STRATUM_COUNT) / STRATUM_COUNT)
    return limits.searchsorted(-scores)


def summarize_designs(designs: list[DesignSizes]) -> list[dict[str, Any]]:
    """Return a record for each of `designs`, with its saving over the first.

    `saved_by_score` is the saving over the design with the same enrollment that does not adjust
    for the prognostic score. An unbounded size or limit is None.
    """
    records: list[dict[str, Any]] = []
    comparators = {}
    for design in designs:
        sizes, share = _bound_sizes(design.per_arm), float(design.share[0])
        arm_sizes = np.ceil(sizes).clip(2)
        is_prognostic = design.adjustment == "prognostic"
        if not is_prognostic:
            comparators[share] = sizes
        records.append(
            {
                "selection": "Everyone" if share == 1 else "Prognostic score",
                "share": share,
                "adjustment": design.adjustment,
                **design.details,
                "per_arm": _summarize_sizes(arm_sizes, arm_sizes),
                "screened": _summarize_sizes(2 * arm_sizes / design.share.clip(1e-6), arm_sizes),
                "saved": _summarize_saving(sizes, designs[0].per_arm) if records else None,
                "saved_by_score": (
                    _summarize_saving(sizes, comparators[share]) if is_prognostic else None
                ),
            }
        )
    return records


def _bound_sizes(sizes: FloatArray) -> FloatArray:
    return np.where(sizes < _MAX_ARM_SIZE, sizes, _MAX_ARM_SIZE)


def _select_estimate_and_limits(values: FloatArray) -> dict[str, int]:
    """Return the indices in `values` of the cohort's estimate and of the 95% percentile limits."""
    order = 1 + values[1:].argsort(kind="stable")
    tail_count = round(0.025 * len(order))
    return {"value": 0, "low": order[tail_count - 1], "high": order[-tail_count]}


def _summarize_sizes(sizes: FloatArray, arm_sizes: FloatArray) -> dict[str, int | None]:
    return {
        key: int(np.ceil(sizes[index])) if arm_sizes[index] < _MAX_ARM_SIZE else None
        for key, index in _select_estimate_and_limits(sizes).items()
    }


def _summarize_saving(sizes: FloatArray, reference_sizes: FloatArray) -> dict[str, float] | None:
    reference_sizes = _bound_sizes(reference_sizes)
    if max(sizes[0], reference_sizes[0]) >= _MAX_ARM_SIZE:
        return None
    savings = 1 - sizes / reference_sizes.clip(1e-9)
    return {key: float(savings[i]) for key, i in _select_estimate_and_limits(savings).items()}

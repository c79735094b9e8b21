"""The level and power of the unimodality test, and the check of every stated power."""

import time

import numpy as np

from nigra.stats.cluster_tests.dequantization import dequantize_columns
from nigra.stats.cluster_tests.summary import summarize_cluster_tests
from nigra.stats.cluster_tests.unimodality import compute_unimodality_p, get_leading_components
from nigra.stats.verdicts import SIGNIFICANCE_LEVEL
from tests.unit.stats.planes import (
    CONTINUOUS_FAMILIES,
    LAYOUTS,
    SCALES,
    draw_clusters,
    draw_unimodal,
)

# Fixed before the first run, and used for no design choice.
SEEDS, POWER_SEEDS = range(70_000, 70_100), range(90_000, 90_100)
PAPER_SIZES = (186, 300)
FAMILIES = [*CONTINUOUS_FAMILIES, *SCALES, *LAYOUTS]


def print_verdict_counts(title, compute_components, sizes=PAPER_SIZES):
    """Print how many of the `SEEDS` give `clusters`, for `compute_components(seed, size)`."""
    counts = [
        sum(
            compute_unimodality_p(compute_components(seed, size), seed) <= SIGNIFICANCE_LEVEL
            for seed in SEEDS
        )
        for size in sizes
    ]
    print(
        f"  {title}:", "; ".join(map("{1} at {0}".format, sizes, counts, strict=True)), flush=True
    )


def print_achieved_power(title, run_cohort, effects, cohort_count):
    """Print the detection rate where the true gain equals the one stated without any effect.

    `run_cohort(effect, seed)` returns the estimated gain, whether it was detected, and the stated
    detectable gain. The true gain at an effect is the mean estimate. `effects` start at 0.
    """
    results = np.array(
        [[run_cohort(effect, seed) for seed in POWER_SEEDS[:cohort_count]] for effect in effects],
        float,
    )
    gains, rates = results[..., :2].mean(axis=1).T
    detectable_gain = np.nanmedian(results[0, :, 2])
    power = np.interp(detectable_gain, gains, rates, np.nan, np.nan)
    print(
        f"  {title}: stated {detectable_gain:.3f}, detected {power:.0%} of the time;",
        ", ".join(map("{:.3f} in {:.0%}".format, gains, rates, strict=True)),
        flush=True,
    )


def calibrate_unimodality(directory):
    """Verdicts of `clusters` in 100 samples in a plane, by family and size; and the time."""

    def print_family(family, sizes, separation=4):
        def compute_components(seed, size):
            rng = np.random.default_rng([seed, size])
            if family in LAYOUTS:
                return get_leading_components(draw_clusters(family, separation, size, rng))
            return get_leading_components(dequantize_columns(draw_unimodal(family, size, rng), rng))

        title = f"{family}, {separation} SDs" if family in LAYOUTS else family
        print_verdict_counts(title, compute_components, sizes)

    for size in (186, 3000):
        started = time.process_time()
        summary = summarize_cluster_tests(np.random.default_rng(0).normal(size=(5, size)), 0)
        print(
            f"  {size} people: {time.process_time() - started:.1f} s; stated power "
            f"{summary['power']:.0%} at 4 SDs and {summary['overlap_power']:.0%} at 3"
        )
    sizes = (12, 40, *PAPER_SIZES, 3000)
    for family in FAMILIES:
        print_family(family, sizes)
    for separation in (3, 3.5, 8):
        print_family("triangle", sizes, separation)

"""The test for miscalibration, over all outcomes of one model.

No fitted model is exactly calibrated, so a large cohort would reject a point null hypothesis. An
estimate is therefore flagged only if its 95% interval lies outside a tolerance band. To control the
family-wise error rate, its Bonferroni-corrected interval must also exclude the ideal value.
"""

from collections.abc import Sequence

from nigra.core.validation.clustered_sample import compute_bonferroni_widening
from nigra.core.validation.outcomes import OutcomeValidation
from nigra.stats.intervals import Estimate

# In standard deviations of the observed outcome.
MEAN_TOLERANCE = 0.1
SLOPE_BAND = (0.8, 1.25)
COVERAGE_TOLERANCE = 0.05

# An estimate, its ideal value and its tolerance band.
type _Check = tuple[Estimate, float, tuple[float, float]]


def flag_miscalibration(outcomes: Sequence[OutcomeValidation]) -> list[OutcomeValidation]:
    """Return `outcomes`, each with the keys of its failed checks under `miscalibrated`."""
    checks = [_list_checks(outcome) for outcome in outcomes]
    check_count = sum(map(len, checks))
    flagged = [outcome.copy() for outcome in outcomes]
    for outcome, outcome_checks in zip(flagged, checks, strict=True):
        if not outcome_checks:
            continue
        widening = compute_bonferroni_widening(outcome["participants"], check_count)
        outcome["miscalibrated"] = [
            key for key, check in outcome_checks.items() if _is_failed(check, widening)
        ]
    return flagged


def _is_failed(check: _Check, widening: float) -> bool:
    """`widening` is the ratio of the corrected interval's width to that of the 95% interval."""
    estimate, ideal, (low, high) = check
    value = estimate["value"]
    if value < ideal:
        return estimate["high"] < low and value + widening * (estimate["high"] - value) < ideal
    return estimate["low"] > high and value + widening * (estimate["low"] - value) > ideal


def _list_checks(outcome: OutcomeValidation) -> dict[str, _Check]:
    """Return the checks of `outcome`, by the key of their estimate."""
    if outcome["obstacle"]:
        return {}
    margin = MEAN_TOLERANCE * outcome["observed_sd"]
    checks: dict[str, _Check] = {
        "calibration_in_the_large": (outcome["calibration_in_the_large"], 0, (-margin, margin))
    }
    if slope := outcome["calibration_slope"]:
        checks["calibration_slope"] = (slope, 1, SLOPE_BAND)
    if (coverage := outcome["coverage"]) and (nominal := outcome["nominal_coverage"]):
        band = (nominal - COVERAGE_TOLERANCE, nominal + COVERAGE_TOLERANCE)
        checks["coverage"] = (coverage, nominal, band)
    return checks

"""The content of validate/summary.json: every model's validation, and its conclusion."""

import logging
from collections.abc import Mapping
from typing import Any

from nigra.core.validation.clustered_sample import compute_bonferroni_widening
from nigra.core.validation.results import ModelValidation
from nigra.stats.verdicts import Verdict

logger = logging.getLogger(__name__)

_RESULT_MESSAGE = (
    "%(name)s: outcomes evaluated: %(evaluated)d; better than the baseline: %(gain)d "
    "(%(corrected_gain)d after correction); miscalibrated: %(miscalibrated)d."
)


def summarize_validations(
    validations: Mapping[str, Mapping[str, Any]], skip_reasons: Mapping[str, str]
) -> dict[str, Any]:
    """Return the summary, and log one line for each model.

    Parameters
    ----------
    validations : the result of `ModelValidation.build_summary`, by analysis.
    skip_reasons : why each other model was not applied, by analysis.
    """
    models = {name: dict(validation) for name, validation in validations.items()}
    models |= {
        name: ModelValidation(skip_reason=reason).build_summary()
        for name, reason in skip_reasons.items()
    }
    for name, model in models.items():
        model["outcomes"] = list(map(dict, model["outcomes"]))
        outcomes = [outcome for outcome in model["outcomes"] if not outcome["obstacle"]]
        for outcome in outcomes:
            outcome["is_corrected_gain"] = _is_corrected_gain(outcome, len(outcomes))
        model["counts"] = {
            "evaluated": len(outcomes),
            "gain": sum(outcome["verdict"] == Verdict.GAIN for outcome in outcomes),
            "corrected_gain": sum(outcome["is_corrected_gain"] for outcome in outcomes),
            "miscalibrated": sum(bool(outcome["miscalibrated"]) for outcome in outcomes),
        }
        if model["obstacle"]:
            logger.warning("%s was not validated. %s", name, model["obstacle"])
        else:
            logger.info(_RESULT_MESSAGE, model["counts"] | {"name": name})
        if model["comparison"] and model["comparison"]["is_training_cohort"]:
            logger.warning("%s: this seems to be the model's training cohort.", name)
    return {"models": models}


def _is_corrected_gain(outcome: Mapping[str, Any], outcome_count: int) -> bool:
    """Return whether the gain of `outcome` passes Bonferroni's correction for `outcome_count`."""
    gain = outcome["gain"]
    widening = compute_bonferroni_widening(outcome["participants"], outcome_count)
    is_significant = gain["value"] > widening * (gain["value"] - gain["low"])
    return bool(outcome["verdict"] == Verdict.GAIN and is_significant)

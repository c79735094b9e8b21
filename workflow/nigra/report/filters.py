"""Format numbers and labels for the report. `FILTERS` lists those that templates can use."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self

from nigra.report.labels import get_custom_label, get_inline_label, get_label
from nigra.resources import load_yaml

MISSING_VALUE = "\N{EN DASH}"
_BASELINE_LABELS = {
    "binding_ratios": "binding ratios",
    "ratios_age_sex": "binding ratios with age and sex",
    "pca": "principal components",
    "age_sex": "age and sex",
}

# The keys are value, low and high.
type Estimate = Mapping[str, float]


class NumericText(str):
    """Formatted text that retains its unrounded `numbers`, by name, for the CSV files."""

    numbers: Mapping[str, float | None]

    def __new__(cls, text: str, /, **numbers: float | None) -> Self:
        instance = super().__new__(cls, text)
        instance.numbers = {
            name: None if number is None else float(number) for name, number in numbers.items()
        }
        return instance


def get_score_label(column: str) -> str:
    """Return the clinical name of the scores table's `column`, or else `column` in words."""
    label = get_label(column)
    return label if label != column else column[:1].upper() + column[1:].replace("_", " ")


def get_outcome_label(outcome: str) -> str:
    """Return the clinical name of `outcome`, or `outcome` unchanged if the user defined it."""
    return get_custom_label(outcome)


def get_baseline_label(feature_set: str) -> str:
    """Return the name of the DaT baseline `feature_set`, for use within a sentence."""
    return _BASELINE_LABELS[feature_set]


def get_measure_label(measure: str) -> str:
    """Return the cross-analysis `measure`, with a lipid score's outcome spelled out."""
    kind, separator, outcome = measure.partition(", ")
    return kind + separator + get_outcome_label(outcome)


def get_feature_label(view: str, feature: str) -> str:
    """Return the display name of `feature` in `view`, whose names the user may have chosen."""
    is_score = view == "clinical" and feature in load_yaml("fusion_views.yaml")["clinical"]
    return get_label(feature) if is_score else get_custom_label(feature)


def format_covariates(columns: Sequence[str]) -> str:
    """Return the cross-analysis covariate `columns` as "a, b and c"; "the mean" if empty."""
    labels = [
        ("baseline " if column.endswith("_baseline") else "")
        + get_inline_label(column.removesuffix("_baseline"))
        for column in columns
    ]
    return format_word_list(labels) or "the mean"


def format_word_list(values: Iterable[object]) -> str:
    """Return `values` as "a, b and c"."""
    words = [str(value) for value in values]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def join_values(values: Iterable[object]) -> str:
    """Return `values` separated by commas."""
    return ", ".join(map(str, values))


def format_count(count: int) -> str:
    """Return `count` with thousands separators."""
    return f"{count:,}"


def format_percent(fraction: float | None) -> str:
    """Return `fraction` as a percentage without decimals, or a dash for None."""
    return MISSING_VALUE if fraction is None else NumericText(f"{fraction:.0%}", value=fraction)


def format_number(value: Estimate | float | None, digits: int = 2) -> str:
    """Return `value`, or its point estimate, with `digits` decimals; a dash for None or NaN."""
    number = value["value"] if isinstance(value, Mapping) else value
    if number is None or math.isnan(number):
        return MISSING_VALUE
    return NumericText(f"{number:z.{digits}f}", value=number)


def format_mean_sd(mean: float, sd: float, digits: int = 1) -> str:
    """Return "mean (SD)" for `mean` and `sd`, with `digits` decimals."""
    text = f"{format_number(mean, digits)} ({format_number(sd, digits)})"
    return NumericText(text, value=mean, SD=sd)


def format_interval(estimate: Estimate | None, digits: int = 2) -> str:
    """Return `estimate` as "value (low to high)" with `digits` decimals, or a dash for None."""
    if not estimate:
        return MISSING_VALUE
    value, low, high = (format_number(estimate[key], digits) for key in ("value", "low", "high"))
    return _attach_estimate(f"{value} ({low} to {high})", estimate)


def format_sample_saving(estimate: Estimate | None) -> str:
    """Return `estimate`, the fraction of a trial's sample size saved, as percentages.

    Values are clipped at -200%, because an ineffective design's sample size is unbounded.
    """
    if not estimate:
        return MISSING_VALUE
    fractions = (estimate[key] for key in ("value", "low", "high"))
    value, low, high = ("< -200%" if part < -2 else f"{part:z.0%}" for part in fractions)
    return _attach_estimate(f"{value} ({low} to {high})", estimate)


def format_p_value(p_value: float | None) -> str:
    """Return `p_value` with three decimals, or "< 0.001" or "> 0.999"."""
    if p_value is not None and p_value < 0.001:
        return NumericText("< 0.001", value=p_value)
    if p_value is not None and p_value > 0.999:
        return NumericText("> 0.999", value=p_value)
    return format_number(p_value, 3)


def format_p_statement(p_value: float | None) -> str:
    """Return `p_value` as "p = 0.012" or "p < 0.001"."""
    text = format_p_value(p_value)
    return NumericText(f"p {text}" if text[0] in "<>" else f"p = {text}", value=p_value)


def format_rotation_test(cluster_test: Mapping[str, float]) -> str:
    """Return the conclusion and p-value of the rotation test for Gaussianity in `cluster_test`."""
    is_rejected = cluster_test["not_gaussian"]
    conclusion = "non-Gaussian" if is_rejected else "no evidence of non-Gaussianity"
    p_value = cluster_test["rotation_p"]
    return NumericText(f"{conclusion} ({format_p_statement(p_value)})", value=p_value)


def format_significant(value: float | None) -> str:
    """Return `value` with three significant digits, or as an integer from 1,000 up."""
    if value is None:
        return MISSING_VALUE
    text = f"{value:#.3g}".rstrip(".") if abs(value) < 1000 else f"{value:,.0f}"
    return NumericText(text, value=value)


def format_significant_interval(estimate: Estimate) -> str:
    """Return `estimate` as `format_interval` does, with decimals to suit the interval's width."""
    width = estimate["high"] - estimate["low"]
    digits = max(0, 1 - math.floor(math.log10(width))) + 1 if width > 1e-9 else 2
    return format_interval(estimate, digits)


def _attach_estimate(text: str, estimate: Estimate) -> NumericText:
    return NumericText(text, **{key: estimate[key] for key in ("value", "low", "high")})


FILTERS: dict[str, Callable[..., str]] = {
    "baseline_label": get_baseline_label,
    "covariate_list": format_covariates,
    "inline_label": get_inline_label,
    "interval": format_interval,
    "label": get_label,
    "number": format_number,
    "outcome_label": get_outcome_label,
    "p_statement": format_p_statement,
    "percent": format_percent,
    "rotation_test": format_rotation_test,
    "score_label": get_score_label,
    "significant": format_significant,
    "significant_interval": format_significant_interval,
    "thousands": format_count,
    "word_list": format_word_list,
}

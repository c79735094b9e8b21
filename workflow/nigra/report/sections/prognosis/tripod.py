"""The items of the TRIPOD+AI checklist (Collins et al. 2024) that a run can fill in."""

import math

from nigra.report.context import Table
from nigra.report.filters import format_word_list
from nigra.report.labels import get_inline_label
from nigra.report.loader import Summary
from nigra.report.sections.prognosis.accuracy_tables import select_main_risks
from nigra.stats.intervals import Z_95

# Riley's first criterion: the margin of error of the overall risk.
_RISK_MARGIN = 0.05


def build_tripod_table(preparation: Summary, summary: Summary, source: str) -> Table:
    """Return each item's number, topic and answer. `source` is the cohort's display name."""
    cohort, predictors = summary["cohort"], summary["predictors"]
    low, median, high = cohort["follow_up_quartiles"]
    landmarks, horizons = (
        format_word_list(f"{month:g}" for month in summary[key])
        for key in ("landmarks", "horizons")
    )
    sites = f"{cohort['sites']} sites" if cohort["sites"] > 1 else "one site, or none recorded"
    covariates = [
        name.replace("male", "sex").partition("=")[0] for name in predictors["covariates"]
    ]
    inputs = format_word_list(
        [*dict.fromkeys(covariates), f"{predictors['columns']} scores and items"]
    )
    scores = format_word_list(map(get_inline_label, predictors["scores"])) or "no score"
    rows = [
        (
            "5a-b, 6a",
            "Source and setting",
            f"{source}, with {sites}. The last visit is at a median of {median:g} months "
            f"(quartiles {low:g} and {high:g}). The author supplies the dates of accrual.",
        ),
        (
            "6b",
            "Eligibility",
            f"Everyone in {format_word_list(preparation['groups']) or 'the cohort'} with a dated "
            "visit, dropouts included. A risk needs the participant to have been assessed for the "
            "event by the landmark, and to be event-free and under follow-up then.",
        ),
        (
            "6c",
            "Treatments",
            "Predictions are under the cohort's usual care. Doses up to the landmark are "
            "predictors where they were recorded; later treatment is not modelled.",
        ),
        (
            "7",
            "Data preparation",
            "Values of one participant and month are averaged. Winsorizing limits and skew "
            "transforms are estimated in each training fold, alike for all subgroups.",
        ),
        (
            "8a",
            "Outcomes",
            f"The first occurrence of {len(predictors['events'])} events, and the values of "
            f"{scores}, {horizons} months after the landmark.",
        ),
        (
            "9a-b",
            "Predictors",
            f"{inputs.capitalize()}, measured up to month {landmarks}. None was selected by "
            "outcome outside the folds.",
        ),
        ("10, 21", "Sample size", _describe_sample_size(summary)),
        (
            "11, 27a",
            "Missing and poor inputs",
            "A missing predictor takes the training mean, and no indicator of missingness is used. "
            "Inference rejects other units, and lists what each participant lacks.",
        ),
        (
            "12a-c",
            "Model and internal validation",
            "Penalized cause-specific hazard models and ridge forecasts, as in Methods. All steps "
            f"are repeated in {summary['folds']}-fold cross-validation by participant.",
        ),
        (
            "12d, 14, 23b",
            "Heterogeneity and fairness",
            "Accuracy is given by sex, site and group. No method was applied to equalize it.",
        ),
        (
            "12e, 23a",
            "Performance",
            "AUC, Brier score, calibration, net benefit, RMSE and coverage, with 95% intervals, "
            "in this section's tables.",
        ),
        (
            "12f, 16, 20c, 24",
            "Evaluation elsewhere and updating",
            "Not part of this run: the target validate compares another cohort with this one. The "
            "model is not recalibrated.",
        ),
        (
            "12g, 15",
            "Output",
            "The cumulative incidence by each horizon, and each score with a 90% prediction "
            "interval. No decision threshold is recommended.",
        ),
        ("13", "Class imbalance", "No resampling or class weights, which would distort the risks."),
        (
            "18e-f, 22",
            "Availability",
            "The data follow their source's terms. Nigra is MIT-licensed. prognosis.json is the "
            "full model, which the target predict applies.",
        ),
        ("20a-b", "Participants", "The flow diagram and the table of characteristics."),
        (
            "27b",
            "Use",
            "For research only. Users need the same instruments, and the clinical expertise to "
            "rate them.",
        ),
        (
            "1-4, 8b-c, 9c, 17, 18a-d, 19, 25, 26, 27c",
            "Left to the author",
            "Title, abstract, background and objectives; assessors and blinding; ethics, funding, "
            "protocol and registration; patient involvement; interpretation and limitations.",
        ),
    ]
    return Table(["Item", "Topic", "In this run"], rows)


def _describe_sample_size(summary: Summary) -> str:
    text = f"All {summary['participants']:,} eligible participants; the tables count those at risk."
    if not (entries := select_main_risks(summary)):
        return text
    incidences = [entry["observed"]["value"] for entry in entries]
    sizes = [math.ceil((Z_95 / _RISK_MARGIN) ** 2 * p * (1 - p)) for p in incidences]
    met_count = sum(entry["at_risk"] >= size for entry, size in zip(entries, sizes, strict=True))
    return (
        f"{text} Estimating the overall risk within {_RISK_MARGIN} (Riley's first criterion) needs "
        f"up to {max(sizes)} participants, which is met for {met_count} of {len(entries)} main "
        "events. The calibration slopes show any overfitting."
    )

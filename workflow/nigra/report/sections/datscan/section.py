"""The context and figures of the DaT SPECT section."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from operator import itemgetter

from matplotlib.figure import Figure

from nigra.report.context import Finding, Row, SectionContext, Table, describe_gain
from nigra.report.filters import (
    format_interval,
    format_number,
    format_significant,
    get_baseline_label,
    get_score_label,
)
from nigra.report.flow import build_flow_steps, plot_flow
from nigra.report.loader import ReportInputs, StepResults, Summary
from nigra.report.sections.datscan import plots
from nigra.stats.verdicts import Verdict

NAME = "datscan"
TITLE = "DaT scans"

_REGRESSOR_LABELS = {"ridge": "Ridge", "tree": "Decision tree", "xgboost": "XGBoost"}
_VERDICT_LABELS = {
    Verdict.BEATS_BINDING_RATIOS: "Gain",
    Verdict.NO_GAIN: "No\N{NO-BREAK SPACE}gain",
    Verdict.NO_SIGNAL: "No\N{NO-BREAK SPACE}signal",
}


@dataclass(frozen=True, kw_only=True)
class DatScanContext(SectionContext):
    """The headline outcome's results, and the training settings for the methods text.

    `headline_outcome` is None if no score was predicted, and `patient_result` is None if too few
    patients have it. `has_usable_autoencoder` is True if any latent size passed its checks.
    """

    headline_outcome: str | None = None
    patient_result: Summary | None = None
    baseline_r2: float | None = None
    has_usable_autoencoder: bool = False
    first_training: Summary | None = None


def build_context(inputs: ReportInputs) -> DatScanContext:
    """Return the headline result and the tables of the DaT analysis in `inputs`."""
    results = inputs.get_results(NAME)
    if not (details := results.get("details")):
        return DatScanContext(has_results=False)
    summary, training = results["summary"], results["training"]
    outcome = details["explained"]
    patient_result = summary[outcome]["patients"] if outcome else None
    return DatScanContext(
        has_results=True,
        tables={
            "score_prediction": build_outcome_table(summary),
            "regressors": build_regressor_table(details["outcomes"]),
            "training": build_training_table(training),
        },
        findings=[_build_finding(name, result) for name, result in summary.items()],
        headline_outcome=outcome,
        patient_result=patient_result,
        baseline_r2=patient_result[f"r2_{patient_result['baseline']}"] if patient_result else None,
        has_usable_autoencoder=any(record["learned"] for record in training.values()),
        first_training=next(iter(training.values())),
    )


def plot_figures(inputs: ReportInputs) -> Iterator[tuple[str, Figure]]:
    """Yield the autoencoder's figures, and the regressions' if `inputs` has a predicted score."""
    results, is_simulated = inputs.get_results(NAME), inputs.is_simulated
    details = results["details"]
    yield "participant_flow", _plot_scan_flow(results, is_simulated)
    yield "training_losses", plots.plot_losses(results["training"], is_simulated)
    figure = plots.plot_traversal(results["traversal"], details["traversed"], is_simulated)
    yield "latent_traversal", figure
    if outcome := details["explained"]:
        yield "r2_by_feature_set", plots.plot_r2(results["summary"], is_simulated)
        yield "r2_by_latent_size", plots.plot_r2_by_latent_size(details["outcomes"], is_simulated)
        yield (
            "shap_dependence",
            plots.plot_shap_dependence(details["outcomes"][outcome]["shap"], is_simulated),
        )


def build_outcome_table(summary: Mapping[str, Summary]) -> Table:
    """Return each outcome of `summary` in patients, and in all groups if that adds scans."""
    rows = []
    for outcome, result in summary.items():
        label = get_score_label(outcome)
        if patient_result := result["patients"]:
            verdict = _VERDICT_LABELS[patient_result["verdict"]]
            rows.append([label, "Patients", *_format_result(patient_result), verdict])
        if not patient_result or patient_result["scans"] < result["scans"]:
            rows.append([label, "All groups", *_format_result(result), ""])
    headings = [
        "Score",
        "Sample",
        "n",
        "R² of latent variables",
        "Best baseline model",
        "Gain in R²",
        "Detectable gain",
        "RMSE",
        "Verdict",
    ]
    return Table(headings, rows, [2, 3, 5, 6, 7])


def build_regressor_table(outcomes: Mapping[str, Summary]) -> Table:
    """Return the errors of each regressor of `outcomes`, beside those by the paper's protocol."""
    get_config = itemgetter("inputs", "learner", "kmeans")
    rows = []
    for outcome, details in outcomes.items():
        paper_results = {get_config(result): result for result in details["paper_recipes"]}
        for result in details["recipes"]:
            regressor = _REGRESSOR_LABELS[result["learner"]]
            rows.append(
                [
                    get_score_label(outcome),
                    result["inputs"].removeprefix("latents"),
                    f"{regressor} with k-means" if result["kmeans"] else regressor,
                    *_format_errors(result),
                    *_format_errors(paper_results.get(get_config(result))),
                ]
            )
    headings = [
        "Score",
        "Latent size",
        "Model",
        "MAE",
        "RMSE",
        "R²",
        "Paper's MAE",
        "Paper's RMSE",
        "Paper's R²",
    ]
    return Table(headings, rows, [1, *range(3, 9)])


def build_training_table(training: Mapping[str, Summary]) -> Table:
    """Return a row for each latent size in `training` and each half of the cohort."""
    rows = [
        [
            latent_size,
            half,
            record["active"],
            format_significant(record["reconstruction_error"]),
            format_significant(record["mean_scan_error"]),
            record["model"],
            "GPU" if record["device"] == "cuda" else "CPU",
            len(record["losses"]),
            record["beta"],
        ]
        for latent_size, first_record in training.items()
        for half, record in [("First", first_record), ("Second", first_record["second"])]
    ]
    headings = [
        "Latent size",
        "Training half",
        "Active variables",
        "Reconstruction error",
        "Error of the mean scan",
        "Architecture",
        "Device",
        "Epochs",
        "Beta",
    ]
    return Table(headings, rows, [0, 2, 3, 4, 7, 8])


def _build_finding(outcome: str, result: Summary) -> Finding:
    question = f"Do the latent variables improve the prediction of {get_score_label(outcome)}?"
    if not (patients := result["patients"]):
        return Finding(question=question, answer="Too few patients")
    has_gain = patients["verdict"] == Verdict.BEATS_BINDING_RATIOS
    return Finding(
        question=question,
        answer="No signal" if patients["verdict"] == Verdict.NO_SIGNAL else describe_gain(has_gain),
        measure="R² in patients",
        estimate=format_interval(patients["intervals"]["r2"]),
        baseline_label=get_baseline_label(patients["baseline"]).capitalize(),
        baseline=format_number(patients[f"r2_{patients['baseline']}"]),
        sample_size=patients["people"],
    )


def _plot_scan_flow(results: StepResults, is_simulated: bool) -> Figure:
    """Plot the exclusions by quality control, and then those for the headline outcome."""
    preparation, outcome = results["preparation"], results["details"]["explained"]
    exclusions = [
        *((f"Quality control: {name}", count) for name, count in preparation["problems"].items()),
        *(
            (row["reason"], row["count"])
            for row in results["matching"]["left_out"]
            if row["outcome"] == outcome
        ),
    ]
    steps = build_flow_steps("DaT scans", preparation["scans"], exclusions)
    label = f"Scans analysed for {get_score_label(outcome)}" if outcome else "Scans encoded"
    return plot_flow(steps, is_simulated, label)


def _format_result(result: Summary) -> Row:
    return [
        result["people"],
        format_interval(result["intervals"]["r2"]),
        get_baseline_label(result["baseline"]),
        format_interval(result["baseline_gain"]),
        format_number(result["detectable_gain"]),
        format_significant(result["rmse"]),
    ]


def _format_errors(result: Summary | None) -> Row:
    if result is None:
        return ["", "", ""]
    return [
        format_significant(result["mae"]),
        format_significant(result["rmse"]),
        format_number(result["r2"]),
    ]

"""The progression section's rows of the summary table."""

from nigra.report.context import Finding, build_cluster_finding, describe_gain
from nigra.report.filters import format_interval, format_number
from nigra.report.labels import get_inline_label
from nigra.report.loader import StepResults, Summary
from nigra.stats.verdicts import Verdict, decide_gain


def list_findings(
    results: StepResults, headline_rate: Summary | None, is_replicated: bool
) -> list[Finding]:
    """Return the findings in `results` on clusters, early prediction, rates and replication.

    `headline_rate` is the axis whose rate was predicted, if any. `is_replicated` says whether
    `results` has a completed replication.
    """
    summary, patient_count = results["summary"], results["preparation"]["patients"]
    findings = [
        build_cluster_finding("subtypes", summary, patient_count),
        _build_auc_finding(
            "Do the baseline items predict the subtype better than severity alone?",
            results["prediction"],
            summary["prediction_verdict"] == Verdict.BEATS_SEVERITY,
            patient_count,
        ),
    ]
    if is_replicated:
        replication = results["replication"]
        findings.append(
            _build_auc_finding(
                "Do they beat severity alone in PDBP, without refitting?",
                replication,
                decide_gain(replication["gain_over_severity"]) == Verdict.GAIN,
                sum(replication["sizes"]["pdbp"]),
            )
        )
    if headline_rate:
        prediction = headline_rate["prediction"]
        axis = get_inline_label(headline_rate["axis"])
        # Without any signal, a model can beat an overfitted baseline and still lose to the mean.
        has_gain = decide_gain(prediction["r2"], prediction["gain_over_severity"]) == Verdict.GAIN
        findings.append(
            Finding(
                question=f"Do the baseline items predict the rate of change ({axis}) "
                "better than severity alone?",
                answer=describe_gain(has_gain),
                measure="R²",
                estimate=format_interval(prediction["r2"]),
                baseline_label="Baseline severity",
                baseline=format_number(prediction["severity_only_r2"]),
                sample_size=prediction["people"],
            )
        )
    return findings


def _build_auc_finding(question: str, scores: Summary, has_gain: bool, count: int) -> Finding:
    auc = scores["by_month"][0]["auc"]
    return Finding(
        question=question,
        answer=describe_gain(has_gain) if auc else "Too few patients",
        measure="AUC",
        estimate=format_interval(auc),
        baseline_label="Baseline severity",
        baseline=format_number(scores["severity_only"]),
        sample_size=count,
    )

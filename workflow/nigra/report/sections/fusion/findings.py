"""The fusion section's rows of the summary table."""

from nigra.report.context import Finding, build_cluster_finding
from nigra.report.filters import format_interval, format_number, join_values
from nigra.report.loader import StepResults


def list_findings(results: StepResults) -> list[Finding]:
    """Return the cluster test and the stability of the biotypes in `results`."""
    cluster_test, sizes = results["summary"], results["consensus"]["sizes"]
    return [
        build_cluster_finding("biotypes", cluster_test, cluster_test["people_tested"]),
        Finding(
            question="How many biotypes are there, and how stable are they?",
            answer=f"{len(sizes)} (n = {join_values(sizes)})",
            measure="Adjusted Rand index in subsamples",
            estimate=format_interval(results["resampling"]["ari"]),
            baseline_label="Chance",
            baseline=format_number(0, 0),
            sample_size=results["preparation"]["people"],
        ),
    ]

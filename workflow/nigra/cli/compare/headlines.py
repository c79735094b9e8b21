"""A run's headline figures, as text."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nigra.cli.compare.records import read_result_json
from nigra.runtime.pages import INDEX

type Headlines = dict[tuple[str, str], str]

# By analysis and file, the label of each key. These files are the same in every release, whereas
# the report's summary table, which covers the other analyses, is missing from older results.
_HEADLINE_KEYS = {
    ("fusion", "preparation"): {"people": "patients"},
    ("fusion", "consensus"): {"sizes": "biotype sizes"},
    ("fusion", "summary"): {"verdict": "cluster test", "clusters_p": "p", "power": "power"},
    ("progression", "preparation"): {"patients": "patients"},
    ("progression", "summary"): {
        "sizes": "subtype sizes",
        "verdict": "cluster test",
        "clusters_p": "p",
        "prediction_verdict": "prediction",
        "auc_baseline": "AUC from baseline",
        "auc_year1": "AUC with year 1",
        "auc_severity_only": "AUC of severity alone",
    },
    ("morphometry", "summary"): {"scans": "scans", "passed": "passed QC"},
}
# The same for the summaries that have one entry for each outcome.
_OUTCOME_KEYS = {
    "datscan": {
        "verdict": "verdict in patients",
        "r2": "R2, all groups",
        "r2_binding_ratios": "R2 of binding ratios",
    },
    "lipids": {"verdict": "verdict", "rmse": "RMSE", "rmse_mean_only": "RMSE of the mean"},
}


def read_headlines(results_directory: Path) -> Headlines:
    """Return the figures in `results_directory`, by analysis and label."""
    headlines: Headlines = {}
    for (analysis, name), labels in _HEADLINE_KEYS.items():
        summary = read_result_json(results_directory / analysis / f"{name}.json")
        headlines |= {(analysis, label): text for label, text in _format_keys(summary, labels)}
    for analysis, labels in _OUTCOME_KEYS.items():
        summaries = read_result_json(results_directory / analysis / "summary.json")
        for outcome, summary in summaries.items():
            for label, text in _format_keys(summary, labels) if isinstance(summary, dict) else []:
                headlines[analysis, f"{outcome}: {label}"] = text
    covered_analyses = {analysis for analysis, _ in headlines}
    # The index is read last, since it is the newest page where there are several.
    for path in sorted(results_directory.glob("report/*.json"), key=lambda p: p.stem == INDEX):
        for finding in read_result_json(path).get("findings", []):
            if finding["analysis"] not in covered_analyses:
                headlines |= _format_finding(finding)
    return headlines


def _format_finding(finding: Mapping[str, Any]) -> Headlines:
    analysis, question = finding["analysis"], finding["question"]
    details = {
        finding["measure"] or "estimate": finding["estimate"],
        "baseline": finding["baseline"],
        "n": finding["n"],
    }
    return {(analysis, question): finding["answer"]} | {
        (analysis, f"{question}\n{label}"): str(value) for label, value in details.items() if value
    }


def _format_keys(
    summary: Mapping[str, Any], labels: Mapping[str, str]
) -> Iterator[tuple[str, str]]:
    for key, label in labels.items():
        if summary.get(key) is not None:
            text = _format_figure(summary[key])
            if interval := summary.get("intervals", {}).get(key):
                bounds = (
                    interval if isinstance(interval, list) else (interval["low"], interval["high"])
                )
                text += f" ({' to '.join(map(_format_figure, bounds))})"
            yield label, text


def _format_figure(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {entry}" for name, entry in value.items())
    if isinstance(value, list):
        return ", ".join(map(str, value))
    return f"{value:#.3g}".rstrip(".") if isinstance(value, float) else str(value).replace("_", " ")

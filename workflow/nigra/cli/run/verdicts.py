"""The last lines of a successful run: the report's summary table, and where the results are."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nigra.runtime.pages import INDEX, format_report_path

_INDEX_TARGETS = ("all", "report")
_PARTICIPANT_INDEX = "private/participants.html"


def describe_results(
    results_directory: Path,
    targets: Iterable[str],
    is_partial: bool = False,
    caveat_lines: Sequence[str] = (),
) -> list[str]:
    """Return the verdicts and paths of the pages that `targets` wrote in `results_directory`.

    With `is_partial`, as after --until, a page may be from an earlier run, and none is shown.
    `caveat_lines` follow the verdicts, so that a long list of those does not scroll them away.
    """
    names = [INDEX if target in _INDEX_TARGETS else target for target in targets] or [INDEX]
    lines, locations = [], []
    for name in dict.fromkeys(names):
        page = results_directory / format_report_path(name)
        if is_partial or not name.isidentifier():
            locations.append(f"Results: {results_directory}")
        elif page.is_file():
            if (path := page.with_suffix(".json")).is_file():
                lines += format_verdicts(json.loads(path.read_bytes()))
            locations += _describe_exports(results_directory, name)
            locations.append(f"Report: {page}")
        else:
            directory, index_page = results_directory / name, results_directory / _PARTICIPANT_INDEX
            if name == "predict" and index_page.is_file():
                locations.append(f"Participants' pages (do not share): {index_page}")
            locations.append(f"Results: {directory if directory.is_dir() else results_directory}")
    if caveat_lines:
        lines += ["", *caveat_lines]
    return [*lines, "", *dict.fromkeys(locations)]


def _describe_exports(results_directory: Path, page_name: str) -> list[str]:
    """Return a line for each directory of figures or tables that the page `page_name` has."""
    subdirectory = "" if page_name == INDEX else page_name
    directories = {kind: results_directory / kind / subdirectory for kind in ("figures", "tables")}
    return [f"{kind.title()}: {path}" for kind, path in directories.items() if path.is_dir()]


def format_verdicts(summary: Mapping[str, Any]) -> list[str]:
    """Return the lines for `summary`, the content of report/<page>.json."""
    lines = [f"{entry['analysis']}: {entry['reason']}" for entry in summary["skipped"]]
    lines = ["", *lines] if lines else []
    analysis = None
    for finding in summary["findings"]:
        if finding["analysis"] != analysis:
            analysis = finding["analysis"]
            lines += ["", f"{analysis}{' (simulated data)' if summary['simulated'] else ''}"]
        lines += [f"  {finding['question']}", f"    {format_answer(finding)}"]
    return lines


def format_answer(finding: Mapping[str, Any]) -> str:
    """Return the answer of `finding`, with its estimate, baseline and sample size."""
    details = [
        finding["estimate"] and f"{finding['measure']} {finding['estimate']}".strip(),
        finding["baseline"] and f"{finding['baseline_label'] or 'baseline'} {finding['baseline']}",
        finding["n"] and f"n = {finding['n']}",
    ]
    text = "; ".join(filter(None, details))
    return f"{finding['answer'].rstrip('.')}. {text}".strip()

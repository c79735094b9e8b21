"""Write a page with its figures, tables and findings."""

from collections.abc import Iterable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path

from joblib import Parallel, delayed

from nigra.core.files import hash_file, write_atomically
from nigra.report.export.figures import EncodedFigures, is_cached, load_or_draw_figures
from nigra.report.loader import ReportInputs, load_report_inputs
from nigra.report.page import build_page, draw_figures
from nigra.report.sections.registry import SECTIONS, Section
from nigra.runtime.digests import combine_digests
from nigra.runtime.pages import (
    CROSS_ANALYSIS,
    INDEX,
    format_findings_path,
    format_overview_name,
    format_report_path,
    remove_outdated_pages,
)
from nigra.tables.store import write_json


def write_report(
    page_name: str,
    input_paths: Mapping[str, str],
    results_directory: Path,
    template_directory: Path,
    *,
    cohort_labels: Mapping[str, str],
    code_digest: str,
    analyses: Iterable[str] = (),
    unconfirmed_count: int = 0,
    process_count: int = 1,
) -> None:
    """Write the page `page_name`, its findings, and its files under figures/ and tables/.

    Parameters
    ----------
    page_name : "index", or the name of a section.
    input_paths : the result files, named as `nigra.report.loader` documents.
    results_directory : the directory that holds report/, figures/ and tables/.
    template_directory : the directory that holds index.html.j2.
    cohort_labels : as in `ReportInputs`.
    code_digest : the digest of the report's code. A section's cached figures are reused while
        this and the section's input files are unchanged.
    analyses : the analyses that the index covers. It deletes their outdated pages and files.
    unconfirmed_count : as in `build_page`.
    process_count : the most processes that draw figures, each those of one section at a time.
    """

    def locate_cache(section: Section) -> tuple[Path, str]:
        file_digests = [
            f"{name} {hash_file(path)}"
            for name, path in sorted(input_paths.items())
            if name.startswith(f"{section.NAME}_")
        ]
        context = [code_digest, version("matplotlib"), inputs.is_simulated, dict(cohort_labels)]
        digest = combine_digests([*file_digests, repr(context)])
        return results_directory / section.NAME / "work/figures.zip", digest

    def load_figures(section: Section, inputs: ReportInputs) -> EncodedFigures:
        return load_or_draw_figures(*locate_cache(section), partial(draw_figures, section, inputs))

    inputs = load_report_inputs(input_paths, cohort_labels)
    if page_name == INDEX and process_count > 1:
        pending = [
            section
            for section in SECTIONS
            if not is_cached(*locate_cache(section)) and section.build_context(inputs).has_results
        ]
        Parallel(max(1, min(process_count, len(pending))))(
            delayed(load_figures)(section, inputs) for section in pending
        )
    page = build_page(inputs, page_name, template_directory, load_figures, unconfirmed_count)
    groups = [page_name]
    if page_name == INDEX:
        analyses = list(analyses)
        groups = [*analyses, CROSS_ANALYSIS]
        remove_outdated_pages(results_directory, analyses, input_paths)
    page.exports.write_files(results_directory, [*groups, format_overview_name(page_name)])
    with write_atomically(results_directory / format_report_path(page_name)) as path:
        path.write_text(page.html, encoding="utf-8")
    write_json(
        page.findings | {"files": sorted(page.exports.files)},
        results_directory / format_findings_path(page_name),
    )

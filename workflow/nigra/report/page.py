"""Build a report page from its sections."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import Environment
from markupsafe import Markup

from nigra.report.bibliography import Bibliography
from nigra.report.common.changes import summarize_changes
from nigra.report.common.cohort import build_cohort_table
from nigra.report.common.findings import build_summary_table, serialize_finding
from nigra.report.common.images import summarize_images
from nigra.report.common.import_log import build_import_tables
from nigra.report.common.models import build_model_table
from nigra.report.common.redaction import redact_run_records
from nigra.report.common.staging import summarize_staging
from nigra.report.context import SectionContext
from nigra.report.export.collector import ExportCollector, name_figures, name_tables
from nigra.report.export.figures import EncodedFigures, encode_figure
from nigra.report.loader import ReportInputs
from nigra.report.renderer import create_environment
from nigra.report.sections.registry import SECTIONS, Section
from nigra.runtime.pages import INDEX, format_overview_name

type FigureSource = Callable[[Section, ReportInputs], EncodedFigures]

_SUBHEADING = re.compile(r'<h3(?: id="([\w-]+)")?>(.*?)</h3>', re.DOTALL)


@dataclass(frozen=True)
class PreparedSection:
    """A section with its template variables, as index.html.j2 receives it."""

    name: str
    title: str
    context: SectionContext
    environment: Environment
    variables: Mapping[str, Any]

    def render_part(self, part: str) -> Markup:
        """Return the HTML of `part`, which is "verdict", "body" or "methods"."""
        template = self.environment.get_template(f"sections/{self.name}/{part}.html.j2")
        return Markup(template.render(self.variables).strip())

    @cached_property
    def verdict(self) -> Markup:
        """The HTML of the verdict."""
        return self.render_part("verdict")

    @cached_property
    def body(self) -> Markup:
        """The HTML of the body, in which every h3 heading has an anchor."""
        return Markup(
            _SUBHEADING.sub(
                lambda match: (
                    f'<h3 id="{match[1] or self._format_anchor(match[2])}">{match[2]}</h3>'
                ),
                self.render_part("body"),
            )
        )

    @property
    def subheadings(self) -> list[tuple[str, Markup]]:
        """The anchor and HTML of each h3 heading of the body."""
        return [(anchor, Markup(text)) for anchor, text in _SUBHEADING.findall(self.body)]

    def _format_anchor(self, heading: str) -> str:
        return "-".join([self.name, *re.findall(r"\w+", Markup(heading).striptags().lower())])


@dataclass(frozen=True)
class Page:
    """A page's `html`, the content of its `findings` file, and its figures and tables."""

    html: str
    findings: dict[str, Any]
    exports: ExportCollector


def draw_figures(section: Section, inputs: ReportInputs) -> EncodedFigures:
    """Plot and encode the figures of `section`, which sees only its step's part of `inputs`."""
    step_inputs = ReportInputs(
        steps={section.NAME: inputs.get_results(section.NAME)},
        is_simulated=inputs.is_simulated,
        cohort_labels=inputs.cohort_labels,
    )
    return {
        key: encode_figure(figure, inputs.is_simulated)
        for key, figure in section.plot_figures(step_inputs)
    }


def prepare_section(
    section: Section,
    inputs: ReportInputs,
    environment: Environment,
    load_figures: FigureSource = draw_figures,
) -> PreparedSection:
    """Build the context of `section` from `inputs`, and call `load_figures` if it has results.

    Its templates, which `environment` loads, can use the step's results by name, the fields of
    the context, and `figures`.
    """
    context = section.build_context(inputs)
    figures = load_figures(section, inputs) if context.has_results else {}
    variables = {
        **inputs.get_results(section.NAME),
        **vars(context),
        "tables": name_tables(section.NAME, context.tables),
        "figures": name_figures(section.NAME, figures),
    }
    return PreparedSection(section.NAME, section.TITLE, context, environment, variables)


def build_page(
    inputs: ReportInputs,
    page_name: str,
    template_directory: Path,
    load_figures: FigureSource = draw_figures,
    unconfirmed_count: int = 0,
) -> Page:
    """Return a self-contained page without scripts or participant identifiers.

    Parameters
    ----------
    inputs : the results to show.
    page_name : "index" for every section, or a section's name for that section only.
    template_directory : the directory that holds index.html.j2.
    load_figures : returns a section's figures, possibly from a cache.
    unconfirmed_count : the number of settings that are still marked for review.
    """
    run_records = {
        step: results["record"] for step, results in inputs.steps.items() if "record" in results
    }
    provenance = redact_run_records(run_records, inputs.cohort_labels)
    bibliography, exports = Bibliography(), ExportCollector(inputs.is_simulated)
    environment = create_environment(template_directory, inputs.is_simulated)
    environment.globals |= {
        "settings": provenance.settings,
        "versions": provenance.versions,
        "cite": bibliography.cite_reference,
        "exports": exports,
    }
    sections = [
        prepare_section(section, inputs, environment, load_figures)
        for section in SECTIONS
        if page_name in (INDEX, section.NAME)
    ]
    completed = [section for section in sections if section.context.has_results]
    skipped = [
        section for section in sections if not section.context.has_results and section.verdict
    ]
    changes, images = summarize_changes(inputs), summarize_images(inputs)
    staging = summarize_staging(inputs)
    overview_tables = {
        "summary": build_summary_table({s.title: s.context.findings for s in completed}),
        "saved_models": build_model_table(run_records),
        **({"data_changes": changes.table} if changes else {}),
        **({"scan_counts": images.table} if images else {}),
        "cohort_characteristics": build_cohort_table(inputs),
        **(staging.tables if staging else {}),
        **build_import_tables(inputs),
        **provenance.tables,
    }
    html = environment.get_template("index.html.j2").render(
        sections=completed,
        skipped_sections=skipped,
        tables=name_tables(format_overview_name(page_name), overview_tables),
        changes=changes,
        images=images,
        staging=staging,
        import_summary=inputs.import_summary,
        bibliography=bibliography,
        unconfirmed_count=unconfirmed_count,
    )
    findings = {
        "simulated": inputs.is_simulated,
        "findings": [
            serialize_finding(section.name, finding)
            for section in completed
            for finding in section.context.findings
        ],
        "skipped": [
            {"analysis": section.name, "reason": section.verdict.striptags()} for section in skipped
        ],
    }
    return Page(html, findings, exports)

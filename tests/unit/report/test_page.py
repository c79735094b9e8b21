import re

import pandas as pd
import pytest
from jinja2 import meta

from nigra.planning.code_digests import CodeDigests
from nigra.planning.registry import ANALYSES
from nigra.report.bibliography import Bibliography
from nigra.report.interactive import build_explorer
from nigra.report.loader import ReportInputs
from nigra.report.page import build_page
from nigra.report.sections.registry import SECTIONS
from nigra.resources import ROOT, load_yaml
from tests.unit.report.rendering import (
    ESCAPED_MARKUP,
    MARKUP,
    TEMPLATE_DIRECTORY,
    build_morphometry_results,
    get_environment,
    render_section,
)


@pytest.mark.slow
def test_build_page_shows_figure_and_numbers_citations_in_order():
    inputs = ReportInputs(steps={"morphometry": build_morphometry_results()}, is_simulated=True)
    page = build_page(inputs, "morphometry", TEMPLATE_DIRECTORY, unconfirmed_count=3).html
    assert "nobody has confirmed\n(3)" in page
    assert (page.count('<div class="verdict'), page.count("data:image/png")) == (1, 2)
    assert '<a href="#morphometry">' in page
    assert '<div class="simulated">' in page
    assert re.findall(r"\[(\d)\]", page) == list("1234567")
    cited_authors = re.findall(r"<li>(\w+) et al", page)
    assert cited_authors == "Markello Tustison Avants Fonov Das Cammoun Zeighami".split()
    assert ESCAPED_MARKUP in page
    assert MARKUP not in page


def test_build_page_lists_skipped_sections_and_escapes_shared_parts():
    counts = {"unit": "rows", "before": 1200, "changed": 0, "gone": 0}
    inputs = ReportInputs(
        steps={
            "across": {
                "summary": {
                    "analyses": [],
                    "relations": [],
                    "biotypes_by_subtype": [],
                    "followed": 0,
                    "prognosis": [],
                    "design": {"covariates": [], "fewest_related": 20},
                    "notes": [MARKUP],
                }
            }
        },
        changes={
            "since": "2024-01-01",
            "noticed": "2025-01-01",
            "counts": [counts | {"data": MARKUP, "new": 3}, counts | {"data": "scores", "new": 0}],
        },
        conversion_summary={
            "people": 2,
            "people_with": {"t1": 1, "dat": 0},
            "fates": [{"kind": "t1", "fate": "failed", "reason": MARKUP, "count": 1}],
        },
        import_summary={
            "used": [{"file": MARKUP, "table": "scores", "layout": "", "rows": 9}],
            "ignored": [],
            "left_out": [],
            "set_aside": [],
            "unmatched_identifiers": 0,
            "absent_tables": [],
            "notes": [],
            "unused_columns": [{"table": "scores", "column": MARKUP, "reason": "text"}],
        },
    )
    page = build_page(inputs, "index", TEMPLATE_DIRECTORY).html
    assert "nobody has confirmed" not in page
    assert page.count('<div class="verdict">') == 1
    assert page.count('<div class="skipped">') == page.count("did not run") >= len(ANALYSES)
    assert '<td class="n">1,200</td>' in page
    assert "Unchanged: Scores." in page
    assert page.count(ESCAPED_MARKUP) == 5
    assert MARKUP not in page
    assert "<script" not in page
    assert 'class="simulated"' not in page


def test_build_explorer_has_no_script_without_plots():
    page = build_explorer(ReportInputs(), TEMPLATE_DIRECTORY)
    assert "<script" not in page
    assert "script-src" not in page


def test_build_explorer_escapes_variable_names_and_omits_identifiers():
    keys = pd.DataFrame({"participant": ["secret1", "secret2"]})
    axis = "</script><b>"
    results = {
        "summary": {"verdict": "clusters"},
        "space": {"axes": [axis]},
        "coordinates": keys.assign(subtype=["slow", "fast"], **{axis: [0.12345, 2]}),
        "trajectories": keys.assign(month=0, **{axis: [1.0, 2]}),
        "rates": keys.assign(axis="motor", rate=[0.1, None]),
    }
    page = build_explorer(ReportInputs(steps={"progression": results}), TEMPLATE_DIRECTORY)
    content = page[page.index("<main>") : page.index("</main>")]
    assert axis not in content
    assert "secret" not in content
    assert "[[0.123], [0.1], [1.0]]" in content
    assert "[[2.0], [null], [2.0]]" in content
    assert page[: page.index("</head>")].count("'sha256-") == 2


def test_bibliography_reuses_number_of_cited_reference():
    bibliography, references = Bibliography(), load_yaml("references.yaml")
    markers = [bibliography.cite_reference(key) for key in ("wang", "das", "wang")]
    assert markers == ["[1]", "[2]", "[1]"]
    assert bibliography.list_references() == [references["wang"], references["das"]]


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.NAME)
def test_section_without_inputs_has_templates_and_empty_body(section):
    assert not section.build_context(ReportInputs()).has_results
    assert render_section(section, {}, "body") == ""
    for part in ("verdict", "methods"):
        assert (TEMPLATE_DIRECTORY / f"sections/{section.NAME}/{part}.html.j2").is_file()


@pytest.mark.parametrize("name", get_environment().list_templates(["j2"]))
def test_template_compiles_without_assignments_or_long_lines(name):
    get_environment().get_template(name)
    text = (TEMPLATE_DIRECTORY / name).read_text("utf-8")
    assert not re.search(r"\{%-? set ", text)
    assert max(map(len, text.splitlines())) <= 100


@pytest.mark.parametrize("analysis", ANALYSES)
def test_section_templates_use_only_registered_results_and_context_fields(analysis):
    spec, environment = ANALYSES[analysis], get_environment()
    section = next(section for section in SECTIONS if analysis == section.NAME)
    context = section.build_context(ReportInputs())
    available_names = {*spec.results, *spec.preparation_results, *vars(context)}
    available_names |= {"figures", "settings", "versions", "cite"}
    for path in (TEMPLATE_DIRECTORY / "sections" / analysis).glob("*.j2"):
        names = meta.find_undeclared_variables(environment.parse(path.read_text("utf-8")))
        assert names <= available_names, path.name


def test_report_digest_covers_sections_but_no_analysis_or_cohort_reader():
    paths = CodeDigests(ROOT).list_dependencies("report/page.py")
    assert {"nigra/report/sections/lipids/plots.py", "resources/references.yaml"} <= paths
    packages = {path.split("/")[1] for path in paths}
    assert packages.isdisjoint({"cohorts", "fusion", "progression", "datscan", "lipids", "imaging"})

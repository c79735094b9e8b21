import pytest

from nigra.report.loader import ReportInputs
from nigra.report.sections import cross_analysis as section
from nigra.stats.added_value.exclusion_reasons import ExclusionReason
from nigra.tables.store import read_json, write_json
from tests.unit.cross_analysis.simulated_results import draw_cohort
from tests.unit.report.rendering import ESCAPED_MARKUP, MARKUP, render_section


@pytest.fixture(scope="module")
def summary_path(tmp_path_factory):
    cohort = draw_cohort(0, effect=1, count=80, analyses=["fusion", "lipids"])
    cohort.results.lipids.predictions["outcome"] = MARKUP
    path = tmp_path_factory.mktemp("across") / "summary.json"
    write_json(cohort.run_analysis().summary, path)
    return path


@pytest.fixture
def summary(summary_path):
    return read_json(summary_path)


def build_inputs(summary):
    return ReportInputs(steps={"across": {"summary": summary}})


def test_build_context_ranks_planted_predictor_first(summary):
    context = section.build_context(build_inputs(summary))
    rows = context.tables["added_value"].rows
    assert {row[1] for row in rows if row[-1] == "Gain"} == {"Axes", "Analyses combined"}
    assert [row[0] for row in rows] == [1, 2, 3, 4]
    assert context.findings[0].answer == f"2 of 4; best: {rows[0][1]}"
    assert context.sample_size_range == (80, 80)


def test_build_context_has_no_results_for_one_analysis_without_prognosis(summary):
    summary |= {"analyses": ["fusion"], "added_value": None}
    assert not section.build_context(build_inputs(summary)).has_results


def test_templates_escape_measures_and_state_power(summary):
    body = render_section(section, {"summary": summary}, "body")
    assert ESCAPED_MARKUP in body
    assert MARKUP not in body
    assert "80% power" in body
    assert "2 of 4 measurements" in render_section(section, {"summary": summary}, "verdict")
    assert "Pillai" in render_section(section, {"summary": summary}, "methods")


def test_body_template_names_setting_only_if_inputs_are_undated(summary):
    assert "undated_is_baseline" not in render_section(section, {"summary": summary}, "body")
    summary["prognosis"][0]["left_out"] = {ExclusionReason.UNDATED.value: 3}
    assert "undated_is_baseline" in render_section(section, {"summary": summary}, "body")


def test_plot_figures_omits_added_value_without_prognosis(summary):
    names = list(dict(section.plot_figures(build_inputs(summary))))
    assert names == ["associations", "added_value"]
    summary["added_value"] = None
    assert list(dict(section.plot_figures(build_inputs(summary)))) == ["associations"]

import json

import pytest

from nigra.prognosis.trials.designs import TrialSettings
from nigra.prognosis.trials.pipeline import plan_trial
from nigra.report.loader import ReportInputs
from nigra.report.sections import added_value, trials
from tests.unit.cross_analysis.simulated_results import draw_cohort
from tests.unit.prognosis.trials.simulated_trials import Population
from tests.unit.report.rendering import ESCAPED_MARKUP, MARKUP, get_environment


def render_parts(summary, trial, has_extended_value=False):
    template = get_environment().get_template("sections/prognosis/value_and_trials.html.j2")
    html = template.render(
        added_value=summary,
        trial=trial,
        trial_endpoint=trials.describe_endpoint(trial),
        has_extended_value=has_extended_value,
        tables=added_value.build_tables(summary) | trials.build_tables(trial),
        figures={},
    )
    return " ".join(html.split())


def build_trial(endpoint):
    cohort, arguments = Population().draw_cohort(0, 120)
    trial = plan_trial(cohort, TrialSettings(endpoint, 24, 0.3, 0.8), **arguments)
    return json.loads(json.dumps(trial))


@pytest.fixture(scope="module")
def across_summary():
    return draw_cohort(0, effect=1, count=60, analyses=["fusion"]).run_analysis().summary


def test_prognosis_omits_its_ranking_if_cross_analysis_extends_it(across_summary):
    summary, trial = across_summary["added_value"], build_trial("updrs3")
    assert added_value.get_extended_summary(
        ReportInputs(steps={"across": {"summary": across_summary}})
    )
    assert not added_value.get_extended_summary(ReportInputs())
    assert "Strongest outcome" in render_parts(summary, trial)
    assert "Strongest outcome" not in render_parts(summary, trial, has_extended_value=True)


@pytest.mark.parametrize(
    ("endpoint", "expected"), [("updrs3", "t test"), ("fall", "Log-rank test")]
)
def test_trial_table_shows_size_with_interval_and_unbounded_limit(
    across_summary, endpoint, expected
):
    trial = build_trial(endpoint)
    size = trial["designs"][0]["per_arm"]
    size["high"] = None
    html = render_parts(across_summary["added_value"], trial)
    assert expected in html
    assert f"{size['value']:,} ({size['low']:,} to unbounded)" in html
    assert trials.list_findings(trial)[0].estimate.numbers == size
    assert list(dict(trials.plot_figures(trial, False))) == ["trial_sizes"]


def test_absent_endpoint_is_stated_and_escaped(across_summary):
    trial = build_trial(MARKUP)
    html = render_parts(across_summary["added_value"], trial)
    assert f"no score or event named {ESCAPED_MARKUP}" in html
    assert trials.list_findings(trial)[0].answer.endswith(f"no score or event named {MARKUP}")
    assert not list(trials.plot_figures(trial, False))

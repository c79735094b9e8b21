import pandas as pd
import pytest

from nigra.report.loader import ReportInputs
from nigra.report.sections.lipids import section, tables
from tests.unit.report.rendering import ESCAPED_MARKUP, MARKUP, build_estimate, render_section

VOTES = pd.DataFrame(
    {"name": ["PC", "SM", "TG", MARKUP], "votes": [2, 1, 3, 2], "direction": [1, 1, -1, 0]}
).assign(
    outcome=MARKUP,
    kind="class",
    forest=True,
    univariate=True,
    stepwise=False,
    lasso=False,
    p=0.5,
    q=0.7,
)
IMPORTANCES = pd.DataFrame(
    {"name": MARKUP, "lipid_class": [None] + ["PC"] * 29, "importance": 0.1234}
).assign(outcome=MARKUP, direction=1)


def build_scores(verdict):
    models = "mean_only covariates_only nested_without_age paper_protocol paper_without_age"
    return {f"rmse_{model}": 9.0 + index for index, model in enumerate(models.split())} | {
        "rmse": 8.0,
        "intervals": {"rmse": build_estimate(8)},
        "per_patient_error": {"paper_protocol": 5.0},
        "baseline": "covariates_only",
        "gain": build_estimate(2),
        "detectable_gain": 1.5,
        "detectable_r2": 0.37,
        "verdict": verdict,
        "splits": 20,
    }


def build_results(verdicts):
    """Return results in which every name from the user's table is MARKUP."""
    counts = {"samples": 50, "people": 50, "species": 30}
    panel = {"classes": [MARKUP], "species": [], "empty_selections": 0}
    return {
        "summary": {outcome: build_scores(verdict) for outcome, verdict in verdicts.items()},
        "panels": dict.fromkeys(verdicts, panel),
        "votes": VOTES,
        "importances": IMPORTANCES,
        "signatures": {
            "cohort": [{"name": MARKUP, "samples": 50, "mean": 20, "sd": None}],
            "outcomes": {outcome: {"classes": [], "species": []} for outcome in verdicts},
        },
        "imported": counts
        | {"layout": "wide", "undetected": 0, "classes": {MARKUP: 30}, "samples_left_out": {}}
        | {"species_left_out": {"empty": [MARKUP]}}
        | {key: [MARKUP] for key in ("unknown", "chainless", "clinical_columns")},
        "preparation": counts
        | {"classes": 4, "notes": [], "left_out": [], "unused_columns": []}
        | {"dropped_species": [MARKUP], "covariates": [{"name": MARKUP}]},
        "record": {"settings": {"lipids": {"transform": "log"}}},
    }


def test_build_vote_table_sorts_by_votes_and_omits_single_votes():
    rows = tables.build_vote_table(VOTES).rows
    assert [row[0] for row in rows] == ["TG", "PC", MARKUP]
    assert rows[0][2:] == [3, "✓", "✓", "", "", "lower", "0.500", "0.700"]


def test_build_importance_table_truncates_rows_but_counts_all():
    table = tables.build_importance_table(IMPORTANCES)
    assert len(table.rows) == 25
    assert "(30)" in table.headings[0]
    assert table.rows[0] == [MARKUP, "covariate", "12.3%", "higher"]


def test_build_error_table_has_one_column_for_each_outcome():
    table = tables.build_error_table({"moca": build_scores("gain"), "gait": build_scores("gain")})
    assert table.headings[1:] == ["MoCA", "gait"]
    expected = ["8.00", "9.00", "10.0", "11.0", "12.0", "13.0", "5.00"]
    assert [row[2] for row in table.rows] == [*expected, "2.000 (1.900 to 2.100)", "1.50"]


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (["gain", "gain"], "prediction of MoCA and gait.<"),
        (["gain", "no_gain"], "prediction of MoCA, and of no other outcome.<"),
        (["no_gain", "no_gain"], "no gain in prediction.<"),
    ],
)
def test_verdict_template_names_improved_outcomes_and_power_for_others(verdicts, expected):
    results = build_results(dict(zip(["moca", "gait"], verdicts, strict=True)))
    text = render_section(section, results, "verdict")
    assert expected in text
    assert text.count("against 10.0") == 2
    assert text.count("37%") == verdicts.count("no_gain")


def test_findings_and_flow_count_exclusions_of_each_outcome():
    results = build_results({"moca": "gain", "gait": "no_gain"})
    results["imported"]["samples_left_out"] = {"blank": 4}
    results["preparation"]["left_out"] = [{"outcome": "gait", "reason": "No score", "count": 7}]
    steps = section.list_flow_steps(results, "gait")
    assert [(step["left_out"], step["remaining"]) for step in steps] == [(0, 54), (4, 50), (7, 43)]
    findings = section.build_context(ReportInputs(steps={"lipids": results})).findings
    assert [(row.answer, row.estimate, row.baseline, row.sample_size) for row in findings] == [
        ("Yes", "8.0 (7.9 to 8.1)", "10.0", 50),
        ("No gain shown", "8.0 (7.9 to 8.1)", "10.0", 43),
    ]


@pytest.mark.parametrize("part", ["verdict", "body", "methods"])
def test_templates_escape_user_text(part):
    settings = {"lipids.classes_only": [MARKUP]}
    text = render_section(section, build_results({MARKUP: "gain"}), part, settings)
    assert ESCAPED_MARKUP in text
    assert MARKUP not in text

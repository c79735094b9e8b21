import pytest

from nigra.report.sections.progression import findings, prediction_tables, section
from tests.unit.report.rendering import ESCAPED_MARKUP, MARKUP, build_estimate, render_section


@pytest.mark.parametrize("has_stack", [False, True])
def test_build_auc_table_adds_stack_column_only_with_stack(has_stack):
    def build_model(auc):
        row = {"auc": build_estimate(auc), "by_subtype": [build_estimate(0.9), None, None]}
        return {"by_month": [row | {"month": month} for month in (0.0, 12.0)]}

    stack = build_model(0.6) if has_stack else None
    table = prediction_tables.build_auc_table(build_model(0.8), stack)
    stack_cells = ["0.60 (0.50 to 0.70)"] if has_stack else []
    assert table.rows == [
        [label, "0.80 (0.70 to 0.90)", "0.90", "–", "–", *stack_cells]
        for label in ("Baseline", "Month 12")
    ]
    assert len(table.headings) == len(table.rows[0])


def test_build_replication_gain_table_pairs_each_auc_with_its_baseline():
    def build_scores(severity_auc):
        scores = {"gain_over_severity": None, "detectable_gain": 0.05}
        return scores | {"severity_only": build_estimate(severity_auc)}

    replication = build_scores(0.7) | {
        "by_month": [{"auc": build_estimate(0.8)}],
        "follow_up_only": build_scores(0.5) | {"auc": build_estimate(0.6)},
    }
    assert [
        row[1:] for row in prediction_tables.build_replication_gain_table(replication).rows
    ] == [
        ["0.80 (0.70 to 0.90)", "0.70 (0.60 to 0.80)", "–", "0.050"],
        ["0.60 (0.50 to 0.70)", "0.50 (0.40 to 0.60)", "–", "0.050"],
    ]


def test_templates_show_escaped_inputs_when_data_is_insufficient():
    preparation = {
        "obstacle": MARKUP,
        "flow": [{"step": MARKUP, "left_out": 1200, "remaining": 3}],
        "notes": [MARKUP],
        "unused_columns": [{"table": "visits", "column": MARKUP, "reason": "text"}],
    }
    assert ESCAPED_MARKUP in render_section(section, {"preparation": preparation}, "verdict")
    body = render_section(section, {"preparation": preparation}, "body")
    assert body.count(ESCAPED_MARKUP) == 3
    assert "1,200" in body
    assert MARKUP not in body


@pytest.mark.parametrize(("r2", "expected"), [(0.3, "Yes"), (-0.01, "No gain shown")])
def test_list_findings_claims_rate_gain_only_if_model_beats_the_mean(r2, expected):
    results = {
        "summary": {"verdict": "no_evidence", "clusters_p": 0.5, "prediction_verdict": "no_gain"},
        "preparation": {"patients": 80},
        "prediction": {"by_month": [{"auc": None}], "severity_only": None},
    }
    prediction = {
        "people": 80,
        "r2": build_estimate(r2),
        "severity_only_r2": build_estimate(r2 - 0.2),
        "gain_over_severity": build_estimate(0.2),
    }
    actual = findings.list_findings(results, {"axis": "motor", "prediction": prediction}, False)
    assert actual[-1].answer == expected

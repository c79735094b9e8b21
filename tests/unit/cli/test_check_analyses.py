import pytest

from nigra.cli.check.analyses import describe_analyses, format_summary_path
from nigra.cli.configuration import diagnose_settings
from nigra.planning.workflow_plan import WorkflowPlan


@pytest.mark.parametrize("skip_reason", ["Too few.", None])
def test_describe_analyses_says_when_none_can_run(skip_reason, tmp_path):
    (path := tmp_path / "visits.csv").touch()
    settings, _ = diagnose_settings({"data": {"scores": str(path)}}, tmp_path)
    flow = [{"step": "No visit at month 60", "left_out": 7}]
    summaries = {
        format_summary_path(name): {"obstacle": skip_reason, "people": 40, "flow": flow}
        for name in ["fusion", "progression", "prognosis"]
    }
    text = "\n".join(describe_analyses(WorkflowPlan(settings), summaries, {}))
    assert ("No analysis can run" in text) == bool(skip_reason)
    assert "7 excluded: No visit at month 60. To include more, shorten progression.months" in text

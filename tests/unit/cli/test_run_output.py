"""The progress, the errors and the verdicts of a run."""

import json
import logging
from types import SimpleNamespace

import pytest
from snakemake.exceptions import (
    InputFunctionException,
    LockException,
    MissingRuleException,
    WorkflowError,
    format_exception_to_string,
)
from snakemake_interface_logger_plugins.common import LogEvent

from nigra.cli.console import print_lines
from nigra.cli.run.displays import LineDisplay
from nigra.cli.run.failures import JobFailure, describe_failures, simplify_error
from nigra.cli.run.monitor import RunMonitor
from nigra.cli.run.verdicts import describe_results
from nigra.exceptions import InputError

RULE = SimpleNamespace(name="a", lineno=1, snakefile="a.smk", workflow=SimpleNamespace(linemaps={}))
MESSAGE = "Name the column:\n\ndata:\n  columns: {date: seen}"


def send_event(monitor, event, message="", level=logging.INFO, **fields):
    record = {"event": event, "msg": message, "levelno": level, **fields}
    monitor.handle_record(logging.makeLogRecord(record))


def test_monitor_prints_finished_jobs_and_forgets_retried_failures(capsys):
    monitor = RunMonitor(LineDisplay())
    job = {"jobid": 7, "rule_name": "grid", "wildcards": {"directory": "", "batch": "3"}}
    send_event(monitor, None, "Building DAG of jobs...")
    send_event(monitor, LogEvent.JOB_INFO, **job)
    send_event(monitor, LogEvent.JOB_ERROR, log=["grid.log"], rule_msg=None, **job)
    assert monitor.failures == {7: JobFailure("grid 3", ["grid.log"])}
    send_event(monitor, LogEvent.JOB_INFO, **job)
    send_event(monitor, LogEvent.JOB_FINISHED, job_id=7)
    send_event(monitor, LogEvent.PROGRESS, done=1, total=2)
    send_event(monitor, None, "results were moved", logging.WARNING)
    assert not monitor.failures
    assert capsys.readouterr().err == "[1/2] grid 3\nresults were moved\n"


@pytest.mark.parametrize(
    "error",
    [
        WorkflowError(MESSAGE, lineno=3, snakefile="a.smk"),
        InputFunctionException(InputError(MESSAGE), {"page": "index"}, rule=RULE),
    ],
)
def test_simplify_error_leaves_only_the_message(error):
    assert simplify_error(format_exception_to_string(error)).startswith(MESSAGE)
    assert "Wildcards" not in simplify_error(format_exception_to_string(error))


@pytest.mark.parametrize(
    ("error", "expected_ending"),
    [
        (MissingRuleException("fusoin"), "Did you mean fusion?"),
        (MissingRuleException("check"), "must be the first argument: nigra check ..."),
        (LockException(), "the --unlock argument."),
    ],
)
def test_simplify_error_ends_with_a_remedy(error, expected_ending):
    message = simplify_error(format_exception_to_string(error))
    assert message.endswith(expected_ending)
    assert "Exception" not in message


def test_describe_failures_reads_each_distinct_error_from_the_logs(tmp_path):
    for name in ["a.log", "b.log"]:
        (tmp_path / name).write_text(f"a library's warning\nerror: {MESSAGE}\n")
    failures = [JobFailure(name, [f"{name}.log"]) for name in ["a", "b", "never_started"]]
    errors = [
        "RuleException:\nCalledProcessError in file",
        "Exiting because a job execution failed",
    ]
    assert describe_failures(failures, errors, tmp_path) == [MESSAGE]


def test_describe_failures_explains_a_killed_job(tmp_path):
    errors = ["CalledProcessError:\nCommand 'python' died with <Signals.SIGKILL: 9>."]
    (message,) = describe_failures([JobFailure("grid", ["grid.log"])], errors, tmp_path)
    assert "fewer --cores" in message
    assert message.endswith(str(tmp_path / "grid.log"))


def test_describe_results_shows_only_the_requested_page(tmp_path):
    finding = {
        "analysis": "lipids",
        "question": "Do lipids predict [b]MoCA?",
        "answer": "No gain shown",
        "measure": "RMSE",
        "estimate": "2.7 (2.3 to 3.1)",
        "baseline_label": "Mean",
        "baseline": "2.6",
        "n": 143,
    }
    (tmp_path / "report").mkdir()
    (tmp_path / "report/index.html").touch()
    summary = {"simulated": True, "findings": [finding], "skipped": []}
    (tmp_path / "report/index.json").write_text(json.dumps(summary))
    assert list(filter(None, describe_results(tmp_path, []))) == [
        "lipids (simulated data)",
        "  Do lipids predict [b]MoCA?",
        "    No gain shown. RMSE 2.7 (2.3 to 3.1); Mean 2.6; n = 143",
        f"Report: {tmp_path}/report/index.html",
    ]
    (tmp_path / "figures").mkdir()
    assert describe_results(tmp_path, [], caveat_lines=["Assumed."])[-4:] == [
        "Assumed.",
        "",
        f"Figures: {tmp_path}/figures",
        f"Report: {tmp_path}/report/index.html",
    ]
    (tmp_path / "private").mkdir()
    (tmp_path / "private/participants.html").touch()
    assert describe_results(tmp_path, ["predict"])[1].endswith("private/participants.html")
    assert describe_results(tmp_path, ["features"]) == ["", f"Results: {tmp_path}"]
    assert describe_results(tmp_path, [], is_partial=True) == ["", f"Results: {tmp_path}"]


def test_print_lines_escapes_terminal_sequences(capsys):
    print_lines(["a\x1b[2J\rb\udc80"])
    assert capsys.readouterr().out == "a\\x1b[2J\\x0db\\udc80\n"

"""The command `nigra` in a terminal, and `nigra check` on invalid inputs."""

import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

from tests.helpers.command import ENVIRONMENT, NIGRA

SHOW_CURSOR = "\x1b[?25h"


def run_in_terminal(directory, *arguments, interrupt_after=None):
    """Return the exit status and output of `nigra`. SIGINT follows the text `interrupt_after`."""
    controller, terminal = pty.openpty()
    with subprocess.Popen(
        [NIGRA, *arguments],
        cwd=directory,
        env=ENVIRONMENT | {"TERM": "xterm", "COLUMNS": "100"},
        stdout=terminal,
        stderr=terminal,
        start_new_session=True,
        # A shell's background job, as the test run may be, ignores SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        output = b""
        # Linux raises EIO once no process has the terminal open.
        with suppress(OSError):
            while chunk := os.read(controller, 65536):
                output += chunk
                if interrupt_after and interrupt_after.encode() in output:
                    os.killpg(process.pid, signal.SIGINT)
                    interrupt_after = None
    os.close(controller)
    return process.returncode, output.decode().replace("\r\n", "\n")


def test_failed_run_ends_with_the_error_and_its_remedy(tmp_path):
    (tmp_path / "nigra.yaml").write_text("data: {participants: people.csv}")
    (tmp_path / "people.csv").write_text("participant,sex\n1,1\n2,2\n")
    status, output = run_in_terminal(tmp_path, "features")
    assert status == 1
    assert re.search(r"0/\d", output)
    ending = output.rpartition(SHOW_CURSOR)[2]
    assert output.count("is not a known code") == ending.count("is not a known code") == 1
    assert ending.rstrip().endswith("female}")
    assert "Traceback" not in output
    (log_path,) = tmp_path.glob(".snakemake/log/*.log")
    assert f"Full log: {log_path}" in ending
    assert "Error in rule import_cohorts" in log_path.read_text()


def test_interrupted_run_restores_the_terminal_and_releases_the_lock(tmp_path):
    status, output = run_in_terminal(tmp_path, "features", interrupt_after="simulate_lipids")
    assert status == 1
    assert output.rpartition(SHOW_CURSOR)[2].endswith("Run the same command to resume.\n")
    assert not list(tmp_path.glob(".snakemake/locks/*"))


def test_check_lists_all_problems_and_writes_nothing(tmp_path):
    (tmp_path / "nigra.yaml").write_text(
        "sed: 1\ndata: {scores: visits.csv}\nfusion: {views: {a: a.csv, b: missing.csv}}"
    )
    (tmp_path / "visits.csv").write_text(
        "record_id,visit_date,moca_total,hy_stage\n"
        "1,2020-01-01,28,1\n1,2021-01-01,45,2\n2,2020-01-01,27,nine\n2,2021-01-01,26,2\n"
    )
    (tmp_path / "a.csv").write_text("participant,stride\n1,1.5\n1,1.6\n")
    names = sorted(tmp_path.iterdir())
    status, output = run_in_terminal(tmp_path, "check")
    assert status == 1
    errors = output.split("\nerror: ")[1:]
    causes = ["sed", "missing.csv", "moca_total, row 3", "hy_stage, row 4", "a.csv, column"]
    assert len(errors) == len(causes)
    assert all(any(cause in error for error in errors) for cause in causes)
    assert re.search(r"visit_date +date +time", output)
    assert sorted(tmp_path.iterdir()) == names


def test_check_reads_the_predictors(tmp_path):
    (tmp_path / "nigra.yaml").write_text(
        "data: {scores: visits.csv}\nprognosis: {predictors: {gfap: gfap.csv}}"
    )
    rows = [
        f"p{index},pd,{month},{10 + index % 17 + month * (index % 5) // 12}\n"
        for index in range(120)
        for month in range(0, 61, 12)
    ]
    (tmp_path / "visits.csv").write_text("participant,group,month,updrs3\n" + "".join(rows))
    (tmp_path / "gfap.csv").write_text("participant,visit,gfap\np1,Baseline,3\np1,Month 0,4\n")
    status, output = run_in_terminal(tmp_path, "check")
    assert status == 1
    assert re.search(r"error: gfap.csv, column participant, row 3: .* same time, month 0", output)

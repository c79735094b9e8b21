import os
import subprocess
import sys

import pytest

from tests.helpers.project import ROOT

SCRIPT = """
import os
from types import SimpleNamespace
from nigra.core import progress
from nigra.runtime.job import configure_job

progress._INTERVAL_SECONDS = 0
snakemake = SimpleNamespace(rule="grid", wildcards=["3%"], threads=1, log=["job.log"])
with configure_job(snakemake):
    import numba, scipy.linalg, threadpoolctl
    blas = {pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    print(numba.get_num_threads(), blas, os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"])
    os.write(2, b"from compiled code")
    list(progress.track_progress("ab", 2, "letters"))
    import no_such_module
"""


@pytest.mark.slow
def test_configure_job_limits_threads_and_logs_progress_and_errors(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(ROOT / "workflow"), "OMP_NUM_THREADS": "2"}
    process = subprocess.run(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    log = (tmp_path / "job.log").read_text()
    assert process.returncode == 1
    for expected in ["1 {1} 1", "from compiled code", "2 letters in", "ModuleNotFoundError"]:
        assert expected in log
    assert "grid 3%: 1 of 2 letters" in process.stderr
    assert "2 letters in" not in process.stderr
    assert "no_such_module" in process.stderr

"""The commands of docs/tutorial.md, from a REDCap workbook to external validation."""

import json
import re
import shlex
import subprocess

import pandas as pd
import pytest

from tests.helpers.command import ENVIRONMENT
from tests.helpers.fork_server import get_forking_python
from tests.helpers.project import ROOT

pytestmark = pytest.mark.xdist_group("tutorial")

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
CODE_BLOCK = re.compile(r"^```sh\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run_script(script, directory):
    """Return the stdout of the shell `script`, in which `nigra` and its jobs start as forks."""
    function = f'nigra() {{ {shlex.quote(get_forking_python())} -m nigra.cli "$@"; }}'
    process = subprocess.run(
        ["bash", "-ec", f"{function}\n{script}"],
        cwd=directory,
        env=ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 0, script + process.stdout + process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("tutorial")


@pytest.fixture(scope="module")
def outputs(directory):
    """The stdout of each code block, by the block's last line."""
    blocks = CODE_BLOCK.findall(TUTORIAL)
    return {block.splitlines()[-1]: run_script(block, directory) for block in blocks}


def test_check_predicts_the_runs_sample_sizes(directory, outputs):
    output = " ".join(outputs["nigra check"].split())
    biotype_count, subtype_count = (
        len(pd.read_parquet(directory / f"results/{name}.parquet"))
        for name in ["fusion/biotypes", "progression/subtypes"]
    )
    assert f"fusion can run on {biotype_count} participants" in output
    assert f"progression can run on {subtype_count} patients" in output
    assert "prognosis can run on" in output
    assert "moca_total moca score" in output


def test_run_ends_with_the_verdicts_and_the_report(directory, outputs):
    findings = json.loads((directory / "results/report/index.json").read_text())["findings"]
    assert {"fusion", "progression", "prognosis"} <= {entry["analysis"] for entry in findings}
    assert all(entry["question"] in outputs["nigra"] for entry in findings)
    assert "prognosis (simulated data)" in outputs["nigra"]
    assert outputs["nigra"].endswith(f"Report: {directory}/results/report/index.html\n")


@pytest.mark.usefixtures("outputs")
@pytest.mark.parametrize("analysis", ["fusion", "progression", "prognosis"])
def test_each_analysis_has_figures_and_tables(directory, analysis):
    figures = list((directory / "results/figures" / analysis).glob("*.pdf"))
    assert figures
    assert all(path.with_suffix(".png").is_file() for path in figures)
    assert list((directory / "results/tables" / analysis).glob("*.csv"))


@pytest.mark.usefixtures("outputs")
@pytest.mark.parametrize("analysis", ["progression", "prognosis"])
def test_validation_finds_the_second_cohort_more_advanced(directory, analysis):
    summary = json.loads((directory / f"second/results/validate/{analysis}.json").read_text())
    assert summary["obstacle"] is None
    features = {entry["name"]: entry for entry in summary["comparison"]["features"]}
    assert features["updrs3"]["difference"]["low"] > 0
    assert not (directory / "second/results/models").exists()


@pytest.mark.usefixtures("outputs")
def test_compare_reads_the_runs_files(directory):
    output = run_script("nigra compare . results", directory)
    assert "Settings: same" in output
    assert "\nprognosis " in output
    assert re.search(r"^0 of \d+ participants changed subtype", output, re.MULTILINE)


def test_readme_shows_only_commands_of_the_tutorial():
    code = "".join(CODE_BLOCK.findall((ROOT / "README.md").read_text()))
    commands = re.findall(r"^nigra\b[^#\n]*", code, re.MULTILINE)
    assert commands
    assert {command.strip() for command in commands} <= set(TUTORIAL.splitlines())

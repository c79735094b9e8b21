"""Outside the checkout: from a wheel, and as a module of another workflow."""

import os
import subprocess
import sys

import pandas as pd
import pytest

from tests.helpers import oracles
from tests.helpers.project import ROOT, SMALL_GRID, Project


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The directory of the installed wheel, which precedes this environment's Nigra on the path."""
    wheels, directory = tmp_path_factory.mktemp("wheel"), tmp_path_factory.mktemp("installed")
    python = [sys.executable, "-m"]
    subprocess.run(
        [*python, "hatchling", "build", "-t", "wheel", "-d", wheels], cwd=ROOT, check=True
    )
    options = ["--no-deps", "--no-index", "--target", directory]
    subprocess.run([*python, "pip", "install", *options, *wheels.iterdir()], check=True)
    return directory


def run_command(installed, directory, *command):
    environment = os.environ | {"PYTHONPATH": str(installed)}
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout + process.stderr


def test_nigra_command_uses_packaged_workflow_and_profiles(installed, tmp_path):
    (tmp_path / "my.yaml").write_text("simulation: {people: 30}")
    nigra = [installed, tmp_path, installed / "bin/nigra", "--configfile", "my.yaml", "features"]
    output = run_command(*nigra)
    assert "this is the demo" in output
    assert "] import_cohorts\n" in output
    assert f"Results: {tmp_path}/results/demo/features\n" in output
    assert len(pd.read_parquet(tmp_path / "results/demo/features/participants.parquet")) > 30
    output = run_command(*nigra, "--profile", "slurm", "-n", "--executor", "dryrun")
    assert str(installed / "nigra/_repo/profiles/default") in output
    assert "_repo/profiles/slurm" in output


def test_workflow_runs_as_snakemake_module_with_report(installed, tmp_path):
    project = Project(tmp_path, fusion=SMALL_GRID)
    project.write_views({"a": oracles.draw_planted_views(30, 6, 1, widths=(4,))[0][0]})
    (tmp_path / "Snakefile").write_text(f"""
from nigra.resources import ROOT

module nigra:
    snakefile: ROOT / "Snakefile"
    config: {project.settings}

use rule * from nigra as nigra_*

rule mine:
    default_target: True
    input: "results/fusion/axes.parquet", rules.nigra_all.input
    output: "mine.parquet"
    shell: "cp {{input[0]}} {{output}}"
""")
    snakemake = [installed, tmp_path, sys.executable, "-m", "snakemake", "--cores", "2"]
    run_command(*snakemake)
    assert len(pd.read_parquet(tmp_path / "mine.parquet")) > 25
    assert "Fusion divided" in project.read_page()
    run_command(*snakemake, "--report", "all.html")
    assert "index.html" in (tmp_path / "all.html").read_text()

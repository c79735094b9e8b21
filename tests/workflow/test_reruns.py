"""Which rules rerun after each kind of change. Each test changes a copy of one finished run."""

import os
import re
import shutil
import signal
import subprocess
import time

import pandas as pd
import pytest

from nigra.simulate.download import write_download
from tests.helpers.project import ROOT, SMALL_GRID, SMALL_PROGNOSIS, Project
from tests.helpers.results import list_differing_files

REPORT_RULES = {"across", "note_changes", "write_report"}
FROM_PROFILES = {"fusion_profiles", "fusion_compare", "fusion_course", *REPORT_RULES}
FROM_AXES = {"fusion_axes", "fusion_resample", "fusion_model", *FROM_PROFILES}
AFTER_GRID = {"fusion_consensus", "fusion_embed", *FROM_AXES}
FROM_GRID = {"fusion_grid", *AFTER_GRID}
FROM_IMPORT = {
    "import_cohorts",
    "fusion_prepare",
    "fusion_distances",
    "fusion_cluster_test",
    "progression_prepare",
    "features_stages",
    *(f"prognosis_{name}" for name in ["prepare", "fit", "value", "trial", "summary"]),
    *FROM_GRID,
}


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("reruns")
    # Too few participants for progression, whose reruns test_custom_visits.py covers.
    write_download(directory / "ppmi", 70, "current", seed=1)
    project = Project(
        directory, data={"ppmi": "ppmi"}, fusion=SMALL_GRID, prognosis=SMALL_PROGNOSIS
    )
    project.run()
    return project


@pytest.fixture
def project(finished_project, tmp_path):
    return finished_project.copy(tmp_path / "project")


@pytest.fixture
def code_directory(project, tmp_path):
    """A copy of the checkout, which `project` then runs."""
    for name in ["config", "envs", "profiles", "resources", "workflow"]:
        shutil.copytree(ROOT / name, tmp_path / "code" / name)
    shutil.copy(ROOT / "Snakefile", tmp_path / "code")
    project.root = tmp_path / "code"
    return project.root


def write_with_old_timestamp(path, text):
    assert text != path.read_text()
    path.write_text(text)
    os.utime(path, (10**9, 10**9))


def test_timestamps_comments_and_docstrings_rerun_nothing(project, code_directory):
    for path in [*project.directory.glob("ppmi/*"), *code_directory.glob("workflow/**/*.*")]:
        path.touch()
    path = code_directory / "workflow/nigra/fusion/snf/simd_kernels.py"
    path.write_text(path.read_text().replace('"""', '"""Edited. ', 1) + "\n# Edited.\n")
    assert project.list_jobs("-n") == set()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("workflow/nigra/fusion/snf/simd_kernels.py", FROM_GRID),
        ("workflow/nigra/fusion/evaluation/resampling.py", {"fusion_resample", *REPORT_RULES}),
        ("workflow/report/explorer.js", {"write_report"}),
    ],
)
def test_code_edit_reruns_dependent_rules(project, code_directory, name, expected):
    path = code_directory / name
    write_with_old_timestamp(path, path.read_text() + "\nedited = 1\n")
    assert project.list_jobs("-n") == expected


def test_setting_change_reruns_from_first_rule_that_uses_it(project):
    project.settings["fusion"]["update"] = "normalised"
    assert project.list_jobs("-n") == FROM_GRID


def test_deleted_figure_reruns_only_report(project):
    (project.results / "figures/fusion/participant_flow.pdf").unlink()
    assert project.list_jobs("-n") == {"write_report"}


def test_data_update_reaches_report_and_change_counts(project):
    axes_before = project.read_table("fusion/axes")
    participants = project.read_table("features/participants")["participant"]

    # Three edited rows under an old timestamp, in a file with the same name.
    (path,) = project.directory.glob("ppmi/Epworth*")
    rows = pd.read_csv(path, dtype=str)
    edited = rows.index[rows["PATNO"].isin(participants)][:3]
    rows.loc[edited, "ESS1"] = rows.loc[edited, "ESS1"].map({"0": "1"}).fillna("0")
    write_with_old_timestamp(path, rows.to_csv(index=False))
    assert "import_cohorts" in project.list_jobs("-n")

    # Changes count from the last report, not from a run that imported and then failed.
    (project.directory / "view.csv").write_text("participant,a\n1,1\n1,2\n")
    project.settings["fusion"]["views"] = {"invalid": "view.csv"}
    assert "view.csv" in project.run("--keep-going", should_fail=True)
    del project.settings["fusion"]["views"]
    (user_file := project.results / "progression/notes.txt").write_text("Not an output")
    (project.results / "report").mkdir(exist_ok=True)
    (obsolete_page := project.results / "report/lipids.html").write_text("Of a removed input")

    # Two new visits, in a later export beside the earlier one.
    (path,) = project.directory.glob("ppmi/Geriatric*")
    rows = pd.read_csv(path, dtype=str)
    new_visits = rows[rows["PATNO"].isin(participants)].drop_duplicates("PATNO")[:2]
    rows = pd.concat([rows, new_visits.assign(EVENT_ID="V13", INFODT="01/2020")])
    rows.to_csv(path.with_name(path.name.replace("2025", "2026")), index=False)

    assert project.list_jobs() == FROM_IMPORT
    assert not project.read_table("fusion/axes").equals(axes_before)
    counts = {
        row["data"]: (row["new"], row["changed"], row["gone"])
        for row in project.read_summary("features/changes")["counts"]
    }
    assert counts.pop("data.ppmi") == (1, 1, 0)
    assert counts.pop("items") == counts.pop("scores") == (2, 3, 0)
    assert set(counts.values()) == {(0, 0, 0)}
    assert re.search(
        r"Scores</td>.*?visits</td>[^/]+/td>\s*<td[^>]*>2</td>\s*<td[^>]*>3<", project.read_page()
    )
    assert user_file.exists()
    assert not obsolete_page.exists()
    assert project.list_jobs() == set()


def kill_during_rule(project, rule, *arguments):
    """Kill Snakemake and its jobs while `rule` runs, and truncate that rule's outputs."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    command = project.build_command(*arguments)
    with subprocess.Popen(command, start_new_session=True, **options) as process:
        next(line for line in process.stdout if line.endswith(f" {rule}:\n"))
        outputs = next(line for line in process.stdout if "output: " in line).split(": ")[1]
        time.sleep(0.2)
        os.killpg(process.pid, signal.SIGKILL)
    for name in outputs.strip().split(", "):
        (project.directory / name).write_text("{truncated")


def test_killed_runs_resume_to_identical_results(project, finished_project):
    (path,) = project.directory.glob("ppmi/Geriatric*")
    original_text = path.read_text()
    write_with_old_timestamp(path, original_text.replace('"1"', '"0"'))
    for rule in ["import_cohorts", "fusion_prepare", "fusion_consensus"]:
        kill_during_rule(project, rule, "--nolock")
    write_with_old_timestamp(path, original_text)
    kill_during_rule(project, "fusion_embed", "--nolock")
    kill_during_rule(project, "write_report")
    project.run("--unlock")
    project.run()
    # Depending on the job order, a killed run publishes a model of the changed data.
    shutil.rmtree(project.results / "archive", ignore_errors=True)
    assert list_differing_files(finished_project.results, project.results) == []
    assert project.read_page().endswith("</html>")


def test_fixed_script_reruns_after_failure(project, code_directory):
    script = code_directory / "workflow/scripts/fusion/axes.py"
    original_text = script.read_text()
    write_with_old_timestamp(script, original_text + "    1 / 0\n")
    assert "ZeroDivisionError" in project.run(should_fail=True)
    write_with_old_timestamp(script, original_text + "    1 / 1\n")
    assert project.list_jobs("-n") == FROM_AXES


def test_run_record_changes_only_with_its_results(project):
    record_path = project.results / "fusion/run.json"
    expected = record_path.read_text()
    project.settings["seed"] = 99
    assert project.list_jobs("features") == set()
    assert record_path.read_text() == expected
    assert "Epworth" in expected


def test_lost_snakemake_metadata_reruns_everything(project):
    shutil.rmtree(project.directory / ".snakemake")
    assert {"import_cohorts", "fusion_prepare", "write_report"} <= project.list_jobs("-n")

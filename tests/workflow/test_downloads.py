"""A zipped legacy PPMI download with an AMP-PD release, and what happens when it shrinks."""

import shutil

import pandas as pd
import pytest

from nigra.simulate.download import write_download
from nigra.simulate.pdbp import write_pdbp
from tests.helpers.project import NO_STACK, SMALL_GRID, SMALL_PROGNOSIS, Project
from tests.workflow.recovery import assert_fusion_recovered, assert_progression_recovered


@pytest.fixture(scope="module")
def legacy_run(tmp_path_factory):
    directory = tmp_path_factory.mktemp("legacy")
    write_download(directory / "files", 460, "legacy", seed=1234).to_parquet(
        directory / "ppmi.parquet"
    )
    write_pdbp(directory / "amp", 460, "amp_pd", seed=1234).to_parquet(directory / "pdbp.parquet")
    shutil.make_archive(directory / "PPMI {old}", "zip", directory / "files")
    data = {"ppmi": "PPMI {old}.zip", "pdbp": "amp"}
    project = Project(
        directory, data=data, fusion=SMALL_GRID, progression=NO_STACK, prognosis=SMALL_PROGNOSIS
    )
    project.run()
    return project


def test_legacy_zip_and_amp_pd_release_recover_planted_truth(legacy_run):
    truth, pdbp_truth = (
        pd.read_parquet(legacy_run.directory / name) for name in ["ppmi.parquet", "pdbp.parquet"]
    )
    assert_fusion_recovered(legacy_run, truth)
    assert_progression_recovered(legacy_run, truth, pdbp_truth)
    assert legacy_run.read_summary("progression/preparation")["items"] == 122
    assert legacy_run.read_summary("progression/preparation")["simulated"]


def test_download_with_insufficient_data_archives_models_and_gets_report(legacy_run, tmp_path):
    project = legacy_run.copy(tmp_path)
    project.settings["data"] = {"ppmi": "ppmi"}
    write_download(tmp_path / "ppmi", 40, "current", seed=1)
    assert (project.results / "progression/subtypes.parquet").exists()
    for path in (tmp_path / "ppmi").glob("*.csv"):
        if not path.name.startswith(("Participant_Status", "Demographics")):
            path.unlink()
    project.run()
    page = (project.results / "report/index.html").read_text()
    models = [path.relative_to(project.results) for path in project.results.rglob("models/*.json")]
    assert sorted((path.parts[0], path.stem) for path in models) == [
        ("archive", "fusion"),
        ("archive", "prognosis"),
        ("archive", "progression"),
    ]
    assert "Fusion did not run" in page
    assert "Progression did not run" in page
    assert not (project.results / "progression/subtypes.parquet").exists()
    assert "too few patients" in project.run("progression", should_fail=True)
    assert "MDS-UPDRS_Part_III" in page
    assert not (project.results / "fusion/biotypes.parquet").exists()
    assert "Fusion has no view" in project.run("fusion", should_fail=True)

"""The DaT-SPECT analysis on a custom cohort's scans and scores."""

import shutil

import numpy as np
import pandas as pd
import pytest

from nigra.datscan.inputs.cross_fitting import HALVES, assign_participant_fold
from nigra.simulate.lipids import draw_lipids
from tests.helpers.project import Project
from tests.workflow.inputs import (
    SCAN_DIRECTORY,
    SCANNED_PARTICIPANTS,
    UPTAKES,
    write_scan,
    write_scores,
)

pytestmark = pytest.mark.xdist_group("datscan")


@pytest.fixture
def project(datscan_run, tmp_path):
    return datscan_run.copy(tmp_path / "project", SCAN_DIRECTORY)


def test_datscan_predicts_planted_score_from_latents(project):
    summary = project.read_summary("datscan/summary")
    assert list(summary) == ["updrs3"]
    assert min(summary["updrs3"]["r2"], summary["updrs3"]["r2_binding_ratios"]) > 0.8
    assert project.read_summary("datscan/training")["3"]["model"] == "striatum"
    assert "P-0" not in project.read_page()
    assert "MDS-UPDRS IV was not predicted" in project.read_page()
    assert project.list_jobs() == set()


def test_new_scores_rerun_no_imaging(project):
    write_scores(project.directory, slope=10)
    assert project.list_jobs("-n") == {
        "import_cohorts",
        "features_stages",
        "fusion_prepare",
        "progression_prepare",
        "prognosis_prepare",
        "note_changes",
        "across",
        "datscan_visits",
        "datscan_regress",
        "datscan_summary",
        "write_report",
    }


def test_lipid_table_reruns_no_imaging_and_joins_by_participant(project):
    species = draw_lipids(0, patient_count=30, control_count=0)[0].iloc[:, :40:8]
    table = species.set_axis(pd.Index(SCANNED_PARTICIPANTS, name="patient")).assign(y=UPTAKES)
    lipids = {"table": "lipids.csv", "outcomes": ["y"], "covariates": [], "splits": 5, "batches": 1}
    project.settings["lipids"] = lipids
    table.to_csv(project.directory / "lipids.csv")
    project.run("results/across/people.parquet")
    joined = project.read_table("across/people")
    assert joined["participant"].tolist() == joined["lipid_sample"].tolist() == SCANNED_PARTICIPANTS
    assert joined["dat_latent1"].notna().all()
    table[1:].to_csv(project.directory / "lipids.csv")
    jobs = project.list_jobs("-n")
    assert "lipids_scores" in jobs
    assert {job for job in jobs if "lipids" not in job} == {
        "note_changes",
        "across",
        "write_report",
    }


def test_new_scan_retrains_only_its_half(project):
    project.detach_link(SCAN_DIRECTORY)
    assert project.list_jobs() - {"note_changes", "across", "write_report"} == {"convert_images"}
    for half in HALVES:
        participant = next(
            name
            for name in SCANNED_PARTICIPANTS
            if (assign_participant_fold(name) < 0) == (half == "first")
        )
        write_scan(project.directory / SCAN_DIRECTORY, participant, 1.0, "2021-05-06")
        output = project.run("results/datscan/latents.parquet")
        assert output.count("rule datscan_prepare:") == 1
        assert output.count("rule datscan_train:") == 1
        assert f"half={half}" in output
    assert len(project.read_table("datscan/latents")) == 32
    project.run("results/features/changes.json")
    *_, scans = project.read_summary("features/changes")["counts"]
    assert [scans[key] for key in ("data", "before", "new", "changed")] == ["dat_images", 30, 2, 0]


def test_predict_scores_single_scan_as_in_training_cohort(project, tmp_path):
    (tmp_path / "new").mkdir()
    shutil.copy(project.directory / SCAN_DIRECTORY / "P-010 2020-05-06.dcm", tmp_path / "new")
    new_project = Project(
        tmp_path, data={"images": "new"}, predict={"models": str(project.results / "models")}
    )
    assert new_project.list_jobs("predict") == {
        "convert_images",
        "datscan_prepare",
        "predict_datscan",
    }
    (score,) = new_project.read_table("predict/datscan_scores").itertuples()
    assert score.low < score.value < score.high
    assert score.value == pytest.approx(60 - 15 * UPTAKES[10], abs=4)
    expected = (
        project.read_table("datscan/latents").query("participant == 'P-010'").filter(like="latents")
    )
    np.testing.assert_array_equal(
        new_project.read_table("predict/datscan_latents").filter(like="latents"), expected[:1]
    )
    assert "Each half needs at least 5" in new_project.run("datscan", should_fail=True)
    new_project.run()
    assert "The DaT analysis did not run" in new_project.read_page()

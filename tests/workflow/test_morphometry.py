"""Simulated T1 scans at a coarse resolution, from DICOM to fusion."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from nigra.simulate.download import write_download
from nigra.simulate.images import write_images
from nigra.simulate.scans.atlases import write_synthetic_atlases
from tests.helpers.project import SMALL_GRID, Project
from tests.unit.imaging.t1.heads import save_bids_t1

PARTICIPANT_COUNT, SCANNED_COUNT = 26, 13


@pytest.fixture(scope="module")
def finished_project(tmp_path_factory):
    directory = tmp_path_factory.mktemp("t1")
    write_download(directory / "ppmi", PARTICIPANT_COUNT, "current", seed=1)
    # The curated table holds the sites, at most of which these few people would be alone.
    for path in [*directory.glob("ppmi/FS7*"), *directory.glob("ppmi/*Original_Cohort*")]:
        path.unlink()
    write_synthetic_atlases(directory / "atlases")
    truth = write_images(
        directory / "ida", PARTICIPANT_COUNT, 1, dat_people=0, t1_people=SCANNED_COUNT
    )
    save_bids_t1(
        nib.Nifti1Image(np.random.default_rng(0).random((60, 60, 60)), np.diag([3, 3, 3, 1])),
        directory / "ida",
        "noise",
    )
    data = {"ppmi": "ppmi", "images": "ida", "atlases": "atlases"}
    fusion = SMALL_GRID | {
        "cohort_views": ["clinical", "cortical_thickness", "subcortical_volume"],
        "drop_outliers": False,
    }
    project = Project(directory, data=data, fusion=fusion, morphometry={"voxel_mm": 4})
    truth = truth.assign(session=truth["date"].str.replace("-", "")).drop(columns="date")
    truth.to_parquet(directory / "truth.parquet")
    project.run()
    return project


@pytest.fixture
def project(finished_project, tmp_path):
    return finished_project.copy(tmp_path / "project", "ida")


def read_truth(project):
    return pd.read_parquet(project.directory / "truth.parquet")


def test_morphometry_features_track_planted_atrophy(project):
    key = ["participant", "session"]
    scans = (
        project.read_table("features/t1_scans").merge(read_truth(project), on=key).set_index(key)
    )
    nuclei = (
        project.read_table("features/volumes").groupby(key)["volume_mm3"].sum()
        / scans["intracranial_volume"]
    )
    thickness = project.read_table("features/thickness")
    assert set(thickness["method"]) == {"projection"}
    assert len(scans) == SCANNED_COUNT + 1
    assert set(scans["scanner"]) == {"simulated 3 T"}
    assert scans[["resolution_mm", "sharpness", "noise", "ringing"]].notna().all(axis=None)
    assert scans["intracranial_volume"].corr(scans["size"]) > 0.9
    assert max(scans["shrinkage"].corr(nuclei), scans["shrinkage"].corr(scans["pd_ica"])) < -0.5
    assert thickness.groupby("atlas")["region"].nunique().to_dict() == {
        "standin_cammoun033": 68,
        "standin_cammoun060": 114,
    }


def test_failed_scan_is_listed_and_other_scans_reach_fusion(project):
    failed_scans = pd.read_csv(project.results / "qc/morphometry/scans.tsv", sep="\t").dropna(
        subset="problem"
    )
    assert failed_scans["participant"].tolist() == ["noise"]
    assert failed_scans["problem"].item().startswith("no brain detected")
    features = project.read_table("fusion/prepared").groupby("view")["feature"].nunique()
    assert features["subcortical_volume"] == 16
    assert 100 < features["cortical_thickness"] <= 114
    assert "pd_ica" in set(project.read_table("fusion/profiles")["feature"])
    views = project.read_table("fusion/views").query("view == 'cortical_thickness'")
    assert (set(views["month"]), set(views["field_strength"])) == ({0}, {3})
    assert "Image quality by scanner" in project.read_page()
    assert "14 of 15 T1 scans gave features" in project.read_page()
    assert project.list_jobs() == set()


def test_ratings_and_clinical_data_rerun_no_imaging(project):
    participant = read_truth(project)["participant"].iloc[1]
    (project.directory / "ratings.csv").write_text(
        f"participant,segmentation,registration\n{participant},0,2\n"
    )
    project.settings["morphometry"]["ratings"] = "ratings.csv"
    next(project.directory.glob("ppmi/Epworth*")).unlink()
    assert project.list_jobs("features", "morphometry") == {
        "import_cohorts",
        "features_stages",
        "morphometry_gather",
        "write_report",
    }
    assert participant not in set(project.read_table("features/thickness")["participant"])


def test_removed_scans_and_atlas_rerun_only_dependent_jobs(project):
    project.detach_link("ida")
    # The first participant has two scans. Remove one of those, and all but one other participant.
    participants = read_truth(project)["participant"]
    shutil.rmtree(max(project.directory.glob(f"ida/PPMI/{participants.iloc[0]}/*/*")))
    for participant in participants.unique()[2:]:
        shutil.rmtree(project.directory / "ida/PPMI" / participant)
    output = project.run("morphometry")
    for name in ["register", "thickness", "measure"]:
        assert output.count(f"rule morphometry_{name}:") == 1
    assert "2 of 3 T1 scans gave features" in project.read_page("morphometry")

    for path in project.directory.glob("atlases/*Pauli*"):
        path.unlink()
    assert project.list_jobs("morphometry") == {
        "morphometry_atlases",
        "morphometry_measure",
        "morphometry_gather",
        "write_report",
    }
    assert project.read_table("features/volumes").empty
    assert len(project.read_table("features/thickness")) == 2 * (68 + 114)

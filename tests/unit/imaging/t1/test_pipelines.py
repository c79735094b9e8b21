"""The morphometry stages, on nilearn's template in coarse voxels."""

import shutil
from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pytest
from nilearn.datasets import MNI152_FILE_PATH
from scipy import stats

from nigra.imaging.t1.atlases import pipeline as atlas_pipeline
from nigra.imaging.t1.atlases.pipeline import prepare_atlases
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.measurements import load_atlases, measure_subject
from nigra.imaging.t1.registration import pipeline as registration_pipeline
from nigra.imaging.t1.registration.pipeline import register_subject
from nigra.imaging.t1.segmentation.pipeline import segment_subject
from nigra.imaging.t1.subject_files import read_scan_records
from nigra.simulate.scans.atlases import write_synthetic_atlases

pytestmark = pytest.mark.slow

OPTIONS = {"voxel_mm": 4.0, "nucleus_atlas_type": "deterministic"}
SCANS = [{"session": name, "file": f"{name}.nii"} for name in ("head", "blank")]


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("inputs")
    write_synthetic_atlases(directory / "atlases")
    head = nib.load(MNI152_FILE_PATH).slicer[::2, ::2, ::2]
    nib.save(head, directory / "head.nii")
    nib.save(nib.Nifti1Image(np.zeros(head.shape), head.affine), directory / "blank.nii")
    return directory


@pytest.fixture(scope="module")
def prepared_atlases(input_directory):
    return prepare_atlases(input_directory / "atlases", input_directory / "downloads", **OPTIONS)


@pytest.fixture(scope="module")
def template(input_directory, prepared_atlases):
    np.savez(input_directory / "template.npz", **prepared_atlases.template_arrays)
    return ReferenceTemplate.load(input_directory / "template.npz")


def test_prepare_atlases_downloads_only_without_a_directory_and_lists_missing_atlases(
    input_directory, prepared_atlases, tmp_path, monkeypatch
):
    def copy_atlases(downloads, directory):
        ignore = shutil.ignore_patterns("*Pauli*")
        shutil.copytree(input_directory / "atlases", directory, ignore=ignore)

    monkeypatch.setattr(atlas_pipeline, "download_atlases", copy_atlases)
    complete = prepared_atlases.summary
    partial = prepare_atlases(None, tmp_path / "downloads", **OPTIONS).summary
    assert not (input_directory / "downloads").exists()
    assert complete["found"] == ["cammoun033", "cammoun060", "pauli", "pd_ica"]
    assert complete["stand_ins"]
    assert set(partial["missing"]) - set(complete["missing"]) == {"pauli"}
    assert partial["digests"]["standard"] == complete["digests"]["standard"]
    assert partial["digests"]["regions"] != complete["digests"]["regions"]


@pytest.fixture(scope="module")
def registration_directory(input_directory, template):
    register_subject(SCANS, input_directory, template, input_directory / "registration", seed=0)
    return input_directory / "registration"


@pytest.mark.parametrize("method", ["projection", "direct"])
def test_subject_stages_measure_a_head_and_record_an_unusable_scan(
    registration_directory, prepared_atlases, template, tmp_path, method
):
    map_directory = tmp_path / "sub-1"
    segment_subject(
        registration_directory, template, map_directory, tmp_path / "qc", thickness_method=method
    )
    np.savez(tmp_path / "regions.npz", **prepared_atlases.region_arrays)
    atlases = load_atlases(tmp_path / "regions.npz")
    head, blank = measure_subject(
        registration_directory, map_directory, atlases, template, volume_method="refined"
    )

    assert not head["problem"]
    assert set(head["thickness"]["atlas"]) == {"standin_cammoun033", "standin_cammoun060"}
    assert len(head["volumes"]["region"]) == 16
    assert head["volume_method"] == "refined"
    assert head["thickness_method"] == method
    values = nib.load(map_directory / "sub-1_ses-head_thickness.nii.gz").get_fdata()
    average = {"projection": stats.hmean, "direct": np.mean}[method]
    assert head["mean_thickness_mm"] == pytest.approx(average(values[values > 0]), rel=1e-4)
    assert "blank" in blank["problem"]
    assert "thickness" not in blank
    assert [str(path) for path in tmp_path.glob("qc/*")] == [head["picture"]]
    assert {path.name for path in map_directory.glob("*.nii.gz")} == {
        f"sub-1_ses-head_{suffix}.nii.gz"
        for suffix in ("dseg", "thickness", "space-MNI_logjacobian")
    }


@pytest.mark.parametrize("failing_function", ["align_head", "register_passing_scans"])
@pytest.mark.parametrize("error_type", [RuntimeError, ChildProcessError])
def test_register_subject_records_a_registration_error_but_raises_for_a_killed_worker(
    input_directory, template, tmp_path, monkeypatch, failing_function, error_type
):
    def raise_error(*_):
        raise error_type

    monkeypatch.setattr(registration_pipeline, failing_function, raise_error)
    if error_type is ChildProcessError:
        with pytest.raises(ChildProcessError):
            register_subject(SCANS[:1], input_directory, template, tmp_path, seed=0)
    else:
        register_subject(SCANS[:1], input_directory, template, tmp_path, seed=0)
        assert "log" in read_scan_records(tmp_path)[0]["problem"]


def test_register_subject_keeps_the_other_scans_if_a_noisy_one_raises_an_error(
    input_directory, template, tmp_path, monkeypatch
):
    def register_unless_noisy(heads, *_):
        if "noisy" in heads:
            raise ValueError
        return {}

    measures = iter([{"noise": 0.1}, {"noise": 9.0}])
    head = SimpleNamespace(pose=np.eye(4), stretch=np.eye(4))
    monkeypatch.setattr(registration_pipeline, "align_head", lambda *_: head)
    monkeypatch.setattr(registration_pipeline, "measure_image_quality", lambda *_: next(measures))
    monkeypatch.setattr(registration_pipeline, "register_passing_scans", register_unless_noisy)
    scans = [{"session": session, "file": "head.nii"} for session in ("clean", "noisy")]
    register_subject(scans, input_directory, template, tmp_path, seed=0)
    assert [bool(record["problem"]) for record in read_scan_records(tmp_path)] == [False, True]

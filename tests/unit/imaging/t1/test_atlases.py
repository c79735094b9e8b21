import numpy as np
import pytest
from nilearn.datasets import MNI152_FILE_PATH

from nigra.exceptions import InputError
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.parcellations import build_atlas_arrays
from nigra.imaging.t1.atlases.template_builder import build_template
from nigra.imaging.t1.grid import Grid
from nigra.resources import load_yaml

GRID = Grid(3.0)
NILEARN_FILES = AtlasFiles({"symmetric_brain": MNI152_FILE_PATH})
PREFIX = "tpl-MNI152NLin2009cAsym_"
# TemplateFlow's names before and since release 2.0.
OLD_NAMES = {"head": "res-01_T1w", "mask": "res-01_desc-brain_mask", "aseg": "res-01_seg-aseg_dseg"}
NEW_NAMES = {"head": "res-1_T1w", "mask": "res-1_desc-brain_mask", "aseg": "seg-aseg_res-1_dseg"}


def write_template_files(directory, names):
    paths = {role: directory / f"{PREFIX}{name}.nii.gz" for role, name in names.items()}
    for path in paths.values():
        path.write_bytes(b"content")
    return paths


@pytest.mark.parametrize("names", [OLD_NAMES, NEW_NAMES])
def test_from_directory_accepts_both_naming_schemes_and_skips_unfetched_files(tmp_path, names):
    expected = write_template_files(tmp_path, names)
    (tmp_path / f"{PREFIX}res-1_desc-brain_T1w.nii.gz").touch()
    (tmp_path / f"{PREFIX}res-01_desc-brain_T1w.nii.gz").symlink_to("absent")
    assert AtlasFiles.from_directory(tmp_path).paths == expected


def test_from_directory_prefers_the_current_download_names(tmp_path):
    write_template_files(tmp_path, OLD_NAMES)
    expected = write_template_files(tmp_path, NEW_NAMES)
    assert AtlasFiles.from_directory(tmp_path).paths == expected
    downloads = load_yaml("atlases.yaml")["downloads"]
    assert all(downloads[path.name]["url"].endswith(path.name) for path in expected.values())


def test_from_directory_ignores_the_aseg_of_another_template(tmp_path):
    (tmp_path / "tpl-MNI152NLin6Asym_seg-aseg_res-1_dseg.nii.gz").write_bytes(b"content")
    assert AtlasFiles.from_directory(tmp_path).paths == {}


@pytest.mark.parametrize("roles", [[], ["head"], ["mask", "aseg"]])
def test_build_template_raises_without_a_template(tmp_path, roles):
    write_template_files(tmp_path, {role: NEW_NAMES[role] for role in roles})
    with pytest.raises(InputError, match=r"data\.atlases: the directory has no template"):
        build_template(AtlasFiles.from_directory(tmp_path), GRID)


@pytest.mark.slow
def test_build_template_and_atlas_arrays_accept_real_files(open_data):
    files = AtlasFiles.from_directory(open_data / "imaging")
    versions = [
        build_atlas_arrays(files, GRID, kind) for kind in ("deterministic", "probabilistic")
    ]
    assert list(versions[0]) == ["desikan", "pauli"]
    assert len(versions[0]["desikan"]["names"]) == 68
    assert versions[0]["pauli"]["names"][0] == "putamen"
    np.testing.assert_allclose(
        *(np.bincount(atlases["pauli"]["region_indices"]) for atlases in versions), rtol=0.1
    )

    (real, name), (bundled, _) = build_template(files, GRID), build_template(NILEARN_FILES, GRID)
    assert name == "ICBM 152 2009c"
    assert real.brain.sum() * 27 == pytest.approx(1_886_574, rel=0.01)
    # The ellipsoid zones, which are the fallback without an atlas, agree with the atlases' zones.
    tissues = [template.priors.argmax(axis=-1)[real.brain > 0.5] for template in (real, bundled)]
    assert (tissues[0] == tissues[1]).mean() > 0.95

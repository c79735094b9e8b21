import nibabel as nib
import numpy as np

from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.map_slices import extract_map_slices
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.report.sections.atrophy_map import plot_atrophy_map

GRID = Grid(8.0)
TEMPLATE = ReferenceTemplate(GRID, *[np.ones(GRID.shape, np.float32)] * 3)


def test_extract_map_slices_locates_planted_weights(tmp_path):
    assert not len(extract_map_slices(AtlasFiles.from_directory(tmp_path), TEMPLATE))
    weights = np.zeros(GRID.shape, np.float32)
    weights[2:5, 4:8, [9, 12]] = [3, -3]
    nib.Nifti1Image(weights, GRID.affine).to_filename(tmp_path / "PD-ICA.nii.gz")
    slices = extract_map_slices(AtlasFiles.from_directory(tmp_path), TEMPLATE)
    assert slices["z_mm"].tolist() == [-11, 13]
    np.testing.assert_array_equal(slices["weights"][1], weights[..., 12])
    image = plot_atrophy_map(slices, False).axes[0].images[1].get_array()
    assert (image[4, 2], image[4, GRID.shape[0] + 2], image.count()) == (3, -3, 24)

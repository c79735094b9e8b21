"""The result of registering one T1 scan, which later rules read."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume

_FLOAT16_FIELDS = ["image", "priors", "to_mni", "from_mni", "log_jacobian", "registered"]


@dataclass(frozen=True)
class RegisteredScan:
    """One registered scan.

    Attributes
    ----------
    image, mask : the scan and its brain mask, on the fine grid.
    priors : tissue priors of shape (n_mask_voxels, 6).
    to_mni : displacements in mm from the scan to MNI space, on the coarse grid.
    from_mni : its inverse, from MNI space to the scan. Both include the affine part.
    log_jacobian, registered : the nonlinear volume change and the scan, on the coarse MNI grid.
    pose : the 4 x 4 rigid matrix from grid mm to the scan's mm.
    volume_scale : the determinant of the affine part, scan volume over MNI volume.
    template_correlation : the correlation of `registered` with the template, within the brain.
    cut_cm2 : the area over which the field of view truncates the brain.
    """

    image: Volume
    mask: BoolArray
    priors: Volume
    to_mni: Volume
    from_mni: Volume
    log_jacobian: Volume
    registered: Volume
    pose: FloatArray
    volume_scale: float
    template_correlation: float
    cut_cm2: float

    def save(self, path: Path) -> None:
        """Write the npz file `path`, with the volumes in float16."""
        float16_arrays = {name: getattr(self, name).astype(np.float16) for name in _FLOAT16_FIELDS}
        np.savez_compressed(path, **vars(self) | float16_arrays)

    @classmethod
    def load(cls, path: Path) -> RegisteredScan:
        """Read the npz file at `path`, from `save`."""
        with np.load(path) as saved:
            return cls(
                **{
                    name: array.astype(np.float32) if name in _FLOAT16_FIELDS else array[()]
                    for name, array in saved.items()
                }
            )

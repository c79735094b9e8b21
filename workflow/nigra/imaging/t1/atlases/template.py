"""The MNI template to which every participant is registered."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.grid import Grid

TISSUES = ["csf", "cortex", "white_matter", "deep_grey", "brainstem", "cerebellum"]


@dataclass(frozen=True)
class ReferenceTemplate:
    """A template on `grid`.

    `image` is the skull-stripped T1, `brain` the brain's volume fraction in each voxel, and
    `priors` the probabilities of `TISSUES` along a fourth axis.
    """

    grid: Grid
    image: Volume
    brain: Volume
    priors: Volume

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays of the npz file that `load` reads, with the volumes in float16."""
        volumes = {
            name: getattr(self, name).astype(np.float16) for name in ("image", "brain", "priors")
        }
        return volumes | {"step": np.array(self.grid.voxel_mm)}

    @classmethod
    def load(cls, path: Path | str) -> ReferenceTemplate:
        """Read the npz file at `path`, which holds the result of `to_arrays`."""
        with np.load(path) as saved:
            return cls(
                Grid(float(saved["step"])),
                *(saved[name].astype(np.float32) for name in ("image", "brain", "priors")),
            )

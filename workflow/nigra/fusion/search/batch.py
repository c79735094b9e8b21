"""The results that the rule fusion_lattice passes to the rule fusion_convergence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from nigra.fusion.embedding.batch import DiffusionMaps
from nigra.fusion.snf.parameter_grid import GridPoint


@dataclass(frozen=True)
class LatticeBatch(DiffusionMaps):
    """The diffusion maps and the clusterings of some grid points. A batch may have none.

    `labels` has shape (n_points, n_cluster_counts, n_participants).
    """

    labels: NDArray[np.int8]


def gather_points(batches: Sequence[LatticeBatch], points: Sequence[GridPoint]) -> LatticeBatch:
    """Return one batch with the results that `batches` hold for `points`, in that order."""
    positions = {
        (row, column): (batch, index)
        for batch in batches
        for index, (row, column) in enumerate(batch.points.tolist())
    }
    sources = [positions[point] for point in points]
    return LatticeBatch(
        **{
            name: np.array([getattr(batch, name)[index] for batch, index in sources])
            for name in vars(batches[0])
        }
    )

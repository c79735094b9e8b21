"""The diffusion maps that the rule fusion_embed passes to the rule fusion_axes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

# Neighboring points give nearly the same map, so further ones would not change the mean.
_MAX_EMBEDDING_COUNT = 500


def select_embedding_points(is_stable: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the grid points at which `is_stable`, in row order, subsampled evenly to 500."""
    points = np.argwhere(is_stable)
    indices = np.linspace(0, len(points) - 1, min(len(points), _MAX_EMBEDDING_COUNT)).round()
    return [(row, column) for row, column in points[indices.astype(int)].tolist()]


@dataclass(frozen=True)
class DiffusionMaps:
    """The diffusion maps of some grid points. A batch may have none.

    Attributes
    ----------
    points : of shape (n_points, 2), each point's row and column in the grid.
    embeddings : of shape (n_points, n_participants, n_components).
    is_disconnected : of shape (n_points,), whether the point's network was disconnected.
    """

    points: NDArray[np.int64]
    embeddings: NDArray[np.float64]
    is_disconnected: NDArray[np.bool_]

    def save(self, path: str) -> None:
        """Write the batch to the npz file `path`."""
        np.savez(path, **vars(self))

    @classmethod
    def load(cls, path: str) -> Self:
        """Return the batch that `save` wrote to `path`."""
        with np.load(path) as stored:
            return cls(**stored)


@dataclass(frozen=True)
class EmbeddingBatch(DiffusionMaps):
    """The diffusion maps of some stable grid points.

    `weights` has shape (n_points,): the number of the full grid's points that each represents.
    """

    weights: NDArray[np.intp]

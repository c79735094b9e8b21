"""Linear operators that act on each spatial axis separately, as matrix products."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nigra.array_types import FloatArray


def apply_separable[T: np.floating](
    volume: NDArray[T], matrices: Sequence[NDArray[np.floating]]
) -> NDArray[T]:
    """Multiply each of the last three axes of `volume` by one of `matrices` (n_out, n_in)."""
    first, second, third = (matrix.astype(volume.dtype, copy=False) for matrix in matrices)
    *batch_shape, size_x, size_y, size_z = volume.shape
    result = second @ (volume.reshape(-1, size_z) @ third.T).reshape(-1, size_y, len(third))
    result = first @ result.reshape(-1, size_x, len(second) * len(third))
    return result.reshape(*batch_shape, len(first), len(second), len(third))


def evaluate_cubic_spline(offsets: ArrayLike) -> FloatArray:
    """Return the cubic B-spline with unit knot spacing at `offsets` from its center."""
    distances = np.abs(offsets)
    return ((2 - distances).clip(0) ** 3 - 4 * (1 - distances).clip(0) ** 3) / 6

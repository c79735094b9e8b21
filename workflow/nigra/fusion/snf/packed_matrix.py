"""Symmetric matrices in single precision, stored as the blocks on and below the diagonal.

A matrix is padded with zeros to a multiple of PANEL_WIDTH, and cut into *panels* of that many
columns. Each panel is stored from its diagonal block downwards, and the panels follow each other in
one array of shape (n_packed_rows, PANEL_WIDTH). Elementwise operations apply to that array as is.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from nigra.fusion.snf.simd_kernels import PANEL_WIDTH, Float32Array, allocate_aligned

_SMALLEST_NORMAL = np.finfo(np.float32).tiny


class PackedLayout:
    """The operations on packed symmetric matrices of order `size`.

    Dense operands have `padded_size` rows, of which those beyond `size` are zero. `diagonal`
    indexes the diagonal entries of a packed matrix.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.padded_size = -(-size // PANEL_WIDTH) * PANEL_WIDTH
        first_columns = np.arange(0, self.padded_size, PANEL_WIDTH)
        ends = np.cumsum(self.padded_size - first_columns)
        starts = ends - (self.padded_size - first_columns)
        self._row_count = int(ends[-1])
        # Each panel's columns in the matrix, and its rows in the packed array.
        self._panels = [
            (slice(column, column + PANEL_WIDTH), slice(start, end))
            for column, start, end in np.column_stack([first_columns, starts, ends]).tolist()
        ]
        panel_indices, lanes = np.divmod(np.arange(size), PANEL_WIDTH)
        self.diagonal = (..., starts[panel_indices] + lanes, lanes)

    def allocate_matrices(self, *leading_shape: int) -> Float32Array:
        """Return packed zero matrices, of shape (*leading_shape, n_packed_rows, PANEL_WIDTH)."""
        return allocate_aligned(*leading_shape, self._row_count, PANEL_WIDTH)

    def pack_matrix(self, matrix: NDArray[np.floating], packed: Float32Array) -> None:
        """Copy the symmetric (size, size) `matrix` to `packed`, whose padding must be zero."""
        for columns, rows in self._panels:
            block = matrix[columns.start :, columns]
            packed[rows][: len(block), : block.shape[1]] = block

    def unpack_matrix(self, packed: Float32Array) -> Float32Array:
        """Return the (size, size) matrix that `packed` stores."""
        matrix = np.empty((self.size, self.size), np.float32)
        for columns, rows in self._panels:
            target = matrix[columns.start :, columns]
            target[:] = block = packed[rows][: len(target), : target.shape[1]]
            matrix[columns, columns.start :] = block.T
        return matrix

    def multiply_dense(self, packed: Float32Array, dense: Float32Array) -> Float32Array:
        """Return M @ `dense`, where `packed` stores M."""
        product = np.zeros(dense.shape, np.float32)
        for columns, rows in self._panels:
            product[columns] += packed[rows].T @ dense[columns.start :]
            product[columns.stop :] += packed[rows][PANEL_WIDTH:] @ dense[columns]
        return product

    def project_matrices(self, packed: Float32Array, basis: Float32Array) -> Float32Array:
        """Return basis.T @ M @ `basis` for each matrix M along the first axis of `packed`."""
        left = basis.copy()
        products = np.empty((len(packed), *basis.shape), np.float32)
        for columns, rows in self._panels:
            # The diagonal block is in both the stored triangle and its transpose.
            left[columns] *= 0.5
            np.matmul(packed[:, rows].mT, left[columns.start :], out=products[:, columns])
        half = basis.T @ products
        return half + half.mT

    def pack_product(self, left: Float32Array, right: Float32Array, packed: Float32Array) -> None:
        """Write `left` @ `right`.T, which must be symmetric, to `packed`."""
        for columns, rows in self._panels:
            np.matmul(left[columns.start :], right[columns].T, out=packed[rows])

    def normalize_rows(self, packed: Float32Array) -> None:
        """Scale the matrix `packed` to row sums of 1, then symmetrize it, in place."""
        sums = self.multiply_dense(packed, np.ones(self.padded_size, np.float32))
        factors = 0.5 / np.where(sums > 0, sums, 1)
        for columns, rows in self._panels:
            packed[rows] *= factors[columns.start :, None] + factors[columns]


def compute_relative_change(previous: Float32Array, current: Float32Array) -> float:
    """Return the largest relative difference of two packed matrices. `previous` is overwritten."""
    _write_relative_changes(previous.ravel(), current.ravel())
    return float(previous.max())


@njit(cache=True, error_model="numpy")
def _write_relative_changes(previous: Float32Array, current: Float32Array) -> None:
    for i in range(len(current)):
        previous[i] = abs(current[i] - previous[i]) / (abs(current[i]) + _SMALLEST_NORMAL)

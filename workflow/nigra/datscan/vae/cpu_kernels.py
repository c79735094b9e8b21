"""A compiled matrix product whose left factor is addressed through two tables of offsets.

With voxels in one table and kernel taps in the other, it is a convolution, its transpose or its
weight gradient, and the patches are never copied (Dukhan 2019, "The indirect convolution
algorithm").
"""

from typing import Any

import numpy as np
from numba import njit, types
from numba.core import cgutils
from numpy.typing import NDArray

from nigra.stats.vector_ir import (
    add_scaled_vector,
    define_intrinsic,
    get_data_pointers,
    get_vector_pointer,
)

# A tile's sums fill 12 of AVX2's 16 registers.
_TILE_HEIGHT, _TILE_WIDTH = 6, 16
# A panel of the right factor stays in the first-level cache.
_PANEL_DEPTH = 256


@define_intrinsic
def _accumulate_tile(
    _context: Any, target: Any, target_offsets: Any, source: Any, row_offsets: Any,
    depth_offsets: Any, panel: Any, row: Any, last_row: Any, column: Any, depth: Any,
) -> Any:  # fmt: skip
    """`add_product` for the tile at `row` and `column`, with the `depth` rows of `panel`.

    Rows after `last_row` repeat that one, and store the same sums again.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, target_offsets, source, row_offsets, depth_offsets, panel, *scalars = (
            get_data_pointers(context, builder, signature, arguments)
        )
        row, last_row, column, depth = scalars

        def load_element(data: Any, index: Any) -> Any:
            return builder.load(builder.gep(data, [index]))

        sources, outputs, totals = [], [], []
        for step in range(_TILE_HEIGHT):
            index = builder.add(row, row.type(step))
            index = builder.select(builder.icmp_signed("<", index, last_row), index, last_row)
            offset = builder.add(load_element(target_offsets, index), column)
            sources.append(builder.gep(source, [load_element(row_offsets, index)]))
            outputs.append(get_vector_pointer(builder, target, offset, _TILE_WIDTH))
            totals.append(cgutils.alloca_once_value(builder, builder.load(outputs[-1], align=4)))
        with cgutils.for_range(builder, depth) as loop:
            start = builder.mul(loop.index, depth.type(_TILE_WIDTH))
            vector = builder.load(get_vector_pointer(builder, panel, start, _TILE_WIDTH), align=4)
            offset = load_element(depth_offsets, loop.index)
            for values, total in zip(sources, totals, strict=True):
                add_scaled_vector(builder, total, load_element(values, offset), vector)
        for output, total in zip(outputs, totals, strict=True):
            builder.store(builder.load(total), output, align=4)

    arrays = target, target_offsets, source, row_offsets, depth_offsets, panel
    return types.void(*arrays, *[types.intp] * 4), generate_code


@njit(cache=True, nogil=True)
def add_product(
    target: NDArray[np.float32],
    target_offsets: NDArray[np.int64],
    source: NDArray[np.float32],
    row_offsets: NDArray[np.int64],
    depth_offsets: NDArray[np.int64],
    matrix: NDArray[np.float32],
) -> None:
    """Add a product with `matrix` (depth, columns) to rows of `target`.

    That is, target[target_offsets[i] + j] += source[row_offsets[i] + depth_offsets[k]] *
    matrix[k, j], summed over k. The other arrays are flat and contiguous, and are not bounds
    checked. Raises ValueError unless the number of columns is a multiple of 16.
    """
    if matrix.shape[1] % _TILE_WIDTH:
        raise ValueError("The number of columns of matrix must be a multiple of 16.")
    panel = np.empty((_PANEL_DEPTH, _TILE_WIDTH), np.float32)
    for start in range(0, len(depth_offsets), _PANEL_DEPTH):
        offsets = depth_offsets[start : start + _PANEL_DEPTH]
        for column in range(0, matrix.shape[1], _TILE_WIDTH):
            for k in range(len(offsets)):
                for j in range(_TILE_WIDTH):
                    panel[k, j] = matrix[np.uint64(start + k), np.uint64(column + j)]
            for row in range(0, len(row_offsets), _TILE_HEIGHT):
                _accumulate_tile(
                    target, target_offsets, source, row_offsets, offsets, panel,
                    row, len(row_offsets) - 1, column, len(offsets),
                )  # fmt: skip

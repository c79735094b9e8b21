"""Compiled kernels for S @ M @ S.T, with S sparse and M dense and symmetric.

Most of a grid's arithmetic is this product. Numba's auto-vectorizer keeps running sums in memory,
so the two innermost operations are written as LLVM vector code, which LLVM lowers to whatever
registers the processor has.

A *panel* is PANEL_WIDTH adjacent columns of a matrix, stored contiguously. One panel stays in cache
while every row of S gathers from it. `PackedLayout` describes how M is stored.

Numba's cache notices edits to this file only, so kernels and callees stay together.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numpy.typing import NDArray

from nigra.stats.vector_ir import (
    add_scaled_vector,
    define_intrinsic,
    get_data_pointers,
    get_vector_pointer,
    shuffle_lanes,
)

Float32Array = NDArray[np.float32]

PANEL_WIDTH = 32
_BLOCK_SIZE = PANEL_WIDTH * PANEL_WIDTH
_TILE_SIZE = 8
_QUARTER_LANES, _PAIR_LANES = (0, 1, 2, 3, 8, 9, 10, 11), (0, 8, 1, 9, 4, 12, 5, 13)
_CACHE_LINE_BYTES = 64


def allocate_aligned(*shape: int) -> Float32Array:
    """Return zeros of `shape` that start at a cache line."""
    byte_count = 4 * math.prod(shape)
    buffer = np.zeros(byte_count + _CACHE_LINE_BYTES, np.uint8)
    start = -buffer.ctypes.data % _CACHE_LINE_BYTES
    return buffer[start : start + byte_count].view(np.float32).reshape(shape)


@define_intrinsic
def _gather_row(
    _context: Any, target: Any, target_offset: Any, source: Any, source_offset: Any,
    columns: Any, weights: Any, start: Any, stop: Any,
) -> Any:  # fmt: skip
    """Write one weighted sum of panel rows to target[target_offset:][:PANEL_WIDTH].

    Each edge e in [start, stop) adds weights[e] times row columns[e] of the panel that begins at
    source[source_offset]. The edge count must be even: alternate edges go to two sums, which hides
    the latency of the addition.
    """

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, target_offset, source, source_offset, columns, weights, start, stop = (
            get_data_pointers(context, builder, signature, arguments)
        )
        zero = ir.Constant(ir.VectorType(ir.FloatType(), PANEL_WIDTH), None)
        totals = [cgutils.alloca_once_value(builder, zero) for _ in range(2)]
        panel = builder.gep(source, [source_offset])
        with cgutils.for_range_slice(builder, start, stop, start.type(2)) as (first_edge, _):
            for parity, total in enumerate(totals):
                edge = builder.add(first_edge, start.type(parity))
                column = builder.zext(builder.load(builder.gep(columns, [edge])), edge.type)
                offset = builder.mul(column, edge.type(PANEL_WIDTH))
                pointer = get_vector_pointer(builder, panel, offset, PANEL_WIDTH)
                weight = builder.load(builder.gep(weights, [edge]))
                add_scaled_vector(builder, total, weight, builder.load(pointer, align=4))
        builder.store(
            builder.fadd(*map(builder.load, totals)),
            get_vector_pointer(builder, target, target_offset, PANEL_WIDTH),
            align=4,
        )

    index = types.intp
    return types.void(target, index, source, index, columns, weights, index, index), generate_code


@define_intrinsic
def _transpose_block(_context: Any, target: Any, target_offset: Any, source: Any) -> Any:
    """Write the transpose of the square block `source` to target[target_offset:]."""

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        target, target_offset, source = get_data_pointers(context, builder, signature, arguments)
        target, index = builder.gep(target, [target_offset]), target_offset.type

        def get_row_pointers(block: Any, tile_row: Any, tile_column: Any) -> list[Any]:
            tile = builder.add(builder.mul(tile_row, index(PANEL_WIDTH)), tile_column)
            return [
                get_vector_pointer(builder, block, builder.add(tile, index(offset)), _TILE_SIZE)
                for offset in range(0, _TILE_SIZE * PANEL_WIDTH, PANEL_WIDTH)
            ]

        tile_range = index(0), index(PANEL_WIDTH), index(_TILE_SIZE)
        with (
            cgutils.for_range_slice(builder, *tile_range) as (row, _),
            cgutils.for_range_slice(builder, *tile_range) as (column, _),
        ):
            rows = [builder.load(each, align=4) for each in get_row_pointers(source, column, row)]
            # Exchange the off-diagonal 4 x 4 quarters, then transpose each by two perfect shuffles.
            rows = [
                shuffle_lanes(builder, rows[i], rows[i + 4], [j + shift for j in _QUARTER_LANES])
                for shift in (0, 4)
                for i in range(4)
            ]
            for _ in range(2):
                rows = [
                    shuffle_lanes(builder, rows[i], rows[i + 2], [j + shift for j in _PAIR_LANES])
                    for i in (0, 1, 4, 5)
                    for shift in (0, 2)
                ]
            for values, pointer in zip(rows, get_row_pointers(target, row, column), strict=True):
                builder.store(values, pointer, align=4)

    return types.void(target, types.intp, source), generate_code


@njit(cache=True)
def diffuse_state(
    starts: NDArray[np.int64],
    columns: NDArray[np.uint32],
    weights: Float32Array,
    state: Float32Array,
    total: Float32Array,
    view_weight: np.float32,
    state_weight: np.float32,
    scratch: Float32Array,
) -> None:
    """Set state = view_weight * S @ (total - state) @ S.T + state_weight * state.

    `starts`, `columns` and `weights` are the `NeighborMatrix` S. `state` and `total` are packed
    matrices, flattened. `scratch` is overwritten; see `allocate_scratch`.
    """
    padded_size = len(starts) - 1
    panel_count, panel_size = padded_size // PANEL_WIDTH, padded_size * PANEL_WIDTH
    block = scratch[:_BLOCK_SIZE]
    panel_start, product_start = _BLOCK_SIZE, _BLOCK_SIZE + panel_size
    for panel in range(panel_count):
        for row_block in range(panel_count):
            # A block above the diagonal is the transpose of a stored one.
            lower, upper = max(row_block, panel), min(row_block, panel)
            source = np.uint64((upper * (2 * panel_count - upper - 1) // 2 + lower) * _BLOCK_SIZE)
            offset = panel_start + row_block * _BLOCK_SIZE
            target = scratch[offset if row_block >= panel else 0 :]
            for i in range(np.uint64(_BLOCK_SIZE)):
                target[i] = total[source + i] - state[source + i]
            if row_block < panel:
                _transpose_block(scratch, offset, block)
        for row_block in range(panel_count):
            for lane in range(PANEL_WIDTH):
                i = row_block * PANEL_WIDTH + lane
                _gather_row(
                    block, lane * PANEL_WIDTH, scratch, panel_start,
                    columns, weights, starts[i], starts[i + 1],
                )  # fmt: skip
            offset = product_start + row_block * panel_size + panel * _BLOCK_SIZE
            _transpose_block(scratch, offset, block)
    position = np.uint64(0)
    for panel in range(panel_count):
        for row_block in range(panel, panel_count):
            for lane in range(PANEL_WIDTH):
                i = row_block * PANEL_WIDTH + lane
                _gather_row(
                    block, lane * PANEL_WIDTH, scratch, product_start + panel * panel_size,
                    columns, weights, starts[i], starts[i + 1],
                )  # fmt: skip
            for i in range(np.uint64(_BLOCK_SIZE)):
                state[position + i] = view_weight * block[i] + state_weight * state[position + i]
            position += np.uint64(_BLOCK_SIZE)


def allocate_scratch(padded_size: int) -> Float32Array:
    """Return the `scratch` of `diffuse_state`: a block, a panel, and a matrix of `padded_size`."""
    return allocate_aligned(_BLOCK_SIZE + padded_size * (PANEL_WIDTH + padded_size))


@njit(cache=True)
def multiply_panel(
    starts: NDArray[np.int64],
    columns: NDArray[np.uint32],
    weights: Float32Array,
    panel: Float32Array,
    product: Float32Array,
) -> None:
    """Set `product` = S @ `panel`, both (padded size, PANEL_WIDTH). S is as for `diffuse_state`."""
    for i in range(len(panel)):
        _gather_row(product, i * PANEL_WIDTH, panel, 0, columns, weights, starts[i], starts[i + 1])

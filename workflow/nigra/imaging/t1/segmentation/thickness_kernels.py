"""DiReCT's inner loops, which visit only the voxels where its fields can differ from zero.

A field has four floats per voxel, so that one vector instruction interpolates them all. `voxels`
holds each active voxel's three coordinates and its flat index, and `plane_starts` the first row of
each x plane in it. Sums are taken over fixed chunks, so results do not depend on the thread count.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, prange, types
from numba.extending import intrinsic
from numpy.typing import NDArray

Field = NDArray[np.float32]
VoxelIndices = NDArray[np.int32]

CHUNK_SIZE = 2048
_MAX_SWEEPS, _MAX_ERROR_VOXELS, _MAX_MEAN_ERROR_VOXELS = 20, 0.1, 0.001
# A voxel with a smaller residual takes one last, full step and is not updated again.
_CONVERGED_RESIDUAL_VOXELS = np.float32(0.01)
_MIN_GRADIENT_NORM = 0.001
# With more fastmath flags, freshly compiled code and its cached copy round differently.
_FASTMATH_FLAGS = {"contract"}


@intrinsic
def _interpolate_intrinsic(_: Any, field: Any, x: Any, y: Any, z: Any) -> Any:
    """Interpolate the first three lanes of `field` trilinearly, at a position in voxels.

    Positions outside the field are clamped to its edge, where it is zero.
    """
    lane, real = ir.IntType(32), ir.FloatType()
    floats, integers = ir.VectorType(real, 4), ir.VectorType(lane, 4)

    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def pack_vector(values: Any) -> Any:
            packed = ir.Constant(floats, [0.0] * 4)
            for n, value in enumerate(values):
                packed = builder.insert_element(packed, value, lane(n))
            return packed

        def clamp_vector(comparison: str, value: Any, limit: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, value, limit), value, limit)

        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        sizes = [builder.extract_value(array.shape, n) for n in range(3)]
        last = pack_vector(builder.fsub(builder.sitofp(size, real), real(1.01)) for size in sizes)
        position = clamp_vector(
            "<", clamp_vector(">", pack_vector(arguments[1:]), pack_vector([])), last
        )
        cell = builder.fptosi(position, integers)
        fractions = builder.fsub(position, builder.sitofp(cell, floats))
        steps = [builder.mul(sizes[1], sizes[2]), sizes[2], sizes[2].type(1)]
        corner = builder.bitcast(array.data, floats.as_pointer())
        for axis, step in enumerate(steps):
            index = builder.zext(builder.extract_element(cell, lane(axis)), step.type)
            corner = builder.gep(corner, [builder.mul(index, step)])
        pointers = [corner]
        for step in steps:
            pointers = [
                neighbor for base in pointers for neighbor in (base, builder.gep(base, [step]))
            ]
        values = [builder.load(pointer, align=4) for pointer in pointers]
        for axis in (2, 1, 0):
            fraction = builder.shuffle_vector(
                fractions, fractions, ir.Constant(integers, [axis] * 4)
            )
            values = [
                builder.fadd(
                    a,
                    builder.fmul(fraction, builder.fsub(b, a), flags=["contract"]),
                    flags=["contract"],
                )
                for a, b in zip(values[::2], values[1::2], strict=True)
            ]
        lanes = [builder.extract_element(values[0], lane(n)) for n in range(3)]
        return context.make_tuple(builder, signature.return_type, lanes)

    return types.UniTuple(types.float32, 3)(field, *[types.float32] * 3), generate_code


# Callers pass no typing context, which the intrinsic's own type does not know.
_interpolate_field: Any = _interpolate_intrinsic


@njit(parallel=True, cache=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")
def integrate_step(
    inverse: Field,
    velocity: Field,
    images: Field,
    voxels: VoxelIndices,
    white: Field,
    accumulated: Field,
) -> None:
    """Compose one `velocity` step onto `inverse` at `voxels`, and warp `images` through it.

    Lane 0 is written to the volume `white`; lanes 1 and 2 are added to `accumulated`, (n, 2).
    """
    displacements, warped_white = inverse.reshape(-1, 4), white.reshape(-1)
    # Two short loops let the processor overlap more voxels than one long one.
    for n in prange(len(voxels)):
        index = np.uint32(voxels[n, 3])
        x, y, z = displacements[index, 0], displacements[index, 1], displacements[index, 2]
        i, j, k = np.float32(voxels[n, 0]), np.float32(voxels[n, 1]), np.float32(voxels[n, 2])
        a, b, c = _interpolate_field(velocity, i + x, j + y, k + z)
        displacements[index, 0], displacements[index, 1], displacements[index, 2] = (
            x + a,
            y + b,
            z + c,
        )
    for m in prange(len(voxels)):
        index = np.uint32(voxels[m, 3])
        i, j, k = np.float32(voxels[m, 0]), np.float32(voxels[m, 1]), np.float32(voxels[m, 2])
        warped_white[index], border, length = _interpolate_field(
            images,
            i + displacements[index, 0],
            j + displacements[index, 1],
            k + displacements[index, 2],
        )
        accumulated[m, 0] += border
        accumulated[m, 1] += length


def invert_field(
    estimate: Field, field: Field, voxels: VoxelIndices, scratch: Field, grid_voxel_count: int
) -> None:
    """Update `estimate` at `voxels` to the inverse of `field`, by ITK's fixed-point iteration.

    The mean error is taken over `grid_voxel_count` voxels. `scratch` has shape (n_chunks, 11,
    a little over `CHUNK_SIZE`), because rows a power of two apart conflict in the CPU cache.
    """
    counts = np.diff(np.append(np.arange(0, len(voxels), CHUNK_SIZE), len(voxels)))
    sums, converged_total, max_residual, step_size = np.zeros((len(counts), 4)), 0.0, 0.0, 0.0
    for sweep in range(_MAX_SWEEPS + 1):
        is_last = sweep == _MAX_SWEEPS
        if sweep:
            total, max_error = sums[:, 0].sum() + converged_total, sums[:, 1].max()
            # In ITK, the residuals of converged voxels would continue to halve.
            converged_total = (converged_total + sums[:, 2].sum()) / 2
            step_size = 0.75 if sweep == 1 else 0.5
            max_residual = step_size * max_error
            is_last = bool(
                is_last
                or max_error <= _MAX_ERROR_VOXELS
                or total <= _MAX_MEAN_ERROR_VOXELS * grid_voxel_count
            )
        _sweep_chunks(
            estimate,
            field,
            voxels,
            scratch,
            counts,
            sums,
            np.float32(step_size),
            np.float32(max_residual),
            is_last,
        )
        if is_last:
            return


@njit(parallel=True, cache=True)
def _sweep_chunks(
    estimate: Field,
    field: Field,
    voxels: VoxelIndices,
    scratch: Field,
    counts: Any,
    sums: Any,
    step_size: Any,
    max_residual: Any,
    is_last: bool,
) -> None:
    for chunk in prange(len(counts)):
        chunk_voxels = voxels[chunk * CHUNK_SIZE : chunk * CHUNK_SIZE + CHUNK_SIZE]
        counts[chunk] = _sweep_chunk(
            estimate,
            field,
            chunk_voxels,
            scratch[chunk],
            counts[chunk],
            sums[chunk],
            step_size,
            max_residual,
            is_last,
        )


@njit(cache=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")
def _sweep_chunk(
    estimate: Field,
    field: Field,
    voxels: VoxelIndices,
    rows: Field,
    count: int,
    sums: Any,
    step_size: Any,
    max_residual: Any,
    is_last: bool,
) -> int:
    """Subtract `step_size` times each capped residual; unless `is_last`, compute the next.

    The `count` unconverged voxels are contiguous in `rows`, so that the loops vectorize.
    Returns their new count.
    """
    displacements, flat = estimate.reshape(-1, 4), rows[0].view(np.uint32)
    i, j, k, x, y, z = rows[1], rows[2], rows[3], rows[4], rows[5], rows[6]
    a, b, c, norms = rows[7], rows[8], rows[9], rows[10]
    if step_size:
        for n in range(count):
            step = step_size * min(np.float32(1), max_residual / norms[n])
            step = np.float32(1) if norms[n] < _CONVERGED_RESIDUAL_VOXELS else step
            x[n], y[n], z[n] = x[n] - step * a[n], y[n] - step * b[n], z[n] - step * c[n]
    else:
        for n in range(count):
            flat[n], i[n], j[n], k[n] = voxels[n, 3], voxels[n, 0], voxels[n, 1], voxels[n, 2]
        for n in range(count):
            x[n], y[n], z[n] = (
                displacements[flat[n], 0],
                displacements[flat[n], 1],
                displacements[flat[n], 2],
            )
    # Compacting the rows costs more than sweeping a few converged voxels again.
    if is_last or (step_size and 4 * sums[3] > count):
        for n in range(count):
            displacements[flat[n], 0], displacements[flat[n], 1], displacements[flat[n], 2] = (
                x[n],
                y[n],
                z[n],
            )
        if is_last:
            return 0
        active_count = np.uint32(0)
        for n in range(count):
            flat[active_count], i[active_count], j[active_count], k[active_count] = (
                flat[n],
                i[n],
                j[n],
                k[n],
            )
            x[active_count], y[active_count], z[active_count] = x[n], y[n], z[n]
            active_count += np.uint32(norms[n] >= _CONVERGED_RESIDUAL_VOXELS)
        count = int(active_count)
    for n in range(count):
        a[n], b[n], c[n] = _interpolate_field(field, i[n] + x[n], j[n] + y[n], k[n] + z[n])
    for n in range(count):
        a[n], b[n], c[n] = a[n] + x[n], b[n] + y[n], c[n] + z[n]
        norms[n] = np.sqrt(a[n] * a[n] + b[n] * b[n] + c[n] * c[n]) + np.float32(1e-12)
    _summarize_residuals(norms[:count], sums)
    return count


@njit(cache=True, fastmath=True)
def _summarize_residuals(norms: Field, sums: Any) -> None:
    """Write the sum and maximum of `norms`, and the converged voxels' sum and count, to `sums`.

    fastmath may reorder the sums, which only decide when the iteration stops.
    """
    total = converged_total = converged_count = max_norm = np.float32(0)
    for n in range(len(norms)):
        is_converged = np.float32(norms[n] < _CONVERGED_RESIDUAL_VOXELS)
        total, converged_total, converged_count = (
            total + norms[n],
            converged_total + is_converged * norms[n],
            converged_count + is_converged,
        )
    for n in range(len(norms)):
        max_norm = max(max_norm, norms[n])
    sums[0], sums[1], sums[2], sums[3] = total, max_norm, converged_total, converged_count


@njit(parallel=True, cache=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")
def accumulate_force(
    white: Field,
    gray: Field,
    voxels: VoxelIndices,
    plane_starts: Any,
    gaussian: Any,
    derivative: Any,
    force: Field,
) -> None:
    """Add to `force`, (n, 3), along the Gaussian gradient of the volume `white`.

    `gray` has the gray matter probability of each of `voxels`, whose planes `plane_starts` indexes.
    The kernels `gaussian` and `derivative` have one row per axis.
    """
    _, size_y, size_z = white.shape
    flat, radius = white.reshape(len(white), -1), gaussian.shape[1] // 2
    for x in prange(radius, len(white) - radius):
        if plane_starts[x] == plane_starts[x + 1]:
            continue
        low, high = (
            voxels[plane_starts[x], 1] * size_z,
            (voxels[plane_starts[x + 1] - 1, 1] + 1) * size_z,
        )
        padded = slice(low - radius * size_z, high + radius * size_z)
        work = np.zeros((5, size_y * size_z), np.float32)
        for tap in range(gaussian.shape[1]):
            _add_scaled(work[0, padded], flat[x + tap - radius, padded], gaussian[0, tap])
            _add_scaled(work[1, padded], flat[x + tap - radius, padded], derivative[0, tap])
        for tap in range(gaussian.shape[1]):
            shifted = slice(low + (tap - radius) * size_z, high + (tap - radius) * size_z)
            _add_scaled(work[2, low:high], work[1, shifted], gaussian[1, tap])
            _add_scaled(work[3, low:high], work[0, shifted], derivative[1, tap])
            _add_scaled(work[4, low:high], work[0, shifted], gaussian[1, tap])
        for n in range(plane_starts[x], plane_starts[x + 1]):
            index = voxels[n, 1] * size_z + voxels[n, 2]
            a = np.float32(0)
            b = np.float32(0)
            c = np.float32(0)
            for tap in range(gaussian.shape[1]):
                tap_index = np.uint32(index + tap - radius)
                a += work[2, tap_index] * gaussian[2, tap]
                b += work[3, tap_index] * gaussian[2, tap]
                c += work[4, tap_index] * derivative[2, tap]
            norm = np.sqrt(a * a + b * b + c * c)
            speed = (
                (gray[n] - flat[x, index]) * gray[n] / norm
                if norm > _MIN_GRADIENT_NORM
                else np.float32(0)
            )
            force[n, 0] += speed * a
            force[n, 1] += speed * b
            force[n, 2] += speed * c


@njit(parallel=True, cache=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")
def smooth_field(
    field: Field, voxels: VoxelIndices, plane_starts: Any, kernel: Field, result: Field
) -> None:
    """Convolve `field` with `kernel` along each axis, and write its `voxels` to `result`."""
    _, size_y, size_z, lanes = field.shape
    flat, radius, row = field.reshape(len(field), -1), len(kernel) // 2, size_z * lanes
    for x in prange(radius, len(field) - radius):
        if plane_starts[x] == plane_starts[x + 1]:
            continue
        low, high = voxels[plane_starts[x], 1] * row, (voxels[plane_starts[x + 1] - 1, 1] + 1) * row
        padded = slice(low - radius * row, high + radius * row)
        work = np.zeros((2, size_y * row), np.float32)
        for tap in range(len(kernel)):
            _add_scaled(work[0, padded], flat[x + tap - radius, padded], kernel[tap])
        for tap in range(len(kernel)):
            _add_scaled(
                work[1, low:high],
                work[0, low + (tap - radius) * row : high + (tap - radius) * row],
                kernel[tap],
            )
        for n in range(plane_starts[x], plane_starts[x + 1]):
            index = voxels[n, 1] * row + (voxels[n, 2] - radius) * lanes
            for lane in range(result.shape[1]):
                total = np.float32(0)
                for tap in range(len(kernel)):
                    total += work[1, np.uint32(index + tap * lanes + lane)] * kernel[tap]
                result[n, lane] = total


@njit(cache=True, fastmath=_FASTMATH_FLAGS, error_model="numpy")
def _add_scaled(total: Field, values: Field, weight: Any) -> None:
    for n in range(len(total)):
        total[n] += weight * values[n]

"""Triton kernels for the memory-bound parts of the paper's autoencoder.

A *feature map* is contiguous with shape (scans, *grid_shape, channels), and an *image* with shape
(scans, *(2 * grid_shape)). The single-channel layers between them are matrix products over the
kernel's 27 taps. Each program writes its own partial sums, so results are deterministic.
"""

import triton
import triton.language as tl

# The 27 taps, one constant tap for the bias, and padding to a power of 2.
TAP_COUNT = tl.constexpr(27)
PADDED_TAP_COUNT = tl.constexpr(32)


@triton.jit
def _locate_voxels(voxels: tl.tensor, grid_shape: tl.constexpr) -> tuple[tl.tensor, ...]:
    """The three coordinates of each flat voxel index, and the offset of its block in the image."""
    k = voxels % grid_shape[2]
    j = voxels // grid_shape[2] % grid_shape[1]
    plane = voxels // (grid_shape[2] * grid_shape[1])
    return (
        plane % grid_shape[0],
        j,
        k,
        ((plane * 2 * grid_shape[1] + j) * 2 * grid_shape[2] + k) * 2,
    )


@triton.jit
def _load_patches(
    image: tl.tensor, voxels: tl.tensor, voxel_count: tl.tensor, grid_shape: tl.constexpr
) -> tl.tensor:
    """(voxels, padded taps): the image values under the kernel, then a 1, then zeros."""
    i, j, k, origin = _locate_voxels(voxels[:, None], grid_shape)
    taps = tl.arange(0, PADDED_TAP_COUNT)[None, :]
    di, dj, dk = taps // 9 - 1, taps // 3 % 3 - 1, taps % 3 - 1
    is_inside = (i + di >= 0) & (j + dj >= 0) & (k + dk >= 0)
    mask = is_inside & (taps < TAP_COUNT) & (voxels[:, None] < voxel_count)
    patches = tl.load(
        image + origin + (di * 2 * grid_shape[1] + dj) * 2 * grid_shape[2] + dk, mask, 0.0
    )
    return tl.where(taps == TAP_COUNT, 1.0, patches)


@triton.jit
def _index_tile(
    tile_index: tl.tensor,
    voxel_count: tl.tensor,
    channel_count: tl.constexpr,
    tile_size: tl.constexpr,
) -> tuple[tl.tensor, ...]:
    """A tile's flat voxel indices, its offsets in a feature map, and their mask."""
    voxels = tile_index * tile_size + tl.arange(0, tile_size)
    offsets = voxels[:, None] * channel_count + tl.arange(0, channel_count)[None, :]
    return voxels, offsets, voxels[:, None] < voxel_count


@triton.jit
def _index_weights(channel_count: tl.constexpr) -> tl.tensor:
    """The offsets of a contiguous (padded taps, channels) matrix."""
    taps = tl.arange(0, PADDED_TAP_COUNT)
    return taps[:, None] * channel_count + tl.arange(0, channel_count)[None, :]


@triton.jit
def convolve_image(
    image: tl.tensor, weights: tl.tensor, features: tl.tensor, voxel_count: tl.tensor,
    grid_shape: tl.constexpr, channel_count: tl.constexpr, tile_size: tl.constexpr,
    tiles_per_program: tl.constexpr,
) -> None:  # fmt: skip
    """The first layer: `features` = ReLU of the stride-2 convolution of `image`."""
    matrix = tl.load(weights + _index_weights(channel_count))
    for step in range(tiles_per_program):
        tile_index = tl.program_id(0) * tiles_per_program + step
        voxels, offsets, mask = _index_tile(tile_index, voxel_count, channel_count, tile_size)
        patches = _load_patches(image, voxels, voxel_count, grid_shape).to(matrix.dtype)
        tl.store(features + offsets, tl.maximum(tl.dot(patches, matrix), 0.0), mask)


@triton.jit
def backpropagate_convolution(
    image: tl.tensor, features: tl.tensor, feature_gradient: tl.tensor, weight_sums: tl.tensor,
    voxel_count: tl.tensor, grid_shape: tl.constexpr, channel_count: tl.constexpr,
    tile_size: tl.constexpr, tiles_per_program: tl.constexpr,
) -> None:  # fmt: skip
    """Each program's partial sum of the gradient of the `weights` of `convolve_image`."""
    total = tl.zeros((PADDED_TAP_COUNT, channel_count), tl.float32)
    for step in range(tiles_per_program):
        tile_index = tl.program_id(0) * tiles_per_program + step
        voxels, offsets, mask = _index_tile(tile_index, voxel_count, channel_count, tile_size)
        gradient = tl.load(feature_gradient + offsets, mask, 0.0)
        is_active = tl.load(features + offsets, mask, 0.0) > 0
        gradient = tl.where(is_active, gradient, 0.0).to(gradient.dtype)
        patches = _load_patches(image, voxels, voxel_count, grid_shape).to(gradient.dtype)
        total = tl.dot(tl.trans(patches), gradient, total)
    start = tl.program_id(0) * PADDED_TAP_COUNT * channel_count
    tl.store(weight_sums + start + _index_weights(channel_count), total)


@triton.jit
def compare_reconstruction(
    features: tl.tensor, feature_bias: tl.tensor, weights: tl.tensor, image_bias: tl.tensor,
    target: tl.tensor, logit_gradient: tl.tensor, error_sums: tl.tensor, voxel_count: tl.tensor,
    grid_shape: tl.constexpr, channel_count: tl.constexpr, tile_size: tl.constexpr,
    tiles_per_program: tl.constexpr,
) -> None:  # fmt: skip
    """The last layer and the loss, without storing the reconstruction.

    The reconstruction is the sigmoid of the transposed convolution of
    ReLU(`features` + `feature_bias`). Writes the gradient of its squared error from `target` with
    respect to the logits, and each program's sum of that error.
    """
    channels = tl.arange(0, channel_count)
    bias = tl.load(feature_bias + channels)[None, :]
    # The 8 corners of a voxel's 2 x 2 x 2 block in the image; `tl.dot` needs 16 columns.
    corners = tl.arange(0, 16)[None, :]
    ci, cj, ck = corners // 4, corners // 2 % 2, corners % 2
    errors = tl.zeros((tile_size, 16), tl.float32)
    for step in range(tiles_per_program):
        tile_index = tl.program_id(0) * tiles_per_program + step
        voxels, offsets, mask = _index_tile(tile_index, voxel_count, channel_count, tile_size)
        i, j, k, origin = _locate_voxels(voxels[:, None], grid_shape)
        logits = tl.zeros((tile_size, 16), tl.float32)
        for neighbor in tl.static_range(8):
            si, sj, sk = neighbor // 4, neighbor // 2 % 2, neighbor % 2
            is_inside = (
                mask
                & (i + si < grid_shape[0])
                & (j + sj < grid_shape[1])
                & (k + sk < grid_shape[2])
            )
            shift = ((si * grid_shape[1] + sj) * grid_shape[2] + sk) * channel_count
            inputs = tl.load(features + offsets + shift, is_inside, float("-inf"))
            inputs = tl.maximum(inputs + bias, 0.0).to(bias.dtype)
            taps = ((ci + 1 - 2 * si) * 3 + cj + 1 - 2 * sj) * 3 + ck + 1 - 2 * sk
            has_tap = (corners < 8) & (ci >= si) & (cj >= sj) & (ck >= sk)
            matrix = tl.load(weights + taps * channel_count + channels[:, None], has_tap, 0.0)
            logits = tl.dot(inputs, matrix, logits)
        image_offsets = origin + (ci * 2 * grid_shape[1] + cj) * 2 * grid_shape[2] + ck
        is_written = mask & (corners < 8)
        values = tl.sigmoid(logits + tl.load(image_bias))
        residuals = tl.where(is_written, values - tl.load(target + image_offsets, is_written), 0.0)
        errors += residuals * residuals
        tl.store(logit_gradient + image_offsets, 2 * residuals * values * (1 - values), is_written)
    tl.store(error_sums + tl.program_id(0), tl.sum(errors))


@triton.jit
def backpropagate_reconstruction(
    features: tl.tensor, feature_bias: tl.tensor, weights: tl.tensor, logit_gradient: tl.tensor,
    feature_gradient: tl.tensor, weight_sums: tl.tensor, bias_sums: tl.tensor,
    voxel_count: tl.tensor, grid_shape: tl.constexpr, channel_count: tl.constexpr,
    tile_size: tl.constexpr, tiles_per_program: tl.constexpr,
) -> None:  # fmt: skip
    """The gradients of the inputs of `compare_reconstruction`. The bias tap's weights must be 0."""
    channels = tl.arange(0, channel_count)
    bias = tl.load(feature_bias + channels)[None, :]
    matrix = tl.load(weights + _index_weights(channel_count))
    weight_total = tl.zeros((PADDED_TAP_COUNT, channel_count), tl.float32)
    bias_total = tl.zeros((tile_size, channel_count), tl.float32)
    for step in range(tiles_per_program):
        tile_index = tl.program_id(0) * tiles_per_program + step
        voxels, offsets, mask = _index_tile(tile_index, voxel_count, channel_count, tile_size)
        inputs = tl.load(features + offsets, mask, float("-inf"))
        inputs = tl.maximum(inputs + bias, 0.0).to(bias.dtype)
        patches = _load_patches(logit_gradient, voxels, voxel_count, grid_shape).to(bias.dtype)
        weight_total = tl.dot(tl.trans(patches), inputs, weight_total)
        gradient = tl.where(inputs > 0, tl.dot(patches, matrix), 0.0)
        bias_total += gradient
        tl.store(feature_gradient + offsets, gradient, mask)
    start = tl.program_id(0) * PADDED_TAP_COUNT * channel_count
    tl.store(weight_sums + start + _index_weights(channel_count), weight_total)
    tl.store(bias_sums + tl.program_id(0) * channel_count + channels, tl.sum(bias_total, 0))


@triton.jit
def apply_bias_relu(
    features: tl.tensor, feature_bias: tl.tensor, voxel_count: tl.tensor,
    channel_count: tl.constexpr, tile_size: tl.constexpr, tiles_per_program: tl.constexpr,
) -> None:  # fmt: skip
    """`features` = ReLU(`features` + `feature_bias`), in place."""
    bias = tl.load(feature_bias + tl.arange(0, channel_count))[None, :]
    for step in range(tiles_per_program):
        tile_index = tl.program_id(0) * tiles_per_program + step
        _, offsets, mask = _index_tile(tile_index, voxel_count, channel_count, tile_size)
        values = tl.load(features + offsets, mask) + bias
        tl.store(features + offsets, tl.maximum(values, 0.0), mask)


@triton.jit
def backpropagate_bias_relu(
    features: tl.tensor, output_gradient: tl.tensor, input_gradient: tl.tensor,
    bias_sums: tl.tensor, voxel_count: tl.tensor, channel_count: tl.constexpr,
    tile_size: tl.constexpr, tiles_per_program: tl.constexpr,
) -> None:  # fmt: skip
    """The gradients of the inputs of `apply_bias_relu`, whose output is `features`."""
    total = tl.zeros((tile_size, channel_count), tl.float32)
    for step in range(tiles_per_program):
        tile_index = tl.program_id(0) * tiles_per_program + step
        _, offsets, mask = _index_tile(tile_index, voxel_count, channel_count, tile_size)
        is_active = tl.load(features + offsets, mask, 0.0) > 0
        gradient = tl.where(is_active, tl.load(output_gradient + offsets, mask, 0.0), 0.0)
        total += gradient
        tl.store(input_gradient + offsets, gradient, mask)
    channels = tl.arange(0, channel_count)
    tl.store(bias_sums + tl.program_id(0) * channel_count + channels, tl.sum(total, 0))

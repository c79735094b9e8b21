"""The convolutions of a training step on a CPU: stride 2, kernel size 3 and padding 1.

Torch's forward convolution is fast. Its transpose and its weight gradient are not, least of all
with a single channel, so they are computed as matrix products. A *fine* feature map has twice the
sides of a *coarse* one. Both have the shape (scans, channels, x, y, z), with channels last in
memory, and weights have the shape (coarse channels, fine channels, 3, 3, 3).
"""

from functools import lru_cache
from itertools import product
from typing import Any, cast

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from nigra.datscan.vae.cpu_kernels import add_product

# On each axis, tap 1 gives the even outputs of a transposed convolution. Tap 2, and tap 0 of the
# next coarse voxel, give the odd ones.
_TAPS_BY_PARITY = ([1], [2, 0])


def apply_convolutions(layers: nn.Sequential, features: Tensor) -> Tensor:
    """Return `layers(features)`, for the convolutions of an `Encoder` or a `Decoder`."""
    for layer in cast(list[Any], layers):
        features = _Convolution.apply(features, layer.weight, layer.bias, layer.transposed)
    return features


class _Convolution(torch.autograd.Function):
    """A convolution or its transpose, followed by a ReLU unless the output has one channel."""

    @staticmethod
    def forward(
        context: Any, input: Tensor, weight: Tensor, bias: Tensor, is_transposed: bool
    ) -> Tensor:
        output = (_upsample if is_transposed else _downsample)(input, weight, bias)
        context.save_for_backward(input, weight, output.relu_() if len(bias) > 1 else output)
        context.is_transposed = is_transposed
        return output

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (input, weight, output), (gradient,) = context.saved_tensors, gradients
        if output.shape[1] > 1:
            gradient = torch.ops.aten.threshold_backward(gradient, output, 0)
        input_gradient = None
        if context.needs_input_grad[0]:
            adjoint = _downsample if context.is_transposed else _upsample
            input_gradient = adjoint(gradient, weight, input.new_zeros(input.shape[1]))
        fine, coarse = (gradient, input) if context.is_transposed else (input, gradient)
        bias_gradient = _flatten_voxels(gradient).sum(0)
        return input_gradient, _compute_weight_gradient(fine, coarse), bias_gradient, None


def _downsample(fine: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    fine = fine.contiguous(memory_format=torch.channels_last_3d)
    return nn.functional.conv3d(fine, weight, bias, 2, 1)


def _upsample(coarse: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if len(bias) == 1:
        return _upsample_to_image(coarse, weight).add_(bias)
    scan_count, _, *sides = coarse.shape
    padded = nn.functional.pad(coarse.movedim(1, -1), (0, 0, 0, 1, 0, 1, 0, 1)).contiguous()
    fine = bias.expand(scan_count, *(2 * side for side in sides), -1).contiguous()
    source_offsets = _list_offsets(padded[:, :-1, :-1, :-1, 0])
    target_offsets = _list_offsets(fine[:, ::2, ::2, ::2, 0])
    taps = weight.numpy(force=True).transpose(2, 3, 4, 0, 1)
    for x, y, z in product(range(2), repeat=3):
        add_product(
            fine.view(-1).numpy()[fine[0, x, y, z].storage_offset() :],
            target_offsets,
            padded.view(-1).numpy(),
            source_offsets,
            _list_offsets(padded[0, : x + 1, : y + 1, : z + 1]),
            taps[np.ix_(*(_TAPS_BY_PARITY[p] for p in (x, y, z)))].reshape(-1, len(bias)),
        )
    return fine.movedim(-1, 1)


def _upsample_to_image(coarse: Tensor, weight: Tensor) -> Tensor:
    """The transposed convolution to one channel, as a matrix product and a sum of its patches."""
    scan_count, _, *sides = coarse.shape
    patches = (weight.flatten(1).T @ _flatten_voxels(coarse).T).view(3, 3, 3, scan_count, *sides)
    for axis in (-3, -2, -1):
        overlap = patches.shape[axis] - 1
        patches[2].narrow(axis, 0, overlap).add_(patches[0].narrow(axis, 1, overlap))
        patches = patches[1:].movedim(0, 2)
    images = patches.new_empty(scan_count, 1, *(2 * side for side in sides))
    blocks = images.view(scan_count, sides[0], 2, sides[1], 2, sides[2], 2)
    for parity in range(2):
        blocks[..., parity] = patches[:, :, parity].permute(2, 3, 0, 4, 1, 5)
    return images


def _compute_weight_gradient(fine: Tensor, coarse: Tensor) -> Tensor:
    padded = nn.functional.pad(fine.movedim(1, -1), (0, 0, 1, 0, 1, 0, 1, 0)).contiguous()
    gradient = fine.new_zeros(3, 3, 3, fine.shape[1], coarse.shape[1])
    add_product(
        gradient.view(-1).numpy(),
        _list_offsets(gradient[..., 0]),
        padded.view(-1).numpy(),
        _list_offsets(padded[0, :3, :3, :3]),
        _list_offsets(padded[:, :-1:2, :-1:2, :-1:2, 0]),
        _flatten_voxels(coarse).contiguous().numpy(force=True),
    )
    return gradient.permute(4, 3, 0, 1, 2)


def _flatten_voxels(features: Tensor) -> Tensor:
    """Reshape `features` to (voxels, channels)."""
    return features.movedim(1, -1).reshape(-1, features.shape[1])


def _list_offsets(view: Tensor) -> NDArray[np.int64]:
    """Return the offset in memory of each element of `view` from its first, in row order."""
    return _compute_offsets(view.shape, view.stride())


@lru_cache
def _compute_offsets(shape: tuple[int, ...], strides: tuple[int, ...]) -> NDArray[np.int64]:
    return np.tensordot(strides, np.indices(shape), 1).ravel()

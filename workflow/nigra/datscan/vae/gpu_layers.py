"""The paper's convolutions on a GPU: cuDNN between feature maps, and `gpu_kernels` for the rest.

cuDNN wastes its tensor cores on a layer with a single channel, and PyTorch makes a separate pass
over the 151 MB outer feature maps for each bias, ReLU and term of the loss.
"""

from typing import Any, cast

import torch
from torch import Tensor, nn

from nigra.datscan.vae import gpu_kernels

_ELEMENTS_PER_TILE, _TILES_PER_PROGRAM = 4096, 4
# Pipelined loads would need more shared memory than most GPUs have.
_LAUNCH_OPTIONS = {"num_warps": 4, "num_stages": 1, "enable_fp_fusion": True}
_PADDED_TAP_COUNT = gpu_kernels.PADDED_TAP_COUNT.value


def compute_features(layers: nn.Sequential, images: Tensor, dtype: torch.dtype) -> Tensor:
    """`Encoder.convolutions` of float32 `images` (scans, 1, *shape), computed in `dtype`."""
    first, *inner_layers = cast(list[Any], layers)
    weights = _pad_taps(torch.cat([first.weight.flatten(1), first.bias[:, None]], 1))
    features = _ImageConvolution.apply(images.contiguous(), weights, dtype)
    for layer in inner_layers:
        features = nn.functional.conv3d(features, layer.weight.to(dtype), None, 2, 1)
        features = _BiasRelu.apply(_to_channels_last(features), layer.bias)
    return features.float()


def compute_squared_error(
    layers: nn.Sequential, features: Tensor, images: Tensor, dtype: torch.dtype
) -> Tensor:
    """The summed squared error between `images` and the sigmoid of `Decoder.convolutions`.

    The result must enter the loss with a weight of 1: its backward pass assumes so.
    """
    *inner, last = cast(list[Any], layers)
    features = _to_channels_last(features.to(dtype))
    for layer in inner:
        features = nn.functional.conv_transpose3d(features, layer.weight.to(dtype), None, 2, 1, 1)
        features = _to_channels_last(features)
        if layer is not inner[-1]:
            features = _BiasRelu.apply(features, layer.bias)
    weights = _pad_taps(last.weight.flatten(1))
    return _ReconstructionError.apply(
        features, inner[-1].bias, weights, last.bias, images.contiguous()
    )


class _ImageConvolution(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, images: Tensor, weights: Tensor, dtype: torch.dtype) -> Tensor:
        grid = tuple(side // 2 for side in images.shape[2:])
        features = images.new_empty(len(images), *grid, weights.shape[1], dtype=dtype)
        features = features.movedim(-1, 1)
        _launch_kernel(gpu_kernels.convolve_image, features, images, weights.to(dtype), features)
        context.save_for_backward(images, features)
        return features

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        images, features = context.saved_tensors
        sums = _allocate_sums(features, _PADDED_TAP_COUNT, features.shape[1])
        arguments = images, features, _to_channels_last(gradients[0]), sums
        _launch_kernel(gpu_kernels.backpropagate_convolution, features, *arguments)
        return None, sums.sum(0), None


class _BiasRelu(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, features: Tensor, bias: Tensor) -> Tensor:
        _launch_kernel(gpu_kernels.apply_bias_relu, features, features, bias)
        context.mark_dirty(features)
        context.save_for_backward(features)
        return features

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (features,) = context.saved_tensors
        gradient, sums = torch.empty_like(features), _allocate_sums(features, features.shape[1])
        arguments = features, _to_channels_last(gradients[0]), gradient, sums
        _launch_kernel(gpu_kernels.backpropagate_bias_relu, features, *arguments)
        return gradient, sums.sum(0)


class _ReconstructionError(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        features: Tensor,
        feature_bias: Tensor,
        weights: Tensor,
        image_bias: Tensor,
        images: Tensor,
    ) -> Tensor:
        inputs = features, feature_bias.to(features.dtype), weights.to(features.dtype)
        logit_gradient = torch.empty_like(images, dtype=features.dtype)
        sums = _allocate_sums(features)
        arguments = *inputs, image_bias, images, logit_gradient, sums
        _launch_kernel(gpu_kernels.compare_reconstruction, features, *arguments)
        context.save_for_backward(*inputs, logit_gradient)
        return sums.sum()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        features, _, weights, logit_gradient = inputs = context.saved_tensors
        gradient = torch.empty_like(features)
        weight_sums = _allocate_sums(features, *weights.shape)
        bias_sums = _allocate_sums(features, features.shape[1])
        arguments = *inputs, gradient, weight_sums, bias_sums
        _launch_kernel(gpu_kernels.backpropagate_reconstruction, features, *arguments)
        image_bias_gradient = logit_gradient.sum(dtype=torch.float32)[None]
        return gradient, bias_sums.sum(0), weight_sums.sum(0), image_bias_gradient, None


def _pad_taps(weights: Tensor) -> Tensor:
    """From (channels, taps) to a contiguous (padded taps, channels)."""
    return nn.functional.pad(weights, (0, _PADDED_TAP_COUNT - weights.shape[1])).T.contiguous()


def _to_channels_last(features: Tensor) -> Tensor:
    return features.contiguous(memory_format=torch.channels_last_3d)


def _count_programs(features: Tensor) -> int:
    return -(-features.numel() // (_ELEMENTS_PER_TILE * _TILES_PER_PROGRAM))


def _allocate_sums(features: Tensor, *shape: int) -> Tensor:
    """One float32 partial sum of `shape` for each program of a kernel over `features`."""
    return features.new_empty(_count_programs(features), *shape, dtype=torch.float32)


def _launch_kernel(kernel: Any, features: Tensor, *tensors: Tensor) -> None:
    """Run `kernel` on `tensors`, with tiles that cover the feature map `features`."""
    _, channel_count, *grid = features.shape
    kernel[(_count_programs(features),)](
        *tensors,
        features.numel() // channel_count,
        **({"grid_shape": tuple(grid)} if "grid_shape" in kernel.arg_names else {}),
        channel_count=channel_count,
        tile_size=_ELEMENTS_PER_TILE // channel_count,
        tiles_per_program=_TILES_PER_PROGRAM,
        **_LAUNCH_OPTIONS,
    )

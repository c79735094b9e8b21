"""An optimization step on a CPU."""

import ctypes
import platform
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import torch
from torch import Tensor, nn

from nigra.datscan.vae.cpu_layers import apply_convolutions
from nigra.datscan.vae.network import Architecture, compute_kl_divergence, sample_latents
from nigra.datscan.vae.trainer import Trainer

_M_TRIM_THRESHOLD, _M_MMAP_MAX, _M_ARENA_MAX = -1, -4, -8


class CpuTrainer(Trainer):
    """Convolves chunks of scans in `thread_count` threads.

    The chunks' gradients are added in a fixed order, so `thread_count` changes no result.
    """

    def __init__(
        self, architecture: Architecture, latent_count: int, seed: int, thread_count: int
    ) -> None:
        super().__init__(architecture, latent_count, seed, "cpu")
        torch.set_num_threads(1)
        _disable_malloc_trimming()
        pool = ThreadPoolExecutor(thread_count, initializer=torch.set_num_threads, initargs=(1,))
        self._map = pool.map

    def train_batch(self, crops: Tensor, noise: Tensor) -> Tensor:
        """See `Trainer.train_batch`."""
        encoder, decoder = self.encoder, self.decoder
        chunk_size = encoder.architecture.chunk_size
        self.model.zero_grad()
        images, features = zip(*self._map(self._encode_chunk, crops.split(chunk_size)), strict=True)
        # The dense layers hold nine tenths of the weights, which are read once for the batch.
        joined = torch.cat([chunk.detach() for chunk in features]).requires_grad_()
        mean, log_variance = encoder.compute_posterior(joined)
        expanded = decoder.expand(sample_latents(mean, log_variance, noise))
        errors, input_gradients, weight_gradients = zip(
            *self._map(self._decode_chunk, expanded.split(chunk_size), images), strict=True
        )
        _set_gradients(decoder.convolutions, weight_gradients)
        divergence_sum = compute_kl_divergence(mean, log_variance).sum()
        # Scalar products stand for explicit output gradients, which make torch import sympy (1 s).
        linearized_error = (expanded * torch.cat(input_gradients)).sum()
        (linearized_error + self.kl_weight * divergence_sum).backward()
        assert joined.grad is not None
        parameter_lists = [list(encoder.convolutions.parameters())] * len(features)
        pairs = zip(features, joined.grad.split(chunk_size), strict=True)
        products = [(chunk * gradient).sum() for chunk, gradient in pairs]
        gradients = self._map(torch.autograd.grad, products, parameter_lists)
        _set_gradients(encoder.convolutions, list(gradients))
        self.optimizer.update_parameters()
        return torch.stack([torch.stack(errors).sum(), divergence_sum.detach()])

    def compute_losses(self, crops: Tensor) -> Tensor:
        """See `Trainer.compute_losses`."""
        chunks = crops.split(self.encoder.architecture.chunk_size)
        return torch.stack(list(self._map(self._evaluate_batch, chunks))).sum(0)

    def _encode_chunk(self, crops: Tensor) -> tuple[Tensor, Tensor]:
        images = self.encoder.preprocess_crops(crops)
        return images, apply_convolutions(self.encoder.convolutions, images)

    def _decode_chunk(
        self, expanded: Tensor, images: Tensor
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        expanded = expanded.detach().requires_grad_()
        output = apply_convolutions(self.decoder.convolutions, expanded)
        error = nn.functional.mse_loss(
            self.decoder.activate_output(output), images, reduction="sum"
        )
        input_gradients, *weight_gradients = torch.autograd.grad(
            error, [expanded, *self.decoder.convolutions.parameters()]
        )
        return error.detach(), input_gradients, weight_gradients


def _set_gradients(module: nn.Module, chunk_gradients: Sequence[Sequence[Tensor]]) -> None:
    for parameter, gradients in zip(
        module.parameters(), zip(*chunk_gradients, strict=True), strict=True
    ):
        # Fused Adam pairs weights and gradients by their memory layout.
        parameter.grad = torch.empty_like(parameter).copy_(reduce(torch.Tensor.add_, gradients))


def _disable_malloc_trimming() -> None:
    """Stop glibc from unmapping large freed blocks, which each step would page-fault in again."""
    if platform.libc_ver()[0] == "glibc":
        for option, value in [(_M_ARENA_MAX, 1), (_M_MMAP_MAX, 0), (_M_TRIM_THRESHOLD, 2**31 - 1)]:
            ctypes.CDLL(None).mallopt(option, value)

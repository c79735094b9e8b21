"""The device-independent interface of an optimization step. Needs only torch."""

from abc import ABC, abstractmethod
from itertools import chain
from typing import cast

import torch
from torch import Tensor, nn
from torch.optim.adam import adam

from nigra.datscan.vae.network import Architecture, Decoder, Encoder, compute_kl_divergence

_LEARNING_RATE = 1e-3


class Adam:
    """`torch.optim.Adam` on `parameters`, whose constructor spends 2 s importing torch's compiler.

    `state` has three lists, each with one tensor per parameter: the two moments and the step count.
    """

    def __init__(self, parameters: list[Tensor]) -> None:
        self._parameters = parameters
        self.state = [
            [torch.zeros_like(parameter) for parameter in parameters],
            [torch.zeros_like(parameter) for parameter in parameters],
            [parameter.new_zeros(()) for parameter in parameters],
        ]

    @torch.no_grad()
    def update_parameters(self) -> None:
        """Take one step. Each gradient must have the memory layout of its parameter."""
        gradients = [cast(Tensor, parameter.grad) for parameter in self._parameters]
        means, squares, step_counts = self.state
        adam(
            self._parameters, gradients, means, squares, [], step_counts, fused=True,
            lr=_LEARNING_RATE, beta1=0.9, beta2=0.999, eps=1e-8,
            amsgrad=False, weight_decay=0, maximize=False,
        )  # fmt: skip

    def load_state(self, state: list[list[Tensor]]) -> None:
        """Copy the values of `state`, which may be on another device."""
        for tensor, values in zip(chain(*self.state), chain(*state), strict=True):
            tensor.copy_(values)


class Trainer(ABC):
    """An autoencoder on `device` and its Adam optimizer.

    `architecture` and `latent_count` define the model, and `seed` its initial weights.
    `kl_weight` starts at the architecture's beta. Change it in place, since a CUDA graph reads it.
    """

    def __init__(
        self, architecture: Architecture, latent_count: int, seed: int, device: str
    ) -> None:
        torch.manual_seed(seed)
        self.encoder = Encoder(architecture, latent_count)
        self.decoder = Decoder(self.encoder)
        self.model = nn.ModuleDict({"encoder": self.encoder, "decoder": self.decoder})
        self.model.to(device, memory_format=torch.channels_last_3d)  # type: ignore[call-overload]
        self.optimizer = Adam(list(self.model.parameters()))
        self.kl_weight = torch.tensor(float(architecture.beta), device=device)
        self.device = device

    @abstractmethod
    def train_batch(self, crops: Tensor, noise: Tensor) -> Tensor:
        """Update the weights on `crops` (scans, x, y, z), with `noise` (scans, latents).

        Returns the batch's summed squared error and KL divergence before the update.
        """

    @abstractmethod
    def compute_losses(self, crops: Tensor) -> Tensor:
        """Return the summed squared error and KL divergence of `crops`, without sampling."""

    @torch.no_grad()
    def _evaluate_batch(self, crops: Tensor) -> Tensor:
        images = self.encoder.preprocess_crops(crops)
        mean, log_variance = self.encoder(images)
        error = (self.decoder(mean) - images).square().sum()
        return torch.stack([error, compute_kl_divergence(mean, log_variance).sum()])

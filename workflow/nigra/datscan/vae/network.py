"""The 3D convolutional beta-VAE, in the paper's size and a small one. Needs only torch.

The names of submodules and buffers are the keys of the saved weights, so they must not change.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

_SIGMOID_DIVISOR = 3


@dataclass(frozen=True)
class Architecture:
    """The hyperparameters of an autoencoder.

    Attributes
    ----------
    corner, shape : origin and size of the crop, in voxels of the 91 x 109 x 91 grid. The part
        beyond the grid is padded with zeros.
    channels : output channels of each encoder convolution; the decoder mirrors them.
    hidden_size : width of the encoder's dense layer.
    is_standardized : whether the input is each scan's scaled difference from the mean scan, so
        that no training steps are spent on learning that mean.
    beta : weight of the KL divergence in the loss.
    epochs : number of passes over the training scans.
    chunk_size : number of scans that one CPU thread convolves at once.
    warm_up_steps : number of steps over which the KL weight rises to `beta`. Until the decoder
        uses the latent variables, the KL term can drive all of them to the prior for good.
    initial_log_variance : offset of the untrained posterior's log-variance. A negative one lets
        the decoder detect the differences between scans above the sampling noise.
    decoder_gain : factor on torch's initial weights in the decoder's ReLU layers. At 1, the
        output hardly depends on the latent variables, and the encoder gets no useful gradient.
    """

    corner: tuple[int, int, int]
    shape: tuple[int, int, int]
    channels: tuple[int, ...]
    hidden_size: int
    is_standardized: bool
    beta: float
    epochs: int
    chunk_size: int
    warm_up_steps: int = 0
    initial_log_variance: float = 0
    decoder_gain: float = 1

    @property
    def crop(self) -> tuple[slice, ...]:
        """The slices that select the model's input from a volume."""
        return tuple(slice(a, a + n) for a, n in zip(self.corner, self.shape, strict=True))


ARCHITECTURES = {
    "paper": Architecture(
        corner=(0, 0, 0), shape=(96, 128, 96), channels=(32, 64, 128, 256), hidden_size=512,
        is_standardized=False, beta=1, epochs=400, chunk_size=1,
    ),
    "striatum": Architecture(
        corner=(25, 49, 27), shape=(40, 32, 24), channels=(16, 32, 64), hidden_size=128,
        is_standardized=True, beta=100, epochs=100, chunk_size=8,
        warm_up_steps=100, initial_log_variance=-4, decoder_gain=math.sqrt(6),
    ),
}  # fmt: skip


class DownsampleConv3d(nn.Conv3d):
    """A stride-2 convolution from `in_channels` to `out_channels`, followed by a ReLU."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 3, 2, 1)

    def forward(self, input: Tensor) -> Tensor:
        """Halve each side of `input` (scans, channels, x, y, z); the sides must be even."""
        return super().forward(input).relu_()


class UpsampleConv3d(nn.ConvTranspose3d):
    """A stride-2 transposed convolution, followed by a ReLU unless `out_channels` is 1."""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__(in_channels, out_channels, 3, 2, 1, 1)

    def forward(self, input: Tensor, output_size: list[int] | None = None) -> Tensor:
        """Double each side of `input` (scans, channels, x, y, z). `output_size` is ignored."""
        output = super().forward(input)
        return output.relu_() if self.out_channels > 1 else output


class Encoder(nn.Module):
    """Maps preprocessed scans to a Gaussian posterior over `latent_count` latent variables."""

    # The mean training image, and the pooled standard deviation about it.
    centre: Tensor
    spread: Tensor

    def __init__(self, architecture: Architecture, latent_count: int) -> None:
        super().__init__()
        self.architecture = architecture
        channels = architecture.channels
        self.feature_shape = (channels[-1], *(side >> len(channels) for side in architecture.shape))
        self.convolutions = nn.Sequential(
            *(DownsampleConv3d(*pair) for pair in pairwise((1, *channels)))
        )
        self.hidden = nn.Linear(math.prod(self.feature_shape), architecture.hidden_size)
        self.mean = nn.Linear(architecture.hidden_size, latent_count)
        self.log_variance = nn.Linear(architecture.hidden_size, latent_count)
        self.log_variance.bias.data += architecture.initial_log_variance
        self.register_buffer(
            "centre", torch.zeros(architecture.shape if architecture.is_standardized else ())
        )
        self.register_buffer("spread", torch.ones(()))

    def preprocess_crops(self, crops: Tensor) -> Tensor:
        """Convert normalized `crops` (scans, x, y, z) to network inputs (scans, 1, *shape).

        Padding precedes the sigmoid, so padded voxels are 0.5, like the background.
        """
        pad_widths = [n - m for n, m in zip(self.architecture.shape, crops.shape[1:], strict=True)]
        padded = nn.functional.pad(crops, [n for width in pad_widths[::-1] for n in (0, width)])
        images = apply_sigmoid(padded)
        if self.architecture.is_standardized:
            images = (images - self.centre) / self.spread
        return images[:, None]

    def restore_uptake(self, images: Tensor) -> Tensor:
        """Invert the intensity transform of `preprocess_crops` on `images` (scans, 1, *shape)."""
        return _SIGMOID_DIVISOR * torch.logit(images[:, 0] * self.spread + self.centre, 1e-4)

    def compute_posterior(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Return the means and log-variances (scans, latents) of convolved `features`."""
        hidden = self.hidden(features.flatten(1)).relu()
        return self.mean(hidden), self.log_variance(hidden)

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return the means and log-variances (scans, latents) of preprocessed `images`."""
        return self.compute_posterior(self.convolutions(images))


class Decoder(nn.Module):
    """Maps latent variables to preprocessed images, mirroring the layers of `encoder`."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self._linear_output = encoder.architecture.is_standardized
        projection = nn.Linear(encoder.mean.out_features, math.prod(encoder.feature_shape))
        self.expand = nn.Sequential(projection, nn.ReLU(), nn.Unflatten(1, encoder.feature_shape))
        channels = (*encoder.architecture.channels[::-1], 1)
        self.convolutions = nn.Sequential(*(UpsampleConv3d(*pair) for pair in pairwise(channels)))
        for layer in [projection, *self.convolutions[:-1]]:
            layer.get_parameter("weight").data.mul_(encoder.architecture.decoder_gain)

    def activate_output(self, output: Tensor) -> Tensor:
        """Return the images (scans, 1, *shape) for `output`, the result of `convolutions`."""
        return output if self._linear_output else torch.sigmoid(output)

    def forward(self, latents: Tensor) -> Tensor:
        """Return the images (scans, 1, *shape) for `latents` (scans, latents)."""
        return self.activate_output(self.convolutions(self.expand(latents)))


def sample_latents(mean: Tensor, log_variance: Tensor, noise: Tensor) -> Tensor:
    """Sample the posterior with `mean` and `log_variance`, by reparameterizing `noise`.

    `noise` is standard normal. All three have the shape (scans, latents).
    """
    return mean + noise * (0.5 * log_variance).exp()


def compute_kl_divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Return the Kullback-Leibler divergence of each posterior from the standard normal.

    `mean`, `log_variance` and the result have the shape (scans, latents).
    """
    return 0.5 * (mean**2 + log_variance.exp() - 1 - log_variance)


def apply_sigmoid(uptake: Tensor) -> Tensor:
    """Return sigmoid(`uptake` / 3), the paper's compression of high intensities."""
    return torch.sigmoid(uptake.float() / _SIGMOID_DIVISOR)

"""The autoencoders in standard PyTorch layers: the tests' oracle and the benchmark's baseline."""

import math
from itertools import pairwise

import torch
from torch import nn


class ReferenceVae(nn.Module):
    """Creates its layers in the library's order, so that one seed gives both the same weights."""

    def __init__(self, architecture, latent_count):
        super().__init__()
        self.architecture = architecture
        channels, hidden_size = (1, *architecture.channels), architecture.hidden_size
        feature_shape = (
            channels[-1],
            *(side // 2 ** len(channels[1:]) for side in architecture.shape),
        )
        width, encoder_layers = math.prod(feature_shape), []
        for in_channels, out_channels in pairwise(channels):
            encoder_layers += [nn.Conv3d(in_channels, out_channels, 3, 2, 1), nn.ReLU()]
        self.encoder = nn.Sequential(
            *encoder_layers, nn.Flatten(), nn.Linear(width, hidden_size), nn.ReLU()
        )
        self.mean, self.log_variance = (
            nn.Linear(hidden_size, latent_count),
            nn.Linear(hidden_size, latent_count),
        )
        self.log_variance.bias.data += architecture.initial_log_variance
        decoder_layers = [nn.Linear(latent_count, width), nn.Unflatten(1, feature_shape)]
        for in_channels, out_channels in pairwise(channels[::-1]):
            decoder_layers += [
                nn.ReLU(),
                nn.ConvTranspose3d(in_channels, out_channels, 3, 2, 1, output_padding=1),
            ]
        for layer in decoder_layers[:-1]:
            if hasattr(layer, "weight"):
                layer.weight.data *= architecture.decoder_gain
        self.decoder = nn.Sequential(*decoder_layers)
        self.output = nn.Identity() if architecture.is_standardized else nn.Sigmoid()

    def preprocess_crops(self, *crop_sets):
        """The inputs for each of `crop_sets`, of which the first is the training set."""
        image_sets = []
        for crops in crop_sets:
            images = crops.new_full(
                (len(crops), 1, *self.architecture.shape), 0.5, dtype=torch.float32
            )
            images[:, 0, *map(slice, crops.shape[1:])] = torch.sigmoid(crops.float() / 3)
            image_sets.append(images)
        if not self.architecture.is_standardized:
            return image_sets
        mean = image_sets[0].mean(0)
        deviation = (image_sets[0] - mean).square().mean().sqrt() + 1e-6
        return [(images - mean) / deviation for images in image_sets]

    def forward(self, images, noise):
        hidden = self.encoder(images)
        mean, log_variance = self.mean(hidden).float(), self.log_variance(hidden).float()
        reconstruction = self.output(
            self.decoder(mean + noise * torch.exp(log_variance / 2)).float()
        )
        divergence = -0.5 * torch.sum(1 + log_variance - mean**2 - log_variance.exp())
        return torch.stack(
            [nn.functional.mse_loss(reconstruction, images, reduction="sum"), divergence]
        )


def create_reference_step(model, beta, compute_losses=None, fused=None):
    optimizer = torch.optim.Adam(model.parameters(), 1e-3, fused=fused)

    def train_batch(images, noise):
        optimizer.zero_grad()
        losses = (compute_losses or model)(images, noise)
        (losses[0] + beta * losses[1]).backward()
        optimizer.step()

    return train_batch


def create_tuned_step(model, beta):
    """Channels-last and fused Adam; on a GPU also bfloat16, autotuned cuDNN and torch.compile."""
    model.to(memory_format=torch.channels_last_3d)
    if model.mean.weight.is_cpu:
        return create_reference_step(model, beta, fused=True)
    torch.backends.cudnn.benchmark = True
    compiled = torch.compile(model, mode="reduce-overhead")
    return create_reference_step(
        model, beta, torch.autocast("cuda", torch.bfloat16)(compiled), True
    )

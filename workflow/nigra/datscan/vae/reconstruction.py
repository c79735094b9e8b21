"""Reconstruction errors and posterior collapse. Needs only torch and numpy."""

import torch
from torch import Tensor

from nigra.array_types import FloatArray
from nigra.datscan.vae.network import Decoder, Encoder

_SCANS_PER_CHUNK = 16
# The variance between scans of a posterior mean. The prior has a variance of 1.
_MIN_ACTIVE_VARIANCE = 0.01


def count_active_latents(means: FloatArray) -> int:
    """Count the columns of `means` (scans, latents) that have not collapsed to the prior."""
    return int((means.var(axis=0) > _MIN_ACTIVE_VARIANCE).sum())


@torch.no_grad()
def measure_model_error(encoder: Encoder, decoder: Decoder, crops: Tensor, means: Tensor) -> float:
    """Return the summed squared error per scan of `decoder` on `means` (scans, latents).

    The target is `crops` (scans, x, y, z), as `encoder` preprocesses them.
    """
    chunk_size = encoder.architecture.chunk_size
    errors = [
        (decoder(latents) - encoder.preprocess_crops(chunk)).square().sum()
        for chunk, latents in zip(crops.split(chunk_size), means.split(chunk_size), strict=True)
    ]
    return float(torch.stack(errors).sum()) / len(crops)


@torch.no_grad()
def measure_mean_scan_error(encoder: Encoder, training: Tensor, held_out: Tensor) -> float:
    """Return the summed squared error per `held_out` scan of the mean `training` scan.

    Both are crops (scans, x, y, z). The error is in the input units of `encoder`, like the model's.
    """
    mean_scan = torch.zeros((), device=training.device)
    for chunk in training.split(_SCANS_PER_CHUNK):
        mean_scan = mean_scan + encoder.preprocess_crops(chunk).sum(0) / len(training)
    errors = [
        (encoder.preprocess_crops(chunk) - mean_scan).square().sum()
        for chunk in held_out.split(_SCANS_PER_CHUNK)
    ]
    return float(torch.stack(errors).sum()) / len(held_out)

"""Complete training runs on scans with planted truth. Needs only torch and numpy."""

import time
import zlib
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import torch

from nigra.datscan.vae.devices import create_trainer
from nigra.datscan.vae.encoding import compute_principal_scores
from nigra.datscan.vae.network import ARCHITECTURES, Encoder
from nigra.datscan.vae.reconstruction import count_active_latents, measure_mean_scan_error
from nigra.datscan.vae.training import (
    BATCH_SIZE,
    MONITORED_SCAN_COUNT,
    Checkpoint,
    compute_kl_weight,
    standardize_inputs,
    train_autoencoder,
)

SEED, SCAN_COUNT, LATENT_COUNTS = 2027, 1400, (3, 8, 20)
MODEL_NAMES = ["striatum", "paper", "paper-annealed"]
TRUTH_NAMES = ["loss", "gradient", "side"]
GRID_SHAPE, GRID_ORIGIN_MM = (91, 109, 91), (-90, -126, -72)
# The right caudate, anterior putamen and posterior putamen: MNI center and sigmas after blurring.
NUCLEI_MM = [((13, 12, 9), (5, 8, 8)), ((24, 8, 0), (6, 6, 7)), ((29, -8, 2), (5, 7, 7))]


@dataclass(frozen=True)
class ScanSet:
    """Normalized `volumes` (scans, x, y, z), their `truth` (scans, 3) and measured `ratios`."""

    volumes: np.ndarray
    truth: np.ndarray
    ratios: np.ndarray
    is_training: np.ndarray
    is_patient: np.ndarray


def draw_blob_scans(scan_count, stride=1, seed=SEED, device="cpu"):
    """Ellipsoidal heads with six Gaussian nuclei and smooth noise, in voxels of 2 x `stride` mm.

    The distributions follow `simulate.scans.dat`, with a residual error of registration.
    """
    rng = np.random.default_rng(seed)
    is_patient = rng.random(scan_count) < 0.85
    loss, side = rng.normal(0, 0.28, scan_count), rng.choice([-0.08, 0.08], scan_count) * is_patient
    gradient = (0.35 + 0.4 * loss) * is_patient + rng.normal(0, 0.08, scan_count)
    levels = np.where(is_patient[:, None], [2.0, 0.8, 0.8], [3.0, 2.1, 2.1])
    levels = levels * np.exp(np.outer(gradient, [0, 0.4, -0.6]) - loss[:, None])
    uptakes = levels[..., None] * np.exp(
        np.outer(side, [1, -1])[:, None] + rng.normal(0, 0.07, (scan_count, 2, 2))[:, [0, 1, 1]]
    )
    axes = [
        origin + 2.0 * torch.arange(0, size, stride, device=device)
        for origin, size in zip(GRID_ORIGIN_MM, GRID_SHAPE, strict=True)
    ]
    points = torch.stack(torch.meshgrid(*axes, indexing="ij"), -1)

    def compute_radii(center_mm, radii_mm):
        return ((points - points.new_tensor(center_mm)) / points.new_tensor(radii_mm)).norm(dim=-1)

    def compute_nuclei(shift_mm):
        radii = [
            compute_radii(np.multiply(center_mm, [sign, 1, 1]) + shift_mm, sigmas_mm)
            for (center_mm, sigmas_mm), sign in product(NUCLEI_MM, (-1, 1))
        ]
        return (-0.5 * torch.stack(radii, -1) ** 2).exp()

    regions, volumes, ratios = compute_nuclei(0).flatten(0, 2), [], []
    for scan_uptakes in uptakes:
        shift_mm = rng.normal(0, 0.3, 3)
        radii = compute_radii(shift_mm + np.array([0, -18, 10]), rng.normal([70, 88, 72], 0.4))
        head = torch.sigmoid(28 * (1 - radii)) + compute_nuclei(shift_mm) @ points.new_tensor(
            scan_uptakes.ravel()
        )
        head += rng.uniform(0.2, 0.3) * (-0.5 * ((radii - 1.12) / 0.07) ** 2).exp()
        coarse_noise = points.new_tensor(rng.standard_normal((1, 1, 23, 27, 23)))
        noise = torch.nn.functional.interpolate(coarse_noise, head.shape, mode="trilinear")[0, 0]
        head += 0.1 * (head + 0.05).sqrt() * noise / noise.std()
        volumes.append(head.clip(0).half().cpu().numpy())
        ratios.append((head.flatten() @ regions / regions.sum(0) - 1).cpu().numpy())
    truth = np.column_stack([loss, gradient, np.log(uptakes).sum(1) @ [1, -1]])
    return ScanSet(
        np.stack(volumes), truth, np.stack(ratios), np.arange(scan_count) % 2 == 0, is_patient
    )


def scale_architecture(model_name, stride, epochs=None):
    """The model for every `stride`-th voxel. Beta shrinks with the summed error."""
    architecture = ARCHITECTURES[model_name]
    multiple = 2 ** len(architecture.channels)
    return replace(
        architecture,
        corner=tuple(start // stride for start in architecture.corner),
        shape=tuple(-(-side // (stride * multiple)) * multiple for side in architecture.shape),
        beta=architecture.beta / stride**3,
        epochs=epochs or architecture.epochs,
        chunk_size=min(BATCH_SIZE, architecture.chunk_size * stride**3),
    )


def describe_recovery(features, scans):
    """Each planted value's correlation, in held-out patients, with its least-squares prediction."""
    scores = (features - features.mean(0, float)) / (features.std(0, float) + 1e-12)
    design = np.column_stack([np.ones(len(scores)), scores])
    is_fitted, is_tested = (
        scans.is_patient & half for half in (scans.is_training, ~scans.is_training)
    )
    predicted = design[is_tested] @ np.linalg.lstsq(design[is_fitted], scans.truth[is_fitted])[0]
    return ", ".join(
        f"{name} {np.corrcoef(values, truth)[0, 1]:.2f}"
        for name, values, truth in zip(
            TRUTH_NAMES, predicted.T, scans.truth[is_tested].T, strict=True
        )
    )


@torch.no_grad()
def describe_live_channels(encoder, crops):
    """How many channels of each convolution have a positive ReLU output anywhere in `crops`."""
    features, counts = encoder.preprocess_crops(crops), []
    for layer in encoder.convolutions:
        features = layer(features)
        counts.append(f"{(features.amax((0, 2, 3, 4)) > 0).sum()}/{layer.out_channels}")
    return " ".join(counts)


def evaluate_baselines(scans, stride):
    print(f"{len(scans.volumes)} scans, {scans.is_training.sum()} for training")
    print(f"binding ratios: {describe_recovery(np.log(scans.ratios.clip(0) + 0.1), scans)}")
    crops = scans.volumes[:, *scale_architecture("striatum", stride).crop]
    components = compute_principal_scores(crops, scans.is_training, max(LATENT_COUNTS))
    for size in LATENT_COUNTS:
        print(f"PCA of the striatum, {size}: {describe_recovery(components[:, :size], scans)}")


def anneal_architecture(architecture, training_crops):
    """`paper` without the two suspected causes of its collapse; a diagnostic, not a product model.

    Inputs are standardized, and the KL weight warms up over the first half of training. The final
    objective is `paper`'s, divided by the pooled variance.
    """
    encoder = Encoder(variant := replace(architecture, is_standardized=True), 1)
    standardize_inputs(encoder, torch.from_numpy(training_crops))
    return replace(variant, beta=variant.beta / encoder.spread.item() ** 2, warm_up_steps=10**9)


def create_checkpoint(directory, name, architecture, training_crops, seed):
    """A checkpoint that a run with more epochs extends, unless they lengthen the KL warm-up."""
    batch_count = -(-len(training_crops) // BATCH_SIZE)
    first_kl_weight = compute_kl_weight(architecture, 1, batch_count)
    key = (
        replace(architecture, epochs=0),
        first_kl_weight,
        zlib.crc32(training_crops.copy()),
        seed,
    )
    return Checkpoint(Path(directory, f"{name}.pt"), repr(key), interval_seconds=20)


def evaluate_training(
    model_name, latent_count, scans, device, stride=1, epochs=None, seed=SEED, checkpoints=None
):
    """Train one of `MODEL_NAMES`, and print its reconstruction errors and recovery.

    `checkpoints` is a directory in which the training is saved, and from which it resumes.
    """
    architecture = scale_architecture(model_name.removesuffix("-annealed"), stride, epochs)
    crops = scans.volumes[:, *architecture.crop]
    training, held_out = crops[scans.is_training], crops[~scans.is_training]
    if model_name.endswith("-annealed"):
        architecture = anneal_architecture(architecture, training)
    trainer = create_trainer(architecture, latent_count, seed, device, 1)
    checkpoint = checkpoints and create_checkpoint(
        checkpoints, f"{model_name}-{latent_count}", architecture, training, seed
    )
    clock = time.process_time if device == "cpu" else time.perf_counter
    start_time = clock()
    losses = train_autoencoder(trainer, training, held_out[:MONITORED_SCAN_COUNT], seed, checkpoint)
    seconds = clock() - start_time
    encoder, data = trainer.encoder, torch.from_numpy(crops).to(device)
    training, held_out = data[scans.is_training], data[~scans.is_training]
    with torch.no_grad():
        means = [encoder(encoder.preprocess_crops(batch))[0] for batch in data.split(BATCH_SIZE)]
    latents = torch.cat(means).cpu().numpy()
    error = sum(trainer.compute_losses(batch)[0] for batch in held_out.split(BATCH_SIZE))
    mean_scan_error = measure_mean_scan_error(encoder, training, held_out)
    history = [f"{row['epoch']}: {row['error'] / mean_scan_error:.3g}" for row in losses]
    print(
        f"{model_name}, {latent_count} latents, {len(losses)} epochs, this run {seconds:.0f} s: "
        f"held-out error {error / len(held_out):.5g}, mean scan {mean_scan_error:.5g}, "
        f"{count_active_latents(latents)} active; {describe_recovery(latents, scans)}",
        f"  live channels: {describe_live_channels(encoder, held_out[:BATCH_SIZE])}",
        f"  relative training error: {', '.join(history[:: -(len(history) // 10 or 1)][::-1])}",
        sep="\n",
        flush=True,
    )

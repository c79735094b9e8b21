"""The training loop, which resumes from checkpoints. Needs only torch and numpy."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypedDict

import numpy as np
import torch

from nigra.array_types import BoolArray
from nigra.core.files import write_atomically
from nigra.datscan.inputs.volumes import Crops, Volume, crop_volumes
from nigra.datscan.vae.devices import create_trainer, select_device
from nigra.datscan.vae.network import ARCHITECTURES, Architecture, Encoder
from nigra.datscan.vae.trainer import Trainer
from nigra.exceptions import InputError

logger = logging.getLogger(__name__)

BATCH_SIZE = 16
# The number of held-out scans whose losses are logged.
MONITORED_SCAN_COUNT = 32
_CHECKPOINT_INTERVAL_SECONDS = 60
_LOSS_NAMES = ["error", "divergence", "held_out_error", "held_out_divergence"]

Losses = list[dict[str, float]]


class TrainingRecord(TypedDict):
    """The architecture name, device, KL weight and per-epoch losses of one training."""

    model: str
    device: str
    beta: float
    losses: Losses


@dataclass(frozen=True)
class TrainingSettings:
    """The settings seed and datscan.model, beta and epochs. None takes the model's default."""

    seed: int
    model: str = "auto"
    beta: float | None = None
    epochs: int | None = None

    @property
    def architecture_name(self) -> str:
        """The key in `ARCHITECTURES`."""
        return "striatum" if self.model == "auto" else self.model

    @property
    def architecture(self) -> Architecture:
        """The named architecture, with `beta` and `epochs` applied."""
        default = ARCHITECTURES[self.architecture_name]
        return replace(
            default,
            beta=default.beta if self.beta is None else self.beta,
            epochs=default.epochs if self.epochs is None else self.epochs,
        )


@dataclass(frozen=True)
class Checkpoint:
    """The file `path`, to which training saves its state every `interval_seconds`.

    `key` identifies the data, settings and code. A file with another key is not resumed.
    """

    path: Path
    key: str
    interval_seconds: float = _CHECKPOINT_INTERVAL_SECONDS

    def save(self, trainer: Trainer, losses: Losses) -> None:
        """Atomically write the state of `trainer`, and the `losses` of the completed epochs."""
        state = {"model": trainer.model.state_dict(), "optimizer": trainer.optimizer.state}
        with write_atomically(self.path) as temporary_path, temporary_path.open("wb") as file:
            torch.save(state | {"key": self.key, "losses": losses}, file)

    def restore_state(self, trainer: Trainer) -> Losses:
        """Load the saved state, if any, into `trainer`; return the completed epochs' losses."""
        state = torch.load(self.path, "cpu", weights_only=True) if self.path.exists() else {}
        if state.get("key") != self.key:
            return []
        trainer.model.load_state_dict(state["model"])
        trainer.optimizer.load_state(state["optimizer"])
        return state["losses"]

    def delete_file(self) -> None:
        """Delete the checkpoint. Call this once the trained weights are stored."""
        self.path.unlink(missing_ok=True)


def fit_autoencoder(
    volumes: Sequence[Volume],
    is_training: BoolArray,
    latent_count: int,
    settings: TrainingSettings,
    thread_count: int = 1,
    requested_gpu_count: int = 0,
    checkpoint: Checkpoint | None = None,
) -> tuple[dict[str, np.ndarray], TrainingRecord]:
    """Train one autoencoder, on a GPU if there is a usable one.

    Parameters
    ----------
    volumes : preprocessed scans, each of shape (91, 109, 91).
    is_training : mask of shape (n_scans,). The first of the other scans are monitored.
    latent_count : number of latent variables.
    settings : the architecture and the seed.
    thread_count : number of CPU threads, which does not change the result.
    requested_gpu_count : as in `select_device`.
    checkpoint : where to save the state and resume from, or None.

    Returns
    -------
    The encoder's and decoder's weights by their state-dict keys, and the training record.
    """
    device, architecture = select_device(requested_gpu_count), settings.architecture
    training_crops, monitored_crops = (
        crop_volumes([volumes[index] for index in indices], architecture.crop)
        for indices in (
            np.flatnonzero(is_training),
            np.flatnonzero(~is_training)[:MONITORED_SCAN_COUNT],
        )
    )
    name = settings.architecture_name
    logger.info(
        "the %s model, on %d scans for %d epochs", name, len(training_crops), architecture.epochs
    )
    trainer = create_trainer(architecture, latent_count, settings.seed, device, thread_count)
    losses = train_autoencoder(trainer, training_crops, monitored_crops, settings.seed, checkpoint)
    weights = {key: tensor.cpu().numpy() for key, tensor in trainer.model.state_dict().items()}
    return weights, TrainingRecord(model=name, device=device, beta=architecture.beta, losses=losses)


def train_autoencoder(
    trainer: Trainer,
    training_crops: Crops,
    monitored_crops: Crops,
    seed: int,
    checkpoint: Checkpoint | None = None,
) -> Losses:
    """Run all epochs of `trainer` on `training_crops`; return each epoch's mean losses per scan.

    The losses of `monitored_crops` are only logged: there is no early stopping. `seed` determines
    the shuffling and the posterior samples. Training resumes from `checkpoint` if that is given.
    """
    encoder, device = trainer.encoder, trainer.device
    training, monitored = (
        torch.from_numpy(crops).to(device) for crops in (training_crops, monitored_crops)
    )
    epoch_count, latent_count = encoder.architecture.epochs, encoder.mean.out_features
    standardize_inputs(encoder, training)
    losses = checkpoint.restore_state(trainer) if checkpoint else []
    if losses:
        logger.info("resuming after epoch %d", len(losses))
    start_time = last_save_time = time.monotonic()
    step_count = 0
    batch_count = -(-len(training) // BATCH_SIZE)
    total_step_count = batch_count * (epoch_count - len(losses))
    for epoch in range(len(losses) + 1, epoch_count + 1):
        # Each epoch has a separate random stream, so a checkpoint needs no random state.
        rng = np.random.default_rng([seed, epoch])
        order = torch.from_numpy(rng.permutation(len(training))).to(device)
        noise = torch.from_numpy(rng.standard_normal((len(training), latent_count), np.float32))
        noise = noise.to(device)
        loss_sums = torch.zeros(2, device=device)
        for step, rows in enumerate(order.split(BATCH_SIZE), (epoch - 1) * batch_count + 1):
            trainer.kl_weight.fill_(compute_kl_weight(encoder.architecture, step, batch_count))
            loss_sums += trainer.train_batch(training[rows], noise[rows])
            step_count += 1
            # The first step includes kernel setup, so it is not timed.
            if step_count == 1:
                start_time = time.monotonic()
            elif step_count == 3 and device == "cpu":
                seconds = (time.monotonic() - start_time) / 2 * total_step_count
                logger.info("no GPU; training will take about %s", _format_duration(seconds))
        if not loss_sums.isfinite().all():
            raise InputError(
                f"Training diverged: the loss is not finite in epoch {epoch}. Check the images in "
                "qc/datscan/pictures for a corrupt scan, or increase datscan.beta."
            )
        mean_losses = (loss_sums / len(training)).tolist()
        mean_losses += (trainer.compute_losses(monitored) / len(monitored)).tolist()
        losses.append({"epoch": epoch, **dict(zip(_LOSS_NAMES, mean_losses, strict=True))})
        logger.debug(", ".join(f"{name} {value:.6g}" for name, value in losses[-1].items()))
        if checkpoint and time.monotonic() - last_save_time >= checkpoint.interval_seconds:
            checkpoint.save(trainer, losses)
            last_save_time = time.monotonic()
            seconds = (last_save_time - start_time) / step_count * (total_step_count - step_count)
            logger.info(
                "epoch %d of %d, about %s left", epoch, epoch_count, _format_duration(seconds)
            )
    return losses


def compute_kl_weight(architecture: Architecture, step: int, batch_count: int) -> float:
    """Return the KL weight at `step`, counted from 1, with `batch_count` steps in each epoch.

    It rises quadratically during the warm-up of `architecture`, for at most half of the training.
    """
    warm_up_steps = min(architecture.warm_up_steps, architecture.epochs * batch_count / 2)
    return architecture.beta * (step / max(step, warm_up_steps)) ** 2


def standardize_inputs(encoder: Encoder, training_crops: torch.Tensor) -> None:
    """Set the mean scan and pooled SD of an untrained `encoder`, if its architecture has them."""
    if encoder.architecture.is_standardized:
        images = encoder.preprocess_crops(training_crops)[:, 0]
        encoder.centre.copy_(images.mean(0))
        encoder.spread.copy_(images.var(0, correction=0).mean().sqrt() + 1e-6)


def _format_duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} hours" if seconds > 5400 else f"{seconds / 60:.1f} min"

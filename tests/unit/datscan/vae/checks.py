"""The assertions that pytest and `benchmarks.gpu_checks` share. Needs only torch and numpy."""

import multiprocessing
import os
import signal
from dataclasses import replace

import numpy as np
import torch

from nigra.datscan.vae.devices import create_trainer
from nigra.datscan.vae.network import ARCHITECTURES, Decoder, Encoder
from nigra.datscan.vae.training import Checkpoint, standardize_inputs, train_autoencoder
from tests.unit.datscan.vae.reference_vae import ReferenceVae

# Scan counts and shapes. Neither is a multiple of a tile, and the second spans several programs.
KERNEL_CASES = [(1, (4, 4, 4)), (3, (12, 20, 8))]


def create_model(shape, device):
    torch.manual_seed(0)
    encoder = Encoder(replace(ARCHITECTURES["paper"], shape=shape, channels=(32, 64)), 2)
    return encoder.to(device), Decoder(encoder).to(device)


def assert_close_in_norm(actual_tensors, expected_tensors, tolerance):
    errors = [
        ((actual.cpu() - expected).norm() / expected.norm()).item()
        for actual, expected in zip(actual_tensors, expected_tensors, strict=True)
    ]
    assert all(error < tolerance for error in errors), np.round(errors, 4)


def assert_same_gradients(actual, expected, actual_inputs, expected_inputs, device):
    assert_close_in_norm(
        [actual, *torch.autograd.grad(actual, actual_inputs)],
        [expected, *torch.autograd.grad(expected, expected_inputs)],
        # On a GPU, float32 products are rounded to TF32.
        1e-4 if device == "cpu" else 3e-2,
    )


def check_encoder_kernels(scan_count, shape, device):
    from nigra.datscan.vae.gpu_layers import compute_features

    reference, encoder = create_model(shape, "cpu")[0], create_model(shape, device)[0]
    images = torch.randn(scan_count, 1, *shape)
    expected = reference.convolutions(images)
    actual = compute_features(encoder.convolutions, images.to(device), torch.float32)
    weights = torch.rand_like(expected)
    assert_same_gradients(
        (actual.cpu() * weights).sum(),
        (expected * weights).sum(),
        list(encoder.convolutions.parameters()),
        list(reference.convolutions.parameters()),
        device,
    )


def check_decoder_kernels(scan_count, shape, device):
    from nigra.datscan.vae.gpu_layers import compute_squared_error

    (encoder, reference), decoder = create_model(shape, "cpu"), create_model(shape, device)[1]
    features = torch.randn(scan_count, *encoder.feature_shape, requires_grad=True)
    images = torch.rand(scan_count, 1, *shape)
    assert_same_gradients(
        compute_squared_error(
            decoder.convolutions, features.to(device), images.to(device), torch.float32
        ),
        (reference.convolutions(features).sigmoid() - images).square().sum(),
        [features, *decoder.convolutions.parameters()],
        [features, *reference.convolutions.parameters()],
        device,
    )


def check_step(architecture, device):
    """One step on `device` gives the losses, gradients and weights of `ReferenceVae` on a CPU."""
    # bfloat16 has 8 significant bits, and flips the ReLUs that are near zero.
    tolerance_factor = 1 if device == "cpu" else 200
    trainer = create_trainer(architecture, 5, 3, device, 2)
    torch.manual_seed(3)
    reference = ReferenceVae(architecture, 5)
    crops, noise = 4 * torch.rand(3, *np.subtract(architecture.shape, (3, 1, 2))), torch.randn(3, 5)
    expected = reference(*reference.preprocess_crops(crops), noise)
    (expected[0] + architecture.beta * expected[1]).backward()
    standardize_inputs(trainer.encoder, crops.to(device))
    actual = trainer.train_batch(crops.to(device), noise.to(device)).cpu()
    torch.testing.assert_close(actual, expected.detach(), rtol=1e-4 * tolerance_factor, atol=1e-5)
    assert_close_in_norm(
        [parameter.grad for parameter in trainer.model.parameters()],
        [parameter.grad for parameter in reference.parameters()],
        1e-3 * tolerance_factor,
    )
    for actual, initial in zip(trainer.model.parameters(), reference.parameters(), strict=True):
        # Adam's first step.
        gradient = actual.grad.cpu()
        expected = initial - 1e-3 * gradient / (gradient.abs() + 1e-8)
        torch.testing.assert_close(actual.cpu(), expected)


class KillingCheckpoint(Checkpoint):
    def save(self, trainer, losses):
        super().save(trainer, losses)
        os.kill(os.getpid(), signal.SIGKILL)


def run_training(architecture, device, checkpoint, expected_epoch):
    crops = np.random.default_rng(0).uniform(0, 4, (20, *architecture.shape)).astype(np.float16)
    trainer = create_trainer(architecture, 3, 0, device, 1)
    assert len(checkpoint.restore_state(trainer)) == expected_epoch
    train_autoencoder(trainer, crops[:18], crops[18:], 0, checkpoint)


def check_killed_training(architecture, device, directory):
    """A training that gets SIGKILL after one epoch resumes to the same weights, bit for bit."""
    expected_path, actual_path = directory / "uninterrupted", directory / "resumed"
    for checkpoint, expected_epoch, expected_exit_code in [
        (Checkpoint(expected_path, "key", 0), 0, 0),
        (KillingCheckpoint(actual_path, "key", 0), 0, -signal.SIGKILL),
        (Checkpoint(actual_path, "key", 0), 1, 0),
    ]:
        process = multiprocessing.get_context("fork").Process(
            target=run_training, args=(architecture, device, checkpoint, expected_epoch)
        )
        process.start()
        process.join()
        assert process.exitcode == expected_exit_code
    actual, expected = (torch.load(path, "cpu") for path in (actual_path, expected_path))
    assert len(actual["losses"]) == architecture.epochs
    assert actual["losses"] == expected["losses"]
    for key, tensor in expected["model"].items():
        assert np.array_equal(actual["model"][key].numpy(), tensor.numpy()), key

"""A training step against PyTorch's, untuned and tuned. Needs only torch and numpy."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle

import torch

from nigra.datscan.vae.devices import create_trainer
from nigra.datscan.vae.training import BATCH_SIZE, standardize_inputs
from tests.benchmarks.latent_recovery import draw_blob_scans, scale_architecture
from tests.unit.datscan.vae.reference_vae import (
    ReferenceVae,
    create_reference_step,
    create_tuned_step,
)

LATENT_COUNT = 20


def run_in_subprocess(function, *arguments):
    """Isolate the settings of malloc and cuDNN, and CUDA errors. The caller must not use CUDA."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(function, *arguments).result()


def time_steps(model_name, implementation, device, step_count, stride=1, seed=0):
    """Return the seconds per step after the warm-up, and the final loss per held-out scan.

    On a CPU these are the CPU seconds of one thread. All implementations get the same initial
    weights, batches and noise.
    """
    architecture, batch_count = scale_architecture(model_name, stride), 8 if device == "cuda" else 1
    torch.set_num_threads(1)
    volumes = draw_blob_scans(BATCH_SIZE * batch_count * 5 // 4, stride, seed, device).volumes
    crops = torch.from_numpy(volumes[:, *architecture.crop]).to(device)
    data, held_out = crops.split(BATCH_SIZE * batch_count)
    if implementation == "nigra":
        trainer = create_trainer(architecture, LATENT_COUNT, seed, device, 1)
        standardize_inputs(trainer.encoder, data)
        train_batch, compute_losses = trainer.train_batch, trainer.compute_losses
    else:
        torch.manual_seed(seed)
        model = ReferenceVae(architecture, LATENT_COUNT).to(device)
        data, held_out = model.preprocess_crops(data, held_out)
        create_step = create_tuned_step if implementation == "tuned" else create_reference_step
        train_batch = create_step(model, architecture.beta)
        compute_losses = torch.no_grad()(lambda images: model(images, 0))
    noises = torch.randn(
        step_count, BATCH_SIZE, LATENT_COUNT, generator=torch.Generator().manual_seed(seed)
    ).to(device)
    clock = time.process_time if device == "cpu" else time.perf_counter
    for index, (batch, noise) in enumerate(zip(cycle(data.split(BATCH_SIZE)), noises)):
        if index == min(step_count // 2, 10):
            torch.get_device_module(device).synchronize()
            start_index, start_time = index, clock()
        train_batch(batch, noise)
    torch.get_device_module(device).synchronize()
    seconds = (clock() - start_time) / (step_count - start_index)
    error, divergence = compute_losses(held_out).tolist()
    return seconds, (error + architecture.beta * divergence) / len(held_out)


def compare_implementations(model_name, device, step_count, stride=1, seed=0):
    results = {}
    for name in ["plain", "tuned", "nigra"]:
        seconds, loss = results[name] = run_in_subprocess(
            time_steps, model_name, name, device, step_count, stride, seed
        )
        print(
            f"{model_name} on {device}, {name}: {1000 * seconds:.4g} ms a step, "
            f"{results['plain'][0] / seconds:.2f}x; held-out loss {loss:.6g}",
            flush=True,
        )


def compare_steps(output_directory):
    """CPU time of a step on 16 scans, with one thread. `gpu_checks` has the GPU's."""
    compare_implementations("striatum", "cpu", 60)
    compare_implementations("paper", "cpu", 2)

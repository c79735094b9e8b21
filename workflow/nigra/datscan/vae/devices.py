"""The choice between a CPU and a GPU. Needs only torch."""

import os

import torch

from nigra.datscan.vae.gpu_trainer import GpuTrainer
from nigra.datscan.vae.network import Architecture
from nigra.datscan.vae.trainer import Trainer
from nigra.exceptions import InputError

_SLURM_GPU_VARIABLES = ["SLURM_JOB_GPUS", "SLURM_STEP_GPUS"]


def select_device(requested_gpu_count: int) -> str:
    """Return `cuda` if this build of torch can run on the visible GPU, and otherwise `cpu`.

    Raises InputError if `requested_gpu_count` is positive and Slurm granted an unusable GPU.
    """
    problem = _find_gpu_problem()
    if problem is None:
        return "cuda"
    if requested_gpu_count and any(os.environ.get(name) for name in _SLURM_GPU_VARIABLES):
        raise InputError(
            f"Slurm granted this job a GPU, but {problem}. Request a newer GPU with the resource "
            "gpu_model, install a PyTorch build for this one, or set datscan.gpus: 0."
        )
    return "cpu"


def create_trainer(
    architecture: Architecture, latent_count: int, seed: int, device: str, thread_count: int
) -> Trainer:
    """Create the `Trainer` for `device` (`cpu` or `cuda`).

    `architecture`, `latent_count` and `seed` are as in `Trainer`; only a CPU uses `thread_count`.
    """
    if device == "cuda":
        return GpuTrainer(architecture, latent_count, seed)
    # Imported here, so that a GPU needs only torch.
    from nigra.datscan.vae.cpu_trainer import CpuTrainer

    return CpuTrainer(architecture, latent_count, seed, thread_count)


def _find_gpu_problem() -> str | None:
    if not torch.cuda.is_available():
        return f"PyTorch {torch.__version__} finds no CUDA device with a driver that it supports"
    major, minor = torch.cuda.get_device_capability()
    targets = torch.cuda.get_arch_list()
    min_capability = min(int(target.split("_")[1].rstrip("af")) for target in targets)
    if 10 * major + minor < min_capability:
        return (
            f"its compute capability is {major}.{minor}, and PyTorch {torch.__version__} is built "
            f"for {', '.join(targets)}"
        )
    return None

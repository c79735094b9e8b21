"""All GPU checks and benchmarks of the autoencoders. Needs only torch and numpy:

    PYTHONPATH=workflow python -m tests.benchmarks.gpu_checks

Each stage runs in a subprocess, and a failure does not stop the later stages.
"""

import argparse
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np

from nigra.datscan.vae.devices import select_device
from nigra.datscan.vae.network import ARCHITECTURES
from tests.benchmarks.cvae import compare_implementations, run_in_subprocess
from tests.benchmarks.latent_recovery import (
    LATENT_COUNTS,
    MODEL_NAMES,
    SCAN_COUNT,
    SEED,
    ScanSet,
    draw_blob_scans,
    evaluate_baselines,
    evaluate_training,
    scale_architecture,
)
from tests.unit.datscan.vae import checks

SMALL_OPTIONS = {"stride": 8, "scan_count": 12, "epochs": 2, "steps": 2, "dimensions": [3]}


def check_kernels(options):
    if options.device == "cpu":
        print("skipped without a GPU; test_gpu_layers.py runs them in Triton's interpreter")
        return
    for scan_count, shape in checks.KERNEL_CASES:
        run_in_subprocess(checks.check_encoder_kernels, scan_count, shape, options.device)
        run_in_subprocess(checks.check_decoder_kernels, scan_count, shape, options.device)


def check_gradients(options):
    for name in ARCHITECTURES:
        architecture = scale_architecture(name, options.stride)
        run_in_subprocess(checks.check_step, architecture, options.device)


def check_resumption(options):
    for name in ARCHITECTURES:
        with tempfile.TemporaryDirectory() as directory:
            architecture = scale_architecture(name, options.stride, epochs=2)
            checks.check_killed_training(architecture, options.device, Path(directory))


def benchmark_steps(options):
    compare_implementations("paper", options.device, options.steps, options.stride, options.seed)


def benchmark_training(options):
    run_in_subprocess(train_models, options)


def train_models(options):
    stride = options.stride
    if options.scans:
        arrays = dict(np.load(options.scans))
        arrays["volumes"] = arrays["volumes"][:, ::stride, ::stride, ::stride]
        scans = ScanSet(**{name: array[: options.scan_count] for name, array in arrays.items()})
    else:
        scans = draw_blob_scans(options.scan_count, stride, options.seed, options.device)
    evaluate_baselines(scans, stride)
    for name in options.models:
        for size in options.dimensions:
            evaluate_training(
                name,
                size,
                scans,
                options.device,
                stride,
                options.epochs,
                options.seed,
                options.checkpoints,
            )


STAGES = {
    "kernels": check_kernels,
    "gradients": check_gradients,
    "resume": check_resumption,
    "steps": benchmark_steps,
    "training": benchmark_training,
}


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    add_option = parser.add_argument
    add_option("--stages", nargs="+", choices=STAGES, default=list(STAGES))
    add_option("--small", action="store_true", help="a smoke test, which takes seconds on a CPU")
    add_option("--scans", help="a file from tests.benchmarks.autoencoders; default: Gaussian blobs")
    add_option("--scan-count", type=int, default=SCAN_COUNT, help="half of them are for training")
    add_option("--stride", type=int, default=1, help="2 halves the resolution")
    add_option("--models", nargs="+", choices=MODEL_NAMES, default=MODEL_NAMES)
    add_option("--dimensions", nargs="+", type=int, default=LATENT_COUNTS)
    add_option("--epochs", type=int, help="default: each model's")
    add_option("--checkpoints", help="a directory; a repeated command resumes its trainings")
    add_option("--steps", type=int, default=500, help="the length of the step benchmark")
    add_option("--seed", type=int, default=SEED)
    if parser.parse_args().small:
        parser.set_defaults(**SMALL_OPTIONS)
    options = parser.parse_args()
    options.device = run_in_subprocess(select_device, 0)
    is_whole_paper = options.stride == 1 and not options.epochs and options.models != ["striatum"]
    if options.device == "cpu" and is_whole_paper:
        parser.error("no usable GPU, and `paper` takes days on a CPU; add --stride or --epochs")
    return options


def main():
    options, failures = parse_options(), []
    for name in options.stages:
        print(f"{name} on {options.device}", flush=True)
        try:
            STAGES[name](options)
        except Exception:
            traceback.print_exc()
            failures.append(name)
    print(f"failed: {', '.join(failures)}" if failures else "no stage failed")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())

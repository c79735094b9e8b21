import ast
import logging
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from nigra.datscan.vae import training
from nigra.datscan.vae.devices import create_trainer
from nigra.datscan.vae.network import ARCHITECTURES
from nigra.datscan.vae.trainer import Adam
from nigra.datscan.vae.training import (
    Checkpoint,
    TrainingSettings,
    compute_kl_weight,
    train_autoencoder,
)
from tests.unit.datscan.vae.checks import check_step

ROOT = Path(__file__).parents[4]
SMALL_ARCHITECTURE = replace(ARCHITECTURES["striatum"], shape=(16, 16, 8), epochs=4, beta=1)
CROPS = np.random.default_rng(0).uniform(0, 4, (37, *SMALL_ARCHITECTURE.shape)).astype(np.float16)
GPU = pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


class InterruptingCheckpoint(Checkpoint):
    def save(self, trainer, losses):
        super().save(trainer, losses)
        if len(losses) == 2:
            raise KeyboardInterrupt


def run_training(checkpoint, device, thread_count=1):
    trainer = create_trainer(SMALL_ARCHITECTURE, 3, 0, device, thread_count)
    losses = train_autoencoder(trainer, CROPS[:33], CROPS[33:], 0, checkpoint)
    return losses, trainer.model.state_dict()


@pytest.mark.parametrize("device", ["cpu", GPU])
@pytest.mark.parametrize("model_name", ARCHITECTURES)
def test_train_batch_matches_the_reference_losses_and_gradients(model_name, device):
    check_step(replace(ARCHITECTURES[model_name], shape=(32, 16, 32), beta=7), device)


def test_adam_matches_torch():
    actual, expected = (torch.ones(5, requires_grad=True) for _ in range(2))
    optimizer, reference = Adam([actual]), torch.optim.Adam([expected], 1e-3)
    for gradient in torch.randn(20, 5, generator=torch.Generator().manual_seed(0)):
        actual.grad = expected.grad = gradient
        optimizer.update_parameters()
        reference.step()
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("device", ["cpu", GPU])
def test_train_autoencoder_is_independent_of_threads_and_interruption(tmp_path, caplog, device):
    expected_losses, expected_weights = run_training(None, device)
    checkpoint = Checkpoint(tmp_path / "checkpoint", "a", 0)
    with pytest.raises(KeyboardInterrupt):
        run_training(InterruptingCheckpoint(checkpoint.path, "a", 0), device, 3)
    caplog.clear()
    with caplog.at_level(logging.INFO, training.logger.name):
        actual_losses, actual_weights = run_training(checkpoint, device, 2)
    assert caplog.messages[0] == "resuming after epoch 2"
    assert ("will take about" in caplog.messages[1]) == (device == "cpu")
    assert actual_losses == expected_losses
    torch.testing.assert_close(actual_weights, expected_weights, rtol=0, atol=0)
    assert replace(checkpoint, key="other scans").restore_state(None) == []


@pytest.mark.parametrize(
    ("name", "epochs", "expected"),
    [
        ("striatum", 100, [0.01, 1, 100, 100]),
        ("striatum", 2, [1, 100, 100, 100]),
        ("paper", 400, [1] * 4),
    ],
)
def test_compute_kl_weight_reaches_beta_within_first_half(name, epochs, expected):
    architecture = replace(ARCHITECTURES[name], epochs=epochs)
    actual = [compute_kl_weight(architecture, step, 10) for step in (1, 10, 100, 101)]
    assert actual == pytest.approx(expected)


def test_training_settings_override_the_architecture_defaults():
    assert TrainingSettings(0).architecture == ARCHITECTURES["striatum"]
    actual = TrainingSettings(0, "paper", beta=0).architecture
    assert actual == replace(ARCHITECTURES["paper"], beta=0)


@pytest.mark.slow
def test_gpu_checks_import_only_torch_and_numpy_parse_as_python_3_12_and_run_small():
    code = """import sys, numpy, torch
before = {name.partition('.')[0] for name in sys.modules} | sys.stdlib_module_names
sys.modules.update(dict.fromkeys('pandas nibabel sklearn scipy pytest yaml numba'.split()))
import tests.benchmarks.gpu_checks
print(*sorted({name.partition('.')[0] for name, module in sys.modules.items() if module} - before))
print(*(sys.modules[name].__file__ for name in sys.modules if name.startswith('nigra.')), sep='|')
# Training on a CPU needs numba, which imports these.
for name in ['numba', 'scipy', 'yaml']: del sys.modules[name]
sys.exit(tests.benchmarks.gpu_checks.main())"""
    packages, paths, *lines = subprocess.check_output(
        [sys.executable, "-uc", code, "--small"],
        env=os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT}/workflow"},
        text=True,
    ).splitlines()
    assert set(packages.split()) - {"__mp_main__"} == {"nigra", "tests"}
    for path in paths.split("|"):
        ast.parse(Path(path).read_bytes(), path, feature_version=(3, 12))
    assert sum("ms a step" in line for line in lines) == 3
    assert sum("mean scan" in line for line in lines) == 3

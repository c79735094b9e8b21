"""The Triton kernels against torch's layers. Without a GPU they run in Triton's interpreter."""

import os

import pytest
import torch

from tests.unit.datscan.vae.checks import (
    KERNEL_CASES,
    check_decoder_kernels,
    check_encoder_kernels,
)

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Triton reads this on import.
os.environ["TRITON_INTERPRET"] = str(int(DEVICE == "cpu"))
pytest.importorskip("triton")


@pytest.mark.slow
@pytest.mark.parametrize(("scan_count", "shape"), KERNEL_CASES)
@pytest.mark.parametrize("check", [check_encoder_kernels, check_decoder_kernels])
def test_kernels_match_torch_in_outputs_and_gradients(check, scan_count, shape):
    check(scan_count, shape, DEVICE)

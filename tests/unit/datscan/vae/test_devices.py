import pytest
import torch

from nigra.datscan.vae.devices import select_device
from nigra.exceptions import InputError


@pytest.mark.parametrize(
    ("capability", "is_granted", "expected"),
    [
        ((9, 0), True, "cuda"),
        ((7, 5), False, "cuda"),
        ((7, 0), False, "cpu"),
        (None, False, "cpu"),
        ((7, 0), True, "compute capability is 7.0"),
        (None, True, "finds no CUDA device"),
    ],
)
def test_select_device_refuses_an_unusable_gpu_from_slurm(
    monkeypatch, capability, is_granted, expected
):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: capability is not None)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "compute_120"])
    monkeypatch.setenv("SLURM_JOB_GPUS", "0" if is_granted else "")
    if expected in ["cuda", "cpu"]:
        assert select_device(1) == expected
    else:
        with pytest.raises(InputError, match=expected):
            select_device(1)
        assert select_device(0) == "cpu"

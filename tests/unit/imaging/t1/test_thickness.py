import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nigra.imaging.t1.segmentation.thickness import run_direct
from tests.helpers.project import ROOT
from tests.unit.imaging.t1.shells import create_shell, run_ants_direct

pytestmark = pytest.mark.slow


def compute_mean_thickness(thickness_mm, spacing):
    labels, gray, white = create_shell(thickness_mm, spacing, 8)
    return run_direct(labels, gray, white, spacing)[labels == 2].mean()


@pytest.mark.parametrize("spacing", [(1, 1, 1), (0.7, 0.7, 0.7), (1, 0.9, 1.4)])
def test_run_direct_underestimates_by_at_most_a_voxel_with_unit_slope(spacing):
    """The border voxels of either side cannot move, here as in ANTs."""
    expected = np.array([2, 3, 4])
    actual = np.array([compute_mean_thickness(thickness_mm, spacing) for thickness_mm in expected])
    assert (expected - actual > 0).all()
    assert (expected - actual < 1.1 * np.mean(spacing)).all()
    assert np.polyfit(expected, actual, 1)[0] == pytest.approx(1, abs=0.12)


@pytest.mark.usefixtures("ants_installed")
@pytest.mark.parametrize(("spacing", "iterations"), [((1, 1, 1), 45), ((1, 0.9, 1.5), 15)])
def test_run_direct_matches_ants_on_folded_cortex(spacing, iterations):
    tissues = create_shell(3, spacing, 6, fold_amplitude_mm=2.5)
    actual, expected = (
        method(*tissues, spacing, iterations) for method in (run_direct, run_ants_direct)
    )
    cortex = tissues[0] == 2
    assert np.corrcoef(actual[cortex], expected[cortex])[0, 1] > 0.99
    assert abs(actual - expected)[cortex].mean() < 0.05
    assert not actual[~cortex].any()


@settings(max_examples=8)
@given(st.permutations(range(3)), st.integers(0, 2))
def test_run_direct_is_invariant_to_axis_order_and_direction(axes, flipped_axis):
    spacing = np.array([1, 0.9, 1.3])
    tissues = create_shell(3, spacing, 5, fold_amplitude_mm=2)
    reoriented = [np.flip(volume.transpose(axes), flipped_axis) for volume in tissues]
    expected = np.flip(run_direct(*tissues, spacing, 8).transpose(axes), flipped_axis)
    np.testing.assert_allclose(run_direct(*reoriented, spacing[list(axes)], 8), expected, atol=0.01)


def test_run_direct_is_bit_identical_across_threads_and_numba_cache(tmp_path):
    code = """import sys, numba
from nigra.imaging.t1.segmentation.thickness import run_direct
from tests.unit.imaging.t1.shells import create_shell
results = []
for thread_count in (1, 3):
    numba.set_num_threads(thread_count)
    results.append(run_direct(*create_shell(3, fold_amplitude_mm=2), (1, 1, 1), 6).tobytes())
assert results[0] == results[1]
sys.stdout.buffer.write(results[0])"""
    environment = os.environ | {"NUMBA_NUM_THREADS": "3", "PYTHONPATH": f"{ROOT}:{ROOT}/workflow"}
    environment["NUMBA_CACHE_DIR"] = str(tmp_path)
    compiled, cached = (
        subprocess.check_output([sys.executable, "-c", code], env=environment) for _ in range(2)
    )
    assert compiled == cached

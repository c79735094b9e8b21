"""Both autoencoders on the simulator's scans, after registration and QC.

To save the scans for `gpu_checks`: PYTHONPATH=workflow python -m tests.benchmarks.autoencoders FILE
"""

import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import nibabel as nib
import numpy as np
import pandas as pd

from nigra.datscan.inputs.cross_fitting import get_half_mask
from nigra.datscan.vae.devices import select_device
from nigra.imaging.dat.preprocessing import preprocess_scan
from nigra.imaging.dat.regions import AFFINE, SHAPE, STRIATAL_REGIONS
from nigra.simulate.clinical.imaging_tables import draw_binding_ratios
from nigra.simulate.cohort import draw_cohort
from nigra.simulate.scans.dat import draw_dat_scan, draw_striatal_ratios
from tests.benchmarks.latent_recovery import (
    LATENT_COUNTS,
    MODEL_NAMES,
    SCAN_COUNT,
    SEED,
    TRUTH_NAMES,
    ScanSet,
    evaluate_baselines,
    evaluate_training,
)


def simulate_scan(index, planted):
    """The prepared volume of a row of `draw_binding_ratios`, with its truth and measured ratios."""
    rng = np.random.default_rng([SEED, index])
    gradient, ratios = draw_striatal_ratios(planted, rng)
    prepared = preprocess_scan(
        nib.Nifti1Image(draw_dat_scan(ratios, AFFINE, SHAPE, rng), AFFINE), []
    )
    side = sum(
        np.log(ratios[name]) * (1 if name.endswith("left") else -1) for name in STRIATAL_REGIONS
    )
    row = {"gradient": gradient, "side": side, "problem": prepared.problem, **prepared.measures}
    return prepared.volume.astype(np.float16), planted | row


def simulate_scans(scan_count):
    cohort = draw_cohort(scan_count, 4, np.random.default_rng(SEED))
    planted = draw_binding_ratios(cohort, np.random.default_rng(SEED)).sort_values("participant")
    rows = planted[:scan_count].to_dict("records")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("fork")) as pool:
        volumes, rows = zip(*pool.map(simulate_scan, range(scan_count), rows), strict=True)
    scans = pd.DataFrame(rows)
    passed = scans["problem"].to_numpy() == ""
    scans = scans[passed]
    return ScanSet(
        np.stack(volumes)[passed],
        scans[TRUTH_NAMES].to_numpy(float),
        scans[STRIATAL_REGIONS].to_numpy(float),
        get_half_mask(scans["participant"], "first"),
        scans["has_disease"].to_numpy(bool, copy=True),
    )


def compare_models(output_directory):
    """Reconstruction and recovery by each model; without a GPU, by `striatum` alone."""
    scans, device = simulate_scans(SCAN_COUNT), select_device(0)
    evaluate_baselines(scans, 1)
    for name in MODEL_NAMES if device == "cuda" else ["striatum"]:
        for latent_count in LATENT_COUNTS:
            evaluate_training(name, latent_count, scans, device)


if __name__ == "__main__":
    np.savez(sys.argv[1], **vars(simulate_scans(SCAN_COUNT)))

"""Cortical thickness on phantoms and beside FreeSurfer. The real head needs NIGRA_TEST_DATA."""

from dataclasses import replace
from itertools import product

import nibabel as nib
import numpy as np
import pandas as pd
from scipy import ndimage

from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.measurements import (
    average_thickness,
    compute_regional_thickness,
)
from nigra.imaging.t1.qc import segment_and_measure
from nigra.imaging.t1.registration.pipeline import register_subject
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.segmentation.pipeline import compute_thickness_map
from nigra.imaging.t1.subject_files import get_registration_path
from tests.benchmarks.imaging import get_data_directory, time_call
from tests.benchmarks.real_heads import prepare_template
from tests.benchmarks.thinning import INNER_LABELS, fit_head_model, warp_surface
from tests.unit.imaging.t1.folds import create_folded_phantom, measure_phantom

GRID = Grid(1.0)
_VENTRICLE_LABELS = [4, 43]
# The right frontal, parietal and upper temporal cortex; the planting was developed on the left.
_THINNED_BLOCK = np.s_[92:160, 60:150, 90:170]
_BLOCK_MARGIN = 4


def benchmark_phantoms(output_directory):
    """Print the error in mm of the mean thickness of folded phantoms."""
    rows = []
    conditions = product([1.5, 2.5, 3.5], [0, 0.5, 2], [1.5, 3])
    for seed, (thickness_mm, sulcus_mm, blade_mm) in enumerate(conditions, 100):
        phantom = create_folded_phantom(
            thickness_mm, sulcus_mm=sulcus_mm, blade_mm=blade_mm, noise=0.03, seed=seed
        )
        error_mm = measure_phantom(phantom).mean() - thickness_mm
        rows.append((thickness_mm, sulcus_mm, blade_mm, error_mm))
    errors = pd.DataFrame(rows, columns=["thickness", "sulcus", "blade", "error"])
    print(errors.pivot(index="thickness", columns=["sulcus", "blade"], values="error").round(2))
    print("The measured fraction of 0.3 mm of thinning at the white and the pial surface:")
    for seed, thickness_mm in enumerate([1.8, 2.5, 3.2], 200):
        baseline, *thinned = (
            measure_phantom(
                create_folded_phantom(
                    thickness_mm - loss_mm,
                    sulcus_mm=sulcus_mm,
                    blade_mm=blade_mm,
                    noise=0.03,
                    seed=seed,
                )
            ).mean()
            for loss_mm, sulcus_mm, blade_mm in [(0, 0.5, 2), (0.3, 0.5, 2.6), (0.3, 1.1, 2)]
        )
        print(f"  {thickness_mm} mm: {((baseline - np.array(thinned)) / 0.3).round(2)}")


def read_freesurfer_thickness():
    thickness = {}
    for side in ("left", "right"):
        text = (get_data_directory() / f"freesurfer/{side[0]}h.aparc.stats").read_text()
        rows = [line.split() for line in text.splitlines() if not line.startswith("#")]
        thickness |= {f"{side}_{row[0]}": float(row[4]) for row in rows}
    return pd.Series(thickness)


def measure_regions(scan, atlases, method="projection"):
    """Return the thickness of `scan` by region, and the CPU seconds of its thickness map."""
    labels, posteriors, _ = segment_and_measure(scan, GRID)
    (thickness, _), seconds = time_call(
        compute_thickness_map, scan, labels, posteriors, GRID, method
    )
    rows = compute_regional_thickness(thickness, scan, atlases, GRID, method)
    return rows.set_index("region")["thickness_mm"], seconds


def move_head(image, seed, order):
    """Return `image` rotated and resampled by a spline of `order`, with 3% noise and a bias."""
    rng, values = np.random.default_rng(seed), image.get_fdata(dtype=np.float32)
    white = np.quantile(values[values > values.mean()], 0.8)
    rotation = nib.eulerangles.euler2mat(*np.radians(rng.uniform(-8, 8, 3)))
    center = np.array(values.shape) / 2
    offset = center - rotation @ center + rng.uniform(-3, 3, 3)
    moved = ndimage.affine_transform(values, rotation, offset, order=order)
    ramps = np.ix_(*(np.linspace(-0.1, 0.1, size) * rng.choice([-1, 1]) for size in values.shape))
    moved = moved * np.exp(sum(ramps)) + rng.normal(0, 0.03 * white, values.shape)
    return nib.Nifti1Image(abs(moved).astype(np.float32), image.affine)


def print_agreement(scan, atlases, method):
    expected = read_freesurfer_thickness()
    actual, seconds = measure_regions(scan, atlases, method)
    errors = actual - expected
    print(
        f"{method}: r {actual.corr(expected):.3f}, MAE {errors.abs().mean():.3f} mm, bias "
        f"{errors.mean():+.3f} mm, worst {errors.abs().max():.2f} mm ({errors.abs().idxmax()}), "
        f"{seconds:.0f} CPU s"
    )
    return actual


def print_thinning_recovery(scan):
    """Print the measured fraction of planted thinning in `_THINNED_BLOCK` of `scan`.

    "added" adds the rendered change to the scan, and "warped" warps the scan. What the warp
    delivers is its total change in intensity over the true one, in the rendered head.
    """
    image = nib.load(get_data_directory() / "freesurfer/aparc+aseg.nii.gz")
    affine = np.linalg.solve(scan.pose, image.affine)
    labels = GRID.resample_volume(np.asarray(image.dataobj), affine, 0)
    csf_intensity = np.median(scan.image[np.isin(labels, _VENTRICLE_LABELS)])
    labels, real = labels[_THINNED_BLOCK], scan.image[_THINNED_BLOCK]
    is_white, model = np.isin(labels, INNER_LABELS), fit_head_model(real, labels)
    rendered = model.render_image()
    print(f"fitted point spread: sigma {model.sigma_mm:.1f} mm")

    def measure_block(block):
        thinned = replace(scan, image=scan.image.copy())
        thinned.image[_THINNED_BLOCK] = block
        segmentation = segment_and_measure(thinned, GRID)[:2]
        thickness = compute_thickness_map(thinned, *segmentation, GRID, "projection")[0]
        interior = thickness[_THINNED_BLOCK][(slice(_BLOCK_MARGIN, -_BLOCK_MARGIN),) * 3]
        return average_thickness(interior[interior > 0], "projection")

    baseline = measure_block(real)
    for surface, loss_mm in product(["white", "pial"], [0.1, 0.3]):
        change = model.render_image(surface, loss_mm) - rendered
        warped = warp_surface(real, is_white, csf_intensity, surface, loss_mm)
        added_slope, warped_slope = (
            (baseline - measure_block(block)) / loss_mm for block in (real + change, warped)
        )
        warp_change = (
            warp_surface(rendered, is_white, model.intensities[2], surface, loss_mm) - rendered
        )
        print(
            f"{surface} surface, {loss_mm} mm: added {added_slope:.2f}, warped {warped_slope:.2f}; "
            f"the warp delivers {warp_change.sum() / change.sum():.2f}",
            flush=True,
        )
        if loss_mm == 0.3:
            for sigma_mm in model.sigma_mm + np.array([-0.2, 0.2]):
                other = replace(model, sigma_mm=sigma_mm)
                block = real + other.render_image(surface, loss_mm) - other.render_image()
                slope = (baseline - measure_block(block)) / loss_mm
                print(f"  added with sigma {sigma_mm:.1f} mm: {slope:.2f}", flush=True)


def print_rescan_error(scan, atlases, baseline):
    change = measure_regions(scan, atlases)[0] / baseline - 1
    print(
        f"moved: median {change.abs().median():.1%}, mean signed {change.mean():+.1%}, "
        f"max {change.abs().max():.1%}"
    )


def benchmark_freesurfer_head(output_directory):
    """Compare both methods with FreeSurfer; then plant thinning in the head, and rescan it."""
    template, atlases = prepare_template(GRID, output_directory)

    def register_image(image):
        nib.save(image, output_directory / "head.nii")
        scans = [{"session": "1", "file": "head.nii"}]
        register_subject(scans, output_directory, template, output_directory, seed=0)
        return RegisteredScan.load(get_registration_path(output_directory, "1"))

    image = nib.load(get_data_directory() / "freesurfer/sub-01_T1w.nii.gz")
    scan = register_image(image)
    baseline = print_agreement(scan, atlases, "projection")
    print_thinning_recovery(scan)
    print_rescan_error(register_image(move_head(image, seed=0, order=1)), atlases, baseline)
    print_agreement(scan, atlases, "direct")

"""Imaging: DiReCT and registration beside ANTs, and real heads. These need NIGRA_TEST_DATA."""

import os
import tarfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import nibabel as nib
import numba
import numpy as np
import pandas as pd
import psutil
import yaml
from nibabel.affines import apply_affine, from_matvec
from scipy.spatial.transform import Rotation

from nigra.imaging.dat.alignment import build_flip_matrix
from nigra.imaging.dat.preprocessing import QCFailure, preprocess_scan
from nigra.imaging.t1.ants_process import ensure_environment
from nigra.imaging.t1.atlases.files import AtlasFiles
from nigra.imaging.t1.atlases.template_builder import build_template
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.bias_field import estimate_bias_field
from nigra.imaging.t1.registration.brain_search import find_brain
from nigra.imaging.t1.registration.initial_alignment import compute_masked_correlation, dilate_mask
from nigra.imaging.t1.registration.linear import register_linear
from nigra.imaging.t1.registration.syn import INTER_SUBJECT_ITERATIONS, register_syn
from nigra.imaging.t1.segmentation.thickness import run_direct
from nigra.imaging.t1.segmentation.tissues import assign_labels, segment_tissues, unmask_values
from tests.benchmarks.timing import measure_command
from tests.helpers.command import NIGRA
from tests.helpers.project import Project
from tests.unit.imaging.phantoms import HEADS, create_phantom
from tests.unit.imaging.t1.ants_reference import run_ants_affine, run_ants_n4, run_ants_syn
from tests.unit.imaging.t1.heads import save_bids_t1, simulate_rescan
from tests.unit.imaging.t1.shells import create_shell, run_ants_direct


def get_data_directory():
    return Path(os.environ["NIGRA_TEST_DATA"]).resolve()


def time_call(function, *arguments, clock=time.process_time):
    started = clock()
    return function(*arguments), clock() - started


def read_total_cpu_time():
    """Return the CPU seconds of this process and of its running children, such as ANTs' worker."""
    children = psutil.Process().children()
    return time.process_time() + sum(sum(child.cpu_times()[:2]) for child in children)


def evaluate_phantom(head, style, binding, pitch, seed):
    """Return the results for one upright phantom, and whether QC rejects it when reoriented."""
    phantom = create_phantom(get_data_directory(), head, seed, binding, pitch, style)
    result, seconds = time_call(preprocess_scan, phantom.image, [])
    row = {
        "head": head,
        "style": style,
        "binding": binding,
        "pitch": abs(pitch),
        "seconds": seconds,
    }
    row |= {"problem": result.problem, "passed": not result.problem, **result.measures}
    row |= {"mm": phantom.compute_displacement(result.matrix), "uptake": phantom.putamen_uptake}
    if style != "perfusion":
        rotation = Rotation.from_rotvec(90 * np.eye(3)[seed % 3], degrees=True).as_matrix()
        for expected, matrix in [
            (QCFailure.UPSIDE_DOWN, build_flip_matrix(["up_down"])),
            (QCFailure.BACK_TO_FRONT, build_flip_matrix(["front_back"])),
            (QCFailure.ROTATED, from_matvec(rotation)),
        ]:
            image = nib.Nifti1Image(phantom.image.dataobj, matrix @ phantom.image.affine)
            actual = preprocess_scan(image, []).failure
            row[f"{expected}: rejected"] = actual is not None
            row[f"{expected}: identified"] = actual == expected
    return row


def benchmark_dat_alignment(output_directory, step=1):
    """Alignment and QC of phantoms from four heads, on seeds that nothing was tuned to."""
    bindings, pitches = [0.5, 1.5, 4, 8, 14], [-30, -15, 0, 15, 30]
    conditions = [
        *product(HEADS, ["scan"] * 2, bindings, pitches),
        *product(HEADS, ["template"] * 2, bindings, [0]),
        *product(HEADS, ["perfusion"] * 2, [0], pitches),
    ]
    cases = list(enumerate(conditions, 5000))[::step]
    results = pd.DataFrame(evaluate_phantom(*condition, seed) for seed, condition in cases)
    print(results.groupby(["style", "problem"]).size())
    results = results.query("style != 'perfusion'")
    for keys in (["style", "binding"], ["style", "pitch"], ["head"]):
        summary = results.groupby(keys).agg(
            count=("mm", "size"),
            passed=("passed", "sum"),
            median_mm=("mm", "median"),
            max_mm=("mm", "max"),
        )
        print(summary.round(1))
    print(results.filter(like=": ").sum().to_string(), f"\nof {len(results)}")
    correlation = results["uptake"].corr(results["putamen_left"])
    print(
        f"{results['seconds'].median():.2f} CPU s per scan; ratio and uptake, r {correlation:.3f}"
    )


def segment_colin():
    """Colin27 lies in MNI space, so the template's priors serve as they are."""
    grid, image = Grid(1.0), nib.load(get_data_directory() / "imaging/colin27_T1w.nii.gz")
    template = build_template(AtlasFiles.from_directory(get_data_directory() / "imaging"), grid)[0]
    mask, priors = template.brain > 0.5, grid.smooth_volume(template.priors, 2)
    posteriors, _ = segment_tissues(
        grid.resample_volume(image.get_fdata(), image.affine), mask, priors[mask], grid
    )
    labels, posteriors = assign_labels(posteriors, mask), unmask_values(posteriors, mask)
    return (
        np.where(labels == 4, 3, labels),
        posteriors[..., 1],
        posteriors[..., 2] + posteriors[..., 3],
    )


def benchmark_direct(output_directory):
    """Compare DiReCT with ants.kelly_kapowski on a block of Colin27, on one thread."""
    ensure_environment()
    numba.set_num_threads(1)
    for method in (run_direct, run_ants_direct):
        method(*create_shell(2), (1, 1, 1), 3)
    block = [np.pad(volume[30:70, 70:110, 110:150], 3) for volume in segment_colin()]
    (actual, nigra_seconds), (expected, ants_seconds) = (
        time_call(method, *block, (1, 1, 1), 45, clock=read_total_cpu_time)
        for method in (run_direct, run_ants_direct)
    )
    actual, expected = actual[block[0] == 2], expected[block[0] == 2]
    correlation, error_mm = np.corrcoef(actual, expected)[0, 1], abs(actual - expected).mean()
    times = f"{ants_seconds:.0f} s, {nigra_seconds:.1f} s, {ants_seconds / nigra_seconds:.0f}x"
    print(f"ANTs, Nigra: {times}, r {correlation:.5f}, error {error_mm:.4f} mm")


def benchmark_registration(output_directory):
    """Compare affine registration, N4 and SyN with ANTs', on Colin27 in 2 mm voxels."""
    ensure_environment()
    grid, scan = Grid(2.0), nib.load(get_data_directory() / "imaging/colin27_T1w.nii.gz")
    template = build_template(AtlasFiles.from_directory(get_data_directory() / "imaging"), grid)[0]
    fixed, mask, points = (
        template.image,
        dilate_mask(template.brain, grid),
        grid.compute_coordinates(),
    )
    scan = simulate_rescan(scan, 3)
    volume = scan.get_fdata(dtype=np.float32)
    to_scan = find_brain(volume, scan.affine, template)[0]
    moving = grid.resample_volume(volume, np.linalg.solve(to_scan, scan.affine))
    register_syn(fixed, moving, mask, grid, (1,))

    def compare_methods(name, method, reference, *arguments):
        (actual, seconds), (expected, ants_seconds) = (
            time_call(function, *arguments, clock=read_total_cpu_time)
            for function in (method, reference)
        )
        ratio = ants_seconds / seconds
        print(f"{name}: ANTs {ants_seconds:.1f} s, Nigra {seconds:.2f} s, {ratio:.0f}x", flush=True)
        return actual, expected

    def print_warp_agreement(*warps):
        distance_mm = np.linalg.norm(warps[0] - warps[1], axis=-1)[mask].mean()
        correlations = [
            compute_masked_correlation(
                grid.interpolate_at(moving, warp), fixed, template.brain > 0.5
            )
            for warp in warps
        ]
        print(f"  {distance_mm:.2f} mm apart; likeness of Nigra, ANTs: {np.round(correlations, 3)}")

    register_affine = partial(register_linear, transform_type="affine")
    matrices = compare_methods(
        "affine", register_affine, run_ants_affine, fixed, moving, mask, grid
    )
    print_warp_agreement(*(apply_affine(matrix, points) for matrix in matrices))
    moving = grid.resample_volume(volume, np.linalg.solve(to_scan @ matrices[0], scan.affine))
    interior = template.brain > 0.9
    actual, expected = compare_methods(
        "N4", estimate_bias_field, run_ants_n4, moving, interior, grid
    )
    print(f"  largest relative difference: {abs(actual / expected - 1)[interior].max():.1e}")
    moving /= actual
    warps = compare_methods(
        "SyN", register_syn, run_ants_syn, fixed, moving, mask, grid, INTER_SUBJECT_ITERATIONS
    )
    print_warp_agreement(*(points + forward for forward, _ in warps))
    jacobians = np.stack([grid.compute_log_jacobian(forward)[mask] for forward, _ in warps])
    correlation = np.corrcoef(jacobians)[0, 1]
    print(f"  log Jacobians: r {correlation:.3f}, SD {jacobians.std(axis=1).round(3)}")


def benchmark_real_heads(output_directory):
    """Add three real heads and a rescan, one at a time, and time `nigra morphometry` after each."""
    data_directory, scans = get_data_directory(), output_directory / "scans"
    settings = {"data": {"images": "scans", "atlases": str(data_directory / "imaging")}}
    (output_directory / "nigra.yaml").write_text(yaml.safe_dump(settings))
    project = Project(output_directory)

    def time_run(description):
        command = [NIGRA, "morphometry", "--directory", output_directory, "--cores", "1"]
        usage = measure_command(command)
        print(f"{description}: {usage.cpu:.0f} CPU s, {usage.peak_mb:.0f} MB", flush=True)

    save_bids_t1(nib.load(data_directory / "freesurfer/sub-01_T1w.nii.gz"), scans, "freesurfer")
    time_run("FreeSurfer's head, 1 mm NIfTI, and preparing the atlases")
    colin = nib.load(data_directory / "imaging/colin27_T1w.nii.gz")
    save_bids_t1(colin, scans, "colin")
    time_run("Colin27, 1 mm NIfTI")
    with tarfile.open(data_directory / "imaging/dicom_studyforrest_T1w.tar.bz2") as archive:
        archive.extractall(scans, filter="data")
    time_run("studyforrest, 0.7 mm DICOM")
    print((project.results / "qc/morphometry/scans.tsv").read_text())
    print_thickness_summary(project.read_table("features/thickness"))

    save_bids_t1(simulate_rescan(colin, 2), scans, "colin", "2")
    time_run("Colin27 and a rescan, through their subject template")
    rows = project.read_table("features/thickness").query("participant == 'colin'")
    first, second = rows.pivot(index="session", columns="region", values="thickness_mm").to_numpy()
    change = abs(second / first - 1)
    print(f"rescan: median {np.median(change):.1%}, max {change.max():.1%}")


def print_thickness_summary(rows):
    table = rows.pivot(index="region", columns="participant", values="thickness_mm")
    for participant, thickness in table.items():
        left, right = (thickness.filter(regex=f"^{side}_").to_numpy() for side in ("left", "right"))
        sides = f"L {left.mean():.2f}, R {right.mean():.2f}, r {np.corrcoef(left, right)[0, 1]:.2f}"
        print(f"{participant}: {thickness.min():.2f} to {thickness.max():.2f} mm; {sides}")

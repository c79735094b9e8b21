"""The limits of T1 image quality against the change in thickness. Needs NIGRA_TEST_DATA."""

from dataclasses import dataclass, replace
from functools import Placeholder, partial
from itertools import chain

import nibabel as nib
import numpy as np
import pandas as pd
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage

from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.measurements import compute_regional_thickness
from nigra.imaging.t1.qc import segment_and_measure
from nigra.imaging.t1.quality.limits import get_quality_failure
from nigra.imaging.t1.quality.measures import measure_image_quality
from nigra.imaging.t1.registration.initial_alignment import AlignedHead, align_head
from nigra.imaging.t1.registration.linear import SEED
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.registration.subject_template import register_passing_scans
from nigra.imaging.t1.segmentation.pipeline import compute_thickness_map
from tests.benchmarks.imaging import time_call
from tests.benchmarks.real_heads import prepare_template, read_head
from tests.unit.imaging.t1 import artifacts

GRID = Grid(1.0)
# The left hemisphere between y = -64 and 11 mm, above z = -24 mm.
_SLAB = np.s_[:88, 60:135, 60:]
_MIN_REGION_AREA_MM2 = 600
_SCALP_MARGIN_MM = 18
# The limits were set on the first two heads, with other severities and seeds.
_HEAD_SEEDS = {"freesurfer": 101, "colin": 102, "studyforrest": 103}


@dataclass(frozen=True)
class Study:
    """An `original` head, its affine registration `alignment`, and the `slab` of its scan.

    `gain` is the bias correction on `GRID`.
    """

    original: artifacts.Head
    alignment: AlignedHead
    slab: RegisteredScan
    gain: np.ndarray


def resample_slab(head, pose):
    """Return `head` on `GRID` as the pipeline resamples it, but 0 outside `_SLAB`."""
    image = np.zeros(GRID.shape, np.float32)
    shape, start = image[_SLAB].shape, [item.start or 0 for item in _SLAB]
    matrix = np.linalg.solve(head.affine, pose @ GRID.affine) @ from_matvec(np.eye(3), start)
    corners = apply_affine(matrix, np.indices((2, 2, 2)).reshape(3, -1).T * shape)
    low, high = (corners.min(axis=0) - 4).clip(0).astype(int), corners.max(axis=0).astype(int) + 5
    matrix[:3, 3] -= low
    sigmas = np.sqrt((1 - head.spacings**2).clip(0)) / 2.355 / head.spacings
    volume = ndimage.gaussian_filter(
        head.volume[tuple(map(slice, low, high, strict=True))], sigmas * (sigmas > 0.2)
    )
    image[_SLAB] = ndimage.affine_transform(volume, matrix, 0, shape, np.float32, 3).clip(0)
    return image


def prepare_study(image, template):
    """Register `image`, and crop it to the head with white matter at about 1."""
    image = nib.as_closest_canonical(image)
    with SEED.set(0):
        alignment = align_head(image.get_fdata(dtype=np.float32), image.affine, template)
        (scan,) = register_passing_scans({"1": alignment}, template, []).values()
    to_voxels = np.linalg.solve(image.affine, scan.pose @ GRID.affine)
    voxels = apply_affine(to_voxels, np.argwhere(scan.mask)[::50])
    white = np.quantile(ndimage.map_coordinates(image.get_fdata(), voxels.T, order=0), 0.85)
    margins = _SCALP_MARGIN_MM / np.array(image.header.get_zooms())
    bounds = np.int32([voxels.min(axis=0) - margins, voxels.max(axis=0) + margins]).clip(0)
    image = image.slicer[tuple(map(slice, *bounds, strict=True))]
    head = artifacts.Head(np.float32(image.get_fdata() / white), image.affine)
    in_slab = np.zeros(GRID.shape, bool)
    in_slab[_SLAB] = True
    mask = scan.mask & in_slab
    corrected, raw = (
        GRID.smooth_volume(values * mask, 4)
        for values in (scan.image, resample_slab(head, scan.pose))
    )
    gain = np.where(raw > 1e-3, corrected / raw.clip(1e-3), 1).astype(np.float32)
    slab = replace(scan, mask=mask, priors=scan.priors[in_slab[scan.mask]])
    return Study(head, alignment, slab, gain)


def measure_slab(study, head, atlases):
    """Return the thickness by region of the copy `head`, and which regions the slab covers."""
    scan = replace(study.slab, image=resample_slab(head, study.slab.pose) * study.gain)
    labels, posteriors, _ = segment_and_measure(scan, GRID)
    thickness, _ = compute_thickness_map(scan, labels, posteriors, GRID, "projection")
    rows = compute_regional_thickness(thickness, scan, atlases, GRID, "projection")
    points = apply_affine(GRID.affine, np.argwhere(thickness > 0))
    points += GRID.coarse.interpolate_at(scan.to_mni, points)
    voxels = apply_affine(np.linalg.inv(GRID.affine), points).round().astype(int)
    (atlas,) = (atlas for atlas in atlases.values() if "points" not in atlas)
    areas = np.bincount(
        atlas["region_indices"][tuple(voxels.T)], 1 / thickness[thickness > 0], len(rows) + 1
    )
    return rows.set_index("region")["thickness_mm"], areas[1:] > _MIN_REGION_AREA_MM2


def simulate_protocol(head, sizes_mm, noise_sd, rng):
    """Return `head` in voxels of `sizes_mm`, with noise of `noise_sd` added to each."""
    for axis, size_mm in enumerate(sizes_mm):
        if size_mm > 1:
            head = artifacts.thicken_slices(head, size_mm, axis)
    return artifacts.add_noise(head, noise_sd * np.sqrt(np.prod(sizes_mm)), rng)


def list_artifacts(rng):
    """Yield each artifact's kind and severity, and the function that adds it to a head."""
    for sigma_mm in (0.4, 0.7, 1, 1.5):
        yield "blur", sigma_mm, partial(artifacts.add_blur, sigma_mm=sigma_mm)
    for noise_sd in (0.02, 0.05, 0.08, 0.12):
        yield "noise", noise_sd, partial(artifacts.add_noise, noise_sd=noise_sd, rng=rng)
    for size_mm in (2, 3, 4, 5):
        for axis, order in enumerate(rng.permutation([None, 1, rng.choice([0, 3])])):
            options = {"thickness_mm": size_mm, "axis": axis, "order": order}
            kind = "slices" if order is None else "upsampled slices"
            yield kind, size_mm, partial(artifacts.thicken_slices, **options)
    for size_mm, axes in [(1.5, (0, 1, 2)), (2, (0, 1, 2)), (3, (1, 2))]:
        options = {"resolution_mm": size_mm, "axes": axes}
        yield "Gibbs ringing", size_mm, partial(artifacts.truncate_spectrum, **options)
    for kind, function, severities in [
        ("ghosts", artifacts.add_ghosts, (0.15, 0.4, 0.8)),
        ("tremor", artifacts.add_tremor, (0.2, 0.5, 0.8, 1.5)),
        ("movements", artifacts.add_movements, (0.5, 2, 4)),
    ]:
        for severity in severities:
            arguments = severity, int(rng.integers(3)), rng
            yield kind, severity, partial(function, Placeholder, *arguments)
    for sizes_mm, noise_sd in [((1.2, 1, 1), 0.03), ((1, 1, 1.5), 0.02), ((1.2, 1.25, 1.25), 0.03)]:
        options = {"sizes_mm": sizes_mm, "noise_sd": noise_sd, "rng": rng}
        yield "clinical protocol", max(sizes_mm), partial(simulate_protocol, **options)


def measure_copies(study, template, atlases, seed):
    """Yield the quality and the mean absolute change in regional thickness of each copy."""
    to_mni = np.linalg.inv(study.alignment.pose @ study.alignment.stretch)
    baseline, is_covered = measure_slab(study, study.original, atlases)
    copies = chain([("original", 0, None)], list_artifacts(np.random.default_rng(seed)))
    for kind, severity, add_artifact in copies:
        head = add_artifact(study.original) if add_artifact else study.original
        quality, seconds = time_call(
            measure_image_quality, head.volume, head.affine, to_mni, template
        )
        thickness = measure_slab(study, head, atlases)[0] if add_artifact else baseline
        change = abs(thickness / baseline - 1)[is_covered].mean()
        yield {"kind": kind, "severity": severity, "change": change, "seconds": seconds} | quality


def print_exclusion_rates(rows):
    rows = rows.assign(excluded=rows.apply(get_quality_failure, axis="columns", voxel_mm=1) != "")
    print(rows.round(3).to_string())
    bands = pd.cut(rows["change"], [0, 0.02, 0.05, np.inf], labels=["< 2%", "2 to 5%", "> 5%"])
    for key in ("head", "kind"):
        print(rows.groupby([key, bands])["excluded"].agg(["sum", "size"]).unstack(fill_value=0))
    print(rows.groupby(rows["kind"])["excluded"].agg(["sum", "size"]))
    print(rows.groupby("head")["seconds"].median().round(1))


def benchmark_quality_limits(output_directory):
    """Degrade three real heads; count the excluded copies by their change in thickness."""
    template, atlases = prepare_template(GRID, output_directory)
    rows = []
    for name, seed in _HEAD_SEEDS.items():
        study = prepare_study(read_head(name, output_directory), template)
        rows += [{"head": name} | row for row in measure_copies(study, template, atlases, seed)]
    print_exclusion_rates(pd.DataFrame(rows))

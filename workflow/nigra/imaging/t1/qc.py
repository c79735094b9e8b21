"""Automatic quality control (QC) of a registered T1 scan, and its QC image."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from nigra.imaging.interpolation import Volume
from nigra.imaging.qc_plots import render_slices, save_qc_image
from nigra.imaging.t1.atlases.template import TISSUES, ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.segmentation.tissues import assign_labels, segment_tissues

# Each measure's minimum, maximum and failure reason. The keys are columns of the QC table.
QC_LIMITS = {
    "cut_cm2": (0, 10, "the field of view truncates the brain"),
    "likeness": (0.6, 1, "poor registration to the template"),
    "intracranial_ml": (900, 2400, "implausible brain mask volume"),
    "contrast": (1.1, 4, "implausible white-to-gray matter contrast"),
    "cortex_share": (0.2, 0.5, "implausible cortex fraction"),
    "white_matter_share": (0.17, 0.45, "implausible white matter fraction"),
}
_SLICE_POSITIONS_MM = [(2, 8), (2, 40), (1, -20), (1, -62), (0, -8), (0, 38)]
_PIXELS_PER_MM = 1.5


def segment_and_measure(
    scan: RegisteredScan, grid: Grid
) -> tuple[NDArray[np.uint8], Volume, dict[str, float]]:
    """Segment `scan`, which lies on `grid`, and compute its QC measures.

    Returns the tissue labels on `grid`, the (n_mask_voxels, 6) posteriors, and the measures of
    `QC_LIMITS` with each tissue's volume in ml.
    """
    posteriors, means = segment_tissues(scan.image, scan.mask, scan.priors, grid)
    labels = assign_labels(posteriors, scan.mask)
    volumes_ml = np.bincount(labels.ravel(), minlength=7)[1:] * grid.voxel_mm**3 / 1000
    return (
        labels,
        posteriors,
        {
            "cut_cm2": scan.cut_cm2,
            "likeness": scan.template_correlation,
            "intracranial_ml": volumes_ml.sum(),
            "contrast": means[2] / means[1],
            "cortex_share": volumes_ml[1] / volumes_ml.sum(),
            "white_matter_share": volumes_ml[2] / volumes_ml.sum(),
        }
        | {f"{name}_ml": volume_ml for name, volume_ml in zip(TISSUES, volumes_ml, strict=True)},
    )


def get_failure_reason(measures: dict[str, float]) -> str:
    """Describe the first of `QC_LIMITS` that `measures` violates, or return "".

    The report counts scans by reason, so it gives the limits and not the scan's value.
    """
    for name, (minimum, maximum, reason) in QC_LIMITS.items():
        if not minimum <= measures[name] <= maximum:
            return f"{reason}: {name} outside {minimum} to {maximum}"
    return ""


def plot_qc_image(
    scan: RegisteredScan,
    labels: NDArray[np.uint8],
    template: ReferenceTemplate,
    failure_reason: str,
    path: Path,
) -> None:
    """Write the QC image of `scan` to `path`, with `failure_reason` in its caption.

    Its rows show the brain mask, the tissue `labels`, and the outlines of `template` over the
    registered scan.
    """
    grid, max_intensity = template.grid, np.quantile(scan.image[scan.mask], 0.99)
    slice_indices = [
        (axis, round((position_mm - grid.affine[axis, 3]) / grid.voxel_mm))
        for axis, position_mm in _SLICE_POSITIONS_MM
    ]
    zoom = round(_PIXELS_PER_MM * grid.voxel_mm)
    registered = grid.resample_volume(scan.registered, grid.coarse.affine)
    outlines = [(template.brain > 0.5, "red"), (template.priors[..., 2] > 0.5, "cyan")]
    rows = [
        render_slices(
            scan.image / max_intensity, slice_indices, [(scan.mask, "red")], "gray", zoom
        ),
        render_slices(labels / 6, slice_indices, [], "tissues", zoom),
        render_slices(registered / max_intensity, slice_indices, outlines, "gray", zoom),
    ]
    save_qc_image(
        rows,
        f"{failure_reason or 'passed'}. Mask; tissues; registration. Left is on the left.",
        path,
    )

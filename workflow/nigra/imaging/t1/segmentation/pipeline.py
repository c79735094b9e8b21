"""The stage that segments one subject's scans, checks them and computes thickness maps."""

from pathlib import Path

import nibabel as nib
import numpy as np
from numpy.typing import NDArray

from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.atlases.template import TISSUES, ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.qc import get_failure_reason, plot_qc_image, segment_and_measure
from nigra.imaging.t1.quality.limits import get_quality_failure
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.segmentation.projection import compute_projection_thickness
from nigra.imaging.t1.segmentation.thickness import compute_cortical_thickness
from nigra.imaging.t1.segmentation.tissues import unmask_values
from nigra.imaging.t1.subject_files import (
    get_map_path,
    get_registration_path,
    read_scan_records,
    write_scan_records,
)


def segment_subject(
    registration_directory: Path,
    template: ReferenceTemplate,
    map_directory: Path,
    qc_directory: Path,
    *,
    thickness_method: str,
) -> None:
    """Segment and check the scans that `register_subject` wrote to `registration_directory`.

    `qc_directory` receives a QC image of each scan over `template`. `map_directory`, named
    sub-LABEL, receives the updated records, and the tissue, thickness and log Jacobian maps of the
    scans that pass QC. `thickness_method` is "projection" or "direct".
    """
    grid = template.grid
    for directory in (map_directory, qc_directory):
        directory.mkdir(parents=True, exist_ok=True)
    records = read_scan_records(registration_directory)
    for record in records:
        if record["problem"]:
            continue
        session = record["session"]
        scan = RegisteredScan.load(get_registration_path(registration_directory, session))
        labels, posteriors, measures = segment_and_measure(scan, grid)
        failure_reason = get_failure_reason(measures)
        qc_image_path = qc_directory / f"{map_directory.name}_ses-{session}.png"
        record |= measures | {"problem": failure_reason, "picture": str(qc_image_path)}
        if failure_reason:
            plot_qc_image(scan, labels, template, failure_reason, qc_image_path)
            continue
        thickness, labels = compute_thickness_map(scan, labels, posteriors, grid, thickness_method)
        record["thickness_method"] = thickness_method
        quality_failure = get_quality_failure(record, grid.voxel_mm)
        plot_qc_image(scan, labels, template, quality_failure, qc_image_path)
        for suffix, values, affine in [
            ("dseg", labels, scan.pose @ grid.affine),
            ("thickness", thickness, scan.pose @ grid.affine),
            ("space-MNI_logjacobian", scan.log_jacobian, grid.coarse.affine),
        ]:
            nib.save(nib.Nifti1Image(values, affine), get_map_path(map_directory, session, suffix))
    write_scan_records(records, map_directory)


def compute_thickness_map(
    scan: RegisteredScan, labels: NDArray[np.uint8], posteriors: Volume, grid: Grid, method: str
) -> tuple[Volume, NDArray[np.uint8]]:
    """Return the thickness of `scan` in mm on `grid`, and the labels in which it was measured.

    `labels` and `posteriors` are those of `segment_and_measure`. The `method` "projection" refines
    the labels, and "direct" keeps them.
    """
    match method:
        case "projection":
            prior = scan.priors[:, TISSUES.index("cortex")] / scan.priors.sum(axis=1).clip(1e-6)
            return compute_projection_thickness(
                scan.image, labels, unmask_values(prior, scan.mask), grid.voxel_mm
            )
        case "direct":
            posteriors = unmask_values(posteriors, scan.mask)
            return compute_cortical_thickness(labels, posteriors, grid.voxel_mm), labels
    raise ValueError(f"method must be 'projection' or 'direct', not {method!r}")

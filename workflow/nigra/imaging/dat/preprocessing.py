"""Preprocessing of one DaT scan: registration, QC, intensity normalization and binding ratios."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import from_matvec
from scipy.spatial.transform import Rotation

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.dat.alignment import Aligner, Alignment, build_flip_matrix
from nigra.imaging.dat.regions import AFFINE, SHAPE, STRIATAL_REGIONS, get_region_masks
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.imaging.qc_plots import render_slices, save_qc_image


class QCFailure(StrEnum):
    """Why a scan failed QC. Later rules read the values from the column problem_code."""

    INVALID_IMAGE = auto()
    UPSIDE_DOWN = auto()
    BACK_TO_FRONT = auto()
    UPSIDE_DOWN_AND_BACK_TO_FRONT = auto()
    ROTATED = auto()
    POOR_FIT = auto()
    IMPLAUSIBLE_SIZE = auto()
    TRUNCATED = auto()
    PERFUSION = auto()
    NO_STRIATAL_UPTAKE = auto()


BINDING_RATIOS = [*STRIATAL_REGIONS, "putamen_left", "putamen_right"]
_QC_MEASURES = ["fit", "flipped_fit", "coverage", "size", "gray_contrast", "striatal_contrast"]
MEASURES = [*_QC_MEASURES, *BINDING_RATIOS]
_QUARTER_TURNS = Rotation.from_rotvec(90 * np.vstack([np.eye(3), -np.eye(3)]), degrees=True)
_WRONG_ORIENTATIONS = [
    (QCFailure.UPSIDE_DOWN, np.diag([1.0, 1, -1])),
    (QCFailure.BACK_TO_FRONT, np.diag([1.0, -1, 1])),
    (QCFailure.UPSIDE_DOWN_AND_BACK_TO_FRONT, np.diag([1.0, -1, -1])),
    *((QCFailure.ROTATED, matrix.round()) for matrix in _QUARTER_TURNS.as_matrix()),
]
_MIN_FIT = 0.6
# A flip must multiply the penalized unexplained variance by less than this, so that an unusual head
# is not classified as flipped.
_FLIP_MARGIN = 0.85
_MIN_SCALE, _MAX_SCALE = 0.75, 1.25
_MIN_BRAIN_COVERAGE, _MIN_REFERENCE_COVERAGE = 0.6, 0.8
_MIN_BINDING_RATIO, _MIN_STRIATAL_CONTRAST = 0.05, 0.15
# Perfusion and FDG tracers favor all gray matter alike. Ioflupane's nonspecific uptake is uniform.
_MIN_PERFUSION_GRAY_CONTRAST, _MAX_PERFUSION_STRIATAL_CONTRAST = 0.3, 1.0
_MIN_EXTENT_MM, _MAX_EXTENT_MM = 40, 1000
_SLICE_INDICES, _MAX_DISPLAY_INTENSITY = [(2, 37), (1, 66), (0, 57)], 4.5
# The report counts scans by message, so a message gives the limits and not a scan's values.
_FAILURE_MESSAGES = {
    QCFailure.INVALID_IMAGE: (
        f"blank image, or field of view outside {_MIN_EXTENT_MM} to {_MAX_EXTENT_MM} mm"
    ),
    QCFailure.UPSIDE_DOWN: "flipped orientation: upside down",
    QCFailure.BACK_TO_FRONT: "flipped orientation: back to front",
    QCFailure.UPSIDE_DOWN_AND_BACK_TO_FRONT: "flipped orientation: upside down and back to front",
    QCFailure.ROTATED: "orientation rotated by 90 degrees",
    QCFailure.POOR_FIT: f"not a DaT scan: fit < {_MIN_FIT}, or no reference region signal",
    QCFailure.IMPLAUSIBLE_SIZE: f"implausible head: size outside {_MIN_SCALE} to {_MAX_SCALE}",
    QCFailure.TRUNCATED: (
        f"truncated: covers < {_MIN_BRAIN_COVERAGE:.0%} of the brain, "
        f"< {_MIN_REFERENCE_COVERAGE:.0%} of the occipital lobe or < 100% of the striatum"
    ),
    QCFailure.PERFUSION: (
        f"perfusion pattern: gray_contrast > {_MIN_PERFUSION_GRAY_CONTRAST} and "
        f"striatal_contrast < {_MAX_PERFUSION_STRIATAL_CONTRAST:g}"
    ),
    QCFailure.NO_STRIATAL_UPTAKE: (
        f"no striatal uptake: binding ratios < {_MIN_BINDING_RATIO} and "
        f"striatal_contrast < {_MIN_STRIATAL_CONTRAST}"
    ),
}


@dataclass(frozen=True)
class PreprocessedScan:
    """A DaT scan in MNI space.

    Attributes
    ----------
    volume : array of `SHAPE`, scaled to 0 outside the brain and 1 in the reference region.
    failure : the first QC check that failed, or None.
    measures : those of `MEASURES` that could be computed.
    matrix : the 4 x 4 matrix from MNI to the scan's world coordinates, after the user's flips.
    """

    volume: Volume
    failure: QCFailure | None
    measures: dict[str, float] = field(default_factory=dict)
    matrix: FloatArray | None = None

    @property
    def problem(self) -> str:
        """The message for `failure`, or "" if the scan passed QC."""
        return _FAILURE_MESSAGES[self.failure] if self.failure else ""


def preprocess_scan(image: nib.Nifti1Image, flips: list[str]) -> PreprocessedScan:
    """Register the 3D `image` to MNI space, check it, normalize it and compute binding ratios.

    `flips` names the axes to reverse first, as in the setting datscan.flip.
    """
    volume = np.asarray(image.dataobj, np.float32)
    extent_mm = np.linalg.norm(image.affine[:3, :3], axis=0) * volume.shape
    if not np.ptp(volume) or extent_mm.max() > _MAX_EXTENT_MM or extent_mm.min() < _MIN_EXTENT_MM:
        return PreprocessedScan(np.zeros(SHAPE, np.float32), QCFailure.INVALID_IMAGE)
    volume, affine = _crop_padding(volume, build_flip_matrix(flips) @ image.affine, extent_mm)
    aligner = Aligner(volume, affine)
    upright = aligner.search_pose([np.eye(3)])
    flipped = aligner.search_pose([orientation for _, orientation in _WRONG_ORIENTATIONS])
    orientation_failure = next(
        failure for failure, matrix in _WRONG_ORIENTATIONS if (matrix == flipped.orientation).all()
    )
    aligned = aligner.refine_pose(upright)
    to_voxels = np.linalg.solve(affine, aligned.matrix @ AFFINE)
    counts = resample_volume(volume, to_voxels, SHAPE, np.nan)
    masks, is_visible = get_region_masks(), ~np.isnan(counts)

    def compute_mean(mask: BoolArray) -> float:
        visible_mask = mask & is_visible
        return float(counts[visible_mask].mean(dtype=float)) if visible_mask.any() else np.nan

    occipital = compute_mean(masks["occipital"])
    background = compute_mean(~masks["brain"])
    reference = compute_mean(masks["occipital"] | masks["cerebellum"])
    striatum = {name: masks[name] for name in STRIATAL_REGIONS} | {
        f"putamen_{side}": masks[f"anterior_putamen_{side}"] | masks[f"posterior_putamen_{side}"]
        for side in ("left", "right")
    }
    measures = {
        "fit": aligned.fit,
        "flipped_fit": flipped.fit,
        "coverage": is_visible[masks["brain"]].mean(),
        "size": np.linalg.det(aligned.matrix) ** (1 / 3),
        **_compute_contrasts(aligned),
    }
    is_usable = occipital > 0 and reference > background and np.isfinite(measures["gray_contrast"])
    if is_usable:
        measures |= {name: compute_mean(mask) / occipital - 1 for name, mask in striatum.items()}
        counts = (counts - background) / (reference - background)
    max_binding_ratio = max(measures.get(name, 0) for name in BINDING_RATIOS)
    checks = {
        orientation_failure: flipped.fit >= _MIN_FIT
        and flipped.cost < upright.cost + np.log(_FLIP_MARGIN),
        QCFailure.POOR_FIT: aligned.fit < _MIN_FIT or not is_usable,
        QCFailure.IMPLAUSIBLE_SIZE: not _MIN_SCALE < measures["size"] < _MAX_SCALE,
        QCFailure.TRUNCATED: measures["coverage"] < _MIN_BRAIN_COVERAGE
        or is_visible[masks["occipital"]].mean() < _MIN_REFERENCE_COVERAGE
        or not all(is_visible[mask].all() for mask in striatum.values()),
        QCFailure.PERFUSION: measures["gray_contrast"] > _MIN_PERFUSION_GRAY_CONTRAST
        and measures["striatal_contrast"] < _MAX_PERFUSION_STRIATAL_CONTRAST,
        # Without attenuation correction, a weak striatum is darker than the occipital lobe.
        QCFailure.NO_STRIATAL_UPTAKE: max_binding_ratio < _MIN_BINDING_RATIO
        and measures["striatal_contrast"] < _MIN_STRIATAL_CONTRAST,
    }
    failure = next((failure for failure, has_failed in checks.items() if has_failed), None)
    return PreprocessedScan(np.nan_to_num(counts).clip(0, 1000), failure, measures, aligned.matrix)


def _crop_padding(
    volume: Volume, affine: FloatArray, extent_mm: FloatArray
) -> tuple[Volume, FloatArray]:
    """Remove the all-zero slices that pad a reconstruction beyond the camera's field of view."""
    nonzero_indices = [np.flatnonzero(volume.any(axis=axes)) for axes in [(1, 2), (0, 2), (0, 1)]]
    cropped_extent_mm = [
        np.ptp(indices) / (count - 1) * length_mm
        for indices, count, length_mm in zip(nonzero_indices, volume.shape, extent_mm, strict=True)
    ]
    if min(cropped_extent_mm) >= _MIN_EXTENT_MM:
        volume = volume[tuple(slice(indices[0], indices[-1] + 1) for indices in nonzero_indices)]
        affine = affine @ from_matvec(np.eye(3), [indices[0] for indices in nonzero_indices])
    return volume, affine


def _compute_contrasts(alignment: Alignment) -> dict[str, float]:
    """Return two fitted uptakes relative to the brain's; NaN if no brain was fitted.

    `gray_contrast` is gray minus white matter. `striatal_contrast` is the excess over gray matter
    in the caudate and anterior putamen of the better side, which the disease affects last.
    """
    uptake = alignment.uptake
    if not uptake.get("brain"):
        return {"gray_contrast": np.nan, "striatal_contrast": np.nan}
    striatal_uptake = max(
        (uptake[f"caudate_{side}"] + uptake[f"anterior_putamen_{side}"]) / 2
        for side in ("left", "right")
    )
    return {
        "gray_contrast": uptake["gray_matter"] / uptake["brain"],
        "striatal_contrast": striatal_uptake / uptake["brain"],
    }


def plot_qc_image(scan: PreprocessedScan, path: Path) -> None:
    """Write three slices through the striatum of `scan`, with region outlines, to `path`."""
    masks = get_region_masks()
    outlines = [
        (masks["brain"], "white"),
        (masks["occipital"] | masks["cerebellum"], "lime"),
        (np.any([masks[name] for name in STRIATAL_REGIONS], axis=0), "cyan"),
    ]
    row = render_slices(scan.volume / _MAX_DISPLAY_INTENSITY, _SLICE_INDICES, outlines, "magma", 2)
    fit = scan.measures.get("fit", 0)
    save_qc_image([row], f"fit {fit:.2f}; {scan.problem or 'passed'}; left is on the left", path)

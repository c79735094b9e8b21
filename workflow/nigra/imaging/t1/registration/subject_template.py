"""The unbiased within-subject template, its registration to MNI space, and tissue priors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from nigra.array_types import FloatArray
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.qc import get_failure_reason, segment_and_measure
from nigra.imaging.t1.registration.initial_alignment import (
    AlignedHead,
    compute_masked_correlation,
    dilate_mask,
)
from nigra.imaging.t1.registration.linear import register_linear
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.registration.syn import (
    INTER_SUBJECT_ITERATIONS,
    INTRA_SUBJECT_ITERATIONS,
    register_syn,
)
from nigra.imaging.t1.segmentation.label_fusion import LabeledHead, compute_fused_priors
from nigra.imaging.t1.segmentation.tissues import segment_tissues, unmask_values

_RIGID_ROUNDS = 2
_PRIOR_SIGMA_MM = 1.5


@dataclass(frozen=True)
class Warp:
    """Displacement fields in mm on `grid`: `forward` from fixed to moving, and its `inverse`."""

    grid: Grid
    forward: Volume
    inverse: Volume

    def apply_forward(self, points: Volume) -> Volume:
        """Map `points`, of shape (..., 3), from the fixed image to the moving image."""
        return self._displace_points(points, self.forward)

    def apply_inverse(self, points: Volume) -> Volume:
        """Map `points`, of shape (..., 3), from the moving image to the fixed image."""
        return self._displace_points(points, self.inverse)

    def _displace_points(self, points: Volume, field: Volume) -> Volume:
        # A single scan's field to its subject template is 0.
        return points + self.grid.interpolate_at(field, points) if field.any() else points


def register_passing_scans(
    heads: Mapping[str, AlignedHead],
    template: ReferenceTemplate,
    labeled_heads: Sequence[LabeledHead],
) -> dict[str, RegisteredScan]:
    """Run `register_scans` on `heads`, by session, with `template` and `labeled_heads`.

    If some scans fail QC, the passing ones are registered again, so that the failing ones do not
    affect their subject template.
    """

    def register_sessions(sessions: Iterable[str]) -> dict[str, RegisteredScan]:
        selected = {session: replace(heads[session]) for session in sessions}
        return dict(
            zip(
                selected,
                register_scans(list(selected.values()), template, labeled_heads),
                strict=True,
            )
        )

    scans = register_sessions(heads)
    if len(scans) == 1:
        return scans
    passing_sessions = [
        name
        for name, scan in scans.items()
        if not get_failure_reason(segment_and_measure(scan, template.grid)[2])
    ]
    return (
        scans | register_sessions(passing_sessions)
        if 0 < len(passing_sessions) < len(scans)
        else scans
    )


def register_scans(
    heads: Sequence[AlignedHead], template: ReferenceTemplate, labeled_heads: Sequence[LabeledHead]
) -> Iterator[RegisteredScan]:
    """Register one participant's `heads` to the MNI `template` through their subject template.

    Yields a result for each head, and refines its pose in place. A single scan is its own subject
    template. If there are `labeled_heads`, the tissue priors come from joint label fusion.
    """
    grid, coarse = template.grid, template.grid.coarse
    points, coarse_points = grid.compute_coordinates(), coarse.compute_coordinates()
    stretch: FloatArray = np.mean([head.stretch for head in heads], axis=0)
    inverse_stretch = np.linalg.inv(stretch)
    scan_warps = _register_to_mean(
        heads, coarse.resample_volume(template.brain, stretch @ grid.affine), coarse
    )
    images = [head.resample_to_grid(grid, 3).clip(0) for head in heads]
    subject_template = np.mean(
        [
            grid.interpolate_at(image, scan_warp.apply_forward(points))
            for image, scan_warp in zip(images, scan_warps, strict=True)
        ],
        axis=0,
    )

    mni_image, brain = (
        coarse.resample_volume(volume, grid.affine) for volume in (template.image, template.brain)
    )
    stretched = coarse.resample_volume(subject_template, inverse_stretch @ grid.affine)
    subject_warp = Warp(
        coarse,
        *register_syn(
            mni_image, stretched, dilate_mask(brain, coarse), coarse, INTER_SUBJECT_ITERATIONS
        ),
    )
    mni_points = subject_warp.apply_inverse(
        apply_affine(inverse_stretch.astype(np.float32), points)
    )
    mask = ndimage.binary_fill_holes(grid.interpolate_at(template.brain, mni_points) > 0.5)
    priors = grid.interpolate_at(grid.smooth_volume(template.priors, 1), mni_points[mask])
    if labeled_heads:
        priors = (
            coarse.interpolate_at(
                compute_fused_priors(labeled_heads, subject_template, mask, stretch, grid),
                points[mask],
            )
            + 0.01 * priors
        )
    posteriors = unmask_values(segment_tissues(subject_template, mask, priors, grid)[0], mask)
    # Half of each prior is the population's, so that a scan can differ from its subject template.
    priors = grid.smooth_volume(posteriors, _PRIOR_SIGMA_MM) + unmask_values(priors, mask)

    for head, image, scan_warp in zip(heads, images, scan_warps, strict=True):
        template_points = scan_warp.apply_inverse(points)
        scan_mask = grid.interpolate_at(mask, template_points) > 0.5
        scan_points = scan_warp.apply_forward(
            apply_affine(stretch, subject_warp.apply_forward(coarse_points))
        )
        registered = coarse.interpolate_at(coarse.resample_volume(image, grid.affine), scan_points)
        yield RegisteredScan(
            image=image,
            mask=scan_mask,
            priors=grid.interpolate_at(priors, template_points[scan_mask]),
            to_mni=subject_warp.apply_inverse(
                apply_affine(inverse_stretch, scan_warp.apply_inverse(coarse_points))
            )
            - coarse_points,
            from_mni=scan_points - coarse_points,
            log_jacobian=coarse.compute_log_jacobian(
                apply_affine(inverse_stretch, scan_points) - coarse_points
            ),
            registered=registered,
            pose=head.pose,
            volume_scale=float(np.linalg.det(stretch)),
            template_correlation=compute_masked_correlation(registered, mni_image, brain > 0.5),
            cut_cm2=head.measure_truncated_area(image, scan_mask, grid),
        )


def _register_to_mean(heads: Sequence[AlignedHead], brain: Volume, grid: Grid) -> list[Warp]:
    """Return the warps from the unbiased mean shape to each of `heads`, and refine their poses."""
    zero_field, region = np.zeros((*grid.shape, 3), np.float32), dilate_mask(brain, grid)
    if len(heads) == 1:
        return [Warp(grid, zero_field, zero_field)]
    for _ in range(_RIGID_ROUNDS):
        images = [head.resample_to_grid(grid) for head in heads]
        for head, image in zip(heads, images, strict=True):
            head.pose = head.pose @ register_linear(
                np.mean(images, axis=0), image, region, grid, "rigid"
            )
    images, points = [head.resample_to_grid(grid) for head in heads], grid.compute_coordinates()
    warps = [
        Warp(
            grid,
            *register_syn(np.mean(images, axis=0), image, region, grid, INTRA_SUBJECT_ITERATIONS),
        )
        for image in images
    ]
    # The mean image does not have the mean shape: warp it so that the displacements sum to zero.
    mean_displacement = np.mean([scan_warp.forward for scan_warp in warps], axis=0)
    centering = Warp(
        grid, -grid.interpolate_at(mean_displacement, points - mean_displacement), mean_displacement
    )
    return [
        Warp(
            grid,
            scan_warp.apply_forward(centering.apply_forward(points)) - points,
            centering.apply_inverse(scan_warp.apply_inverse(points)) - points,
        )
        for scan_warp in warps
    ]

"""Tissue priors from the user's labeled heads, by joint label fusion."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from nigra.array_types import BoolArray, FloatArray
from nigra.exceptions import InputError
from nigra.imaging.interpolation import Volume
from nigra.imaging.nifti_io import read_atlas_image
from nigra.imaging.t1.ants_process import call_ants
from nigra.imaging.t1.atlases.template import TISSUES, ReferenceTemplate
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.initial_alignment import (
    AlignedHead,
    UnusableScanError,
    align_head,
    dilate_mask,
)
from nigra.imaging.t1.registration.linear import SEED
from nigra.imaging.t1.registration.syn import INTER_SUBJECT_ITERATIONS, register_syn


@dataclass(frozen=True)
class LabeledHead:
    """An aligned head, and `labels` on its voxels: 0, or 1 to 6 for `TISSUES`."""

    head: AlignedHead
    labels: np.ndarray


def compute_fused_priors(
    labeled_heads: Sequence[LabeledHead],
    subject_template: Volume,
    mask: BoolArray,
    stretch: FloatArray,
    fine_grid: Grid,
) -> Volume:
    """Register `labeled_heads` to `subject_template`, and fuse their labels into tissue priors.

    `subject_template` and its brain `mask` lie on `fine_grid`, and `stretch` maps MNI mm to it.
    The result has shape (*fine_grid.coarse.shape, 6).
    """
    grid = fine_grid.coarse
    target, region = (
        grid.resample_volume(subject_template, fine_grid.affine),
        dilate_mask(grid.resample_volume(mask, fine_grid.affine), grid),
    )
    images, labels = [], []
    for atlas in labeled_heads:
        head = atlas.head
        affine = stretch @ np.linalg.solve(head.pose @ head.stretch, head.affine)
        image = grid.resample_volume(head.volume, affine)
        points = (
            grid.compute_coordinates()
            + register_syn(target, image, region, grid, INTER_SUBJECT_ITERATIONS)[0]
        )
        images.append(grid.interpolate_at(image, points))
        voxels = np.moveaxis(apply_affine(np.linalg.inv(affine), points), -1, 0)
        labels.append(ndimage.map_coordinates(atlas.labels, voxels, order=0))
    return _fuse_labels(target, region, images, labels, grid)


def read_labeled_heads(directory: Path, template: ReferenceTemplate) -> list[LabeledHead]:
    """Read the NAME_T1w and NAME_dseg pairs in `directory`, and align them to `template`."""
    heads = []
    for path in sorted(directory.glob("*_T1w.nii*")):
        (volume, affine), (labels, _) = map(
            read_atlas_image, [path, path.with_name(path.name.replace("_T1w.", "_dseg."))]
        )
        if labels.shape != volume.shape or set(np.unique(labels)) != set(range(len(TISSUES) + 1)):
            raise InputError(
                f"The _dseg file of {path} must have its shape {volume.shape}, and exactly the "
                f"values 0 for background and 1 to 6 for {', '.join(TISSUES)}. It has the shape "
                f"{labels.shape} and {len(np.unique(labels))} distinct values."
            )
        try:
            heads.append(
                LabeledHead(align_head(volume.astype(np.float32), affine, template), labels)
            )
        except UnusableScanError as error:
            raise InputError(
                f"The labelled head {path} cannot be registered ({error}). Remove it."
            ) from None
    if len(heads) < 2:
        raise InputError(
            f"Setting morphometry.labelled_heads: {directory} has {len(heads)} NAME_T1w.nii.gz "
            "files, but joint label fusion needs at least 2."
        )
    return heads


def _fuse_labels(
    target: Volume, mask: BoolArray, images: list[Volume], labels: list[Volume], grid: Grid
) -> Volume:
    """Segment `target` within `mask` by ANTs' joint label fusion of aligned `images` and `labels`.

    Returns the probabilities of `TISSUES`, with shape (*grid.shape, 6).
    """
    result = call_ants(
        "joint_label_fusion",
        grid.affine[:3, 3],
        [grid.voxel_mm] * 3,
        SEED.get(),
        target_image=target,
        target_image_mask=mask,
        atlas_list=images,
        label_list=labels,
        rad=1,
        r_search=1,
    )
    probabilities = np.zeros((*grid.shape, len(TISSUES) + 1), np.float32)
    for label, probability in zip(
        result["segmentation_numbers"], result["probabilityimages"], strict=True
    ):
        probabilities[..., int(label)] = probability
    return probabilities[..., 1:]

"""The stage that registers one subject's T1 scans."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import nibabel as nib
import numpy as np

from nigra.imaging.t1.atlases.template import ReferenceTemplate
from nigra.imaging.t1.quality.limits import get_quality_failure
from nigra.imaging.t1.quality.measures import measure_image_quality
from nigra.imaging.t1.registration.initial_alignment import (
    AlignedHead,
    UnusableScanError,
    align_head,
)
from nigra.imaging.t1.registration.linear import SEED
from nigra.imaging.t1.registration.registered_scan import RegisteredScan
from nigra.imaging.t1.registration.subject_template import register_passing_scans
from nigra.imaging.t1.segmentation.label_fusion import read_labeled_heads
from nigra.imaging.t1.subject_files import get_registration_path, write_scan_records

logger = logging.getLogger(__name__)

_REGISTRATION_ERROR = "registration raised an error; see logs/morphometry_register"


def register_subject(
    scans: Sequence[Mapping[str, str]],
    bids_directory: Path,
    template: ReferenceTemplate,
    output_directory: Path,
    *,
    seed: int,
    labeled_heads_directory: Path | None = None,
) -> None:
    """Register one subject's scans to `template`. A scan's failure is recorded, not raised.

    Parameters
    ----------
    scans : each scan's session, and its file relative to `bids_directory`.
    output_directory : receives a record of every scan, and a `RegisteredScan` of each usable one.
    seed : the seed of the points at which linear registration samples its metric.
    labeled_heads_directory : the setting morphometry.labelled_heads, for joint label fusion.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    heads, failure_reasons, quality = {}, {}, {}
    with SEED.set(seed):
        labeled_heads = (
            read_labeled_heads(labeled_heads_directory, template) if labeled_heads_directory else []
        )
        for scan in scans:
            session = scan["session"]
            image = nib.Nifti1Image.from_filename(bids_directory / scan["file"])
            try:
                volume = np.asarray(image.dataobj, np.float32)
                head = align_head(volume, image.affine, template)
                to_mni = np.linalg.inv(head.pose @ head.stretch)
                quality[session] = measure_image_quality(volume, image.affine, to_mni, template)
                heads[session] = head
            except UnusableScanError as error:
                failure_reasons[session] = str(error)
            except RuntimeError, ValueError:
                logger.debug("Affine registration of session %s failed.", session, exc_info=True)
                failure_reasons[session] = _REGISTRATION_ERROR
        registered: dict[str, RegisteredScan] = {}
        for group in _group_heads(heads, quality, template.grid.voxel_mm):
            try:
                registered |= register_passing_scans(group, template, labeled_heads)
            except RuntimeError, ValueError:
                logger.debug("Registration of the subject template failed.", exc_info=True)
                failure_reasons |= dict.fromkeys(group, _REGISTRATION_ERROR)
    for session, registered_scan in registered.items():
        registered_scan.save(get_registration_path(output_directory, session))
    records = [
        {**scan, "problem": failure_reasons.get(scan["session"], "")}
        | quality.get(scan["session"], {})
        for scan in scans
    ]
    write_scan_records(records, output_directory)


def _group_heads(
    heads: Mapping[str, AlignedHead], quality: Mapping[str, Mapping[str, float]], voxel_mm: float
) -> list[dict[str, AlignedHead]]:
    """Return the groups of `heads`, by session, that each share a subject template.

    A scan whose `quality` fails the limits for `voxel_mm` is alone. It is still measured, since a
    rating may keep it.
    """
    groups: dict[str | None, dict[str, AlignedHead]] = {}
    for session, head in heads.items():
        key = session if get_quality_failure(quality[session], voxel_mm) else None
        groups.setdefault(key, {})[session] = head
    return list(groups.values())

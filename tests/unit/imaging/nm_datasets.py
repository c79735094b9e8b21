"""A small reconstructed NM volume, as a DICOM dataset or a file of an IDA download."""

import numpy as np
from nibabel.affines import from_matvec

from nigra.simulate.scans.dicom import (
    build_ida_path,
    build_nm_dataset,
    save_dicom,
)

COUNTS = np.arange(9 * 10 * 11, dtype=np.uint16).reshape(9, 10, 11)
AFFINE = from_matvec(np.diag([2.0, 3.0, 4.0]), [-7, 5, 11])


def create_dat_dataset(participant="3001", date="2011-02-03", counts=COUNTS, **tags):
    dataset = build_nm_dataset(counts, AFFINE, participant, date)
    for name, value in tags.items():
        setattr(dataset, name, value)
    return dataset


def add_ida_scan(root, participant="3001", date="2011-02-03", number=1, **tags):
    path = build_ida_path(root, participant, "Reconstructed DaTSCAN", date, number)
    save_dicom(create_dat_dataset(participant, date, **tags), path)
    return path

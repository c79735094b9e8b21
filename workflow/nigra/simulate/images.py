"""Write scans of a simulated cohort as an Image and Data Archive (IDA) download."""

from collections.abc import Iterable
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd

from nigra.imaging.dat.regions import AFFINE, STRIATAL_REGIONS
from nigra.simulate.clinical.imaging_tables import draw_binding_ratios
from nigra.simulate.cohort import draw_cohort
from nigra.simulate.files import write_csv, write_simulation_marker
from nigra.simulate.scans.dat import draw_dat_scan, write_dat_scans
from nigra.simulate.scans.t1 import write_t1_scans

_COLLECTION_HEADER = "Image Data ID,Subject,Group,Visit,Modality,Description,Acq Date".split(",")


def write_images(
    folder: Path,
    people: int,
    seed: int,
    separation: float = 4.0,
    dat_people: int = 100,
    t1_people: int = 3,
) -> pd.DataFrame:
    """Call `write_ida_download`, under the released parameter names.

    `folder` is its `output_directory`; `people`, `dat_people` and `t1_people` are its three counts.
    """
    return write_ida_download(folder, people, seed, separation, dat_people, t1_people)


def write_ida_download(
    output_directory: Path,
    participant_count: int,
    seed: int,
    separation: float = 4.0,
    dat_participant_count: int = 100,
    t1_participant_count: int = 3,
) -> pd.DataFrame:
    """Write DaT and T1 scans as DICOM files, with the IDA's collection table.

    Parameters
    ----------
    output_directory : the directory of the download, which is created.
    participant_count, seed, separation : as given to `write_ppmi_download`, for the same cohort.
    dat_participant_count : the number of de novo patients and controls with DaT scans.
    t1_participant_count : the number of de novo patients with T1 scans.

    Returns
    -------
    The ground truth, one row per scan.
    """
    cohort = draw_cohort(participant_count, separation, np.random.default_rng([seed, 0]))
    write_simulation_marker(output_directory)
    # The random stream of `draw_ppmi_tables` for binding ratios, so that scans and table agree.
    binding_ratios = draw_binding_ratios(cohort, np.random.default_rng([seed, 1]).spawn(5)[3])
    enrolled_ids = cohort.participants.query("arm in ['de_novo', 'control']")["participant"]
    binding_ratios = binding_ratios[
        binding_ratios["participant"].isin(enrolled_ids[:dat_participant_count])
    ]
    dat = write_dat_scans(output_directory, binding_ratios, np.random.default_rng([seed, 2]))
    patient_ids = cohort.participants.query("arm == 'de_novo'")["participant"][
        :t1_participant_count
    ]
    visits = cohort.visits[cohort.visits["participant"].isin(patient_ids)]
    # All at baseline, and the first patient at one year too.
    visits = pd.concat([visits.query("visit == 'BL'"), visits.query("visit == 'V04'")[:1]])
    t1 = write_t1_scans(output_directory, visits, np.random.default_rng([seed, 3]))
    scans = pd.concat([dat.assign(kind="dat"), t1.assign(kind="t1")], ignore_index=True)
    columns = [
        "I" + scans["image"].astype(int).astype(str),
        scans["participant"],
        scans["group"].map({"pd": "PD", "control": "Control"}),
        scans["visit"],
        scans["kind"].map({"dat": "SPECT", "t1": "MRI"}),
        scans["kind"].map({"dat": "Reconstructed DaTSCAN", "t1": "SAG 3D MPRAGE"}),
        pd.to_datetime(scans["date"]).dt.strftime("%m/%d/%Y"),
    ]
    collection = pd.DataFrame(dict(zip(_COLLECTION_HEADER, columns, strict=True)))
    write_csv(collection, _COLLECTION_HEADER, output_directory / "Simulated_7_22_2025.csv", "ascii")
    return scans.drop(columns=["image", "group"])


def write_dat_phantoms(
    output_directory: Path, uptakes: Iterable[float], seed: int = 0
) -> list[Path]:
    """Write a DaT scan in 4 mm voxels for each specific striatal uptake in `uptakes`.

    Returns the paths of the NIfTI files in `output_directory`. `seed` determines the noise.
    """
    write_simulation_marker(output_directory)
    rng, affine, paths = np.random.default_rng(seed), AFFINE @ np.diag([2, 2, 2, 1]), []
    for index, uptake in enumerate(uptakes):
        counts = draw_dat_scan(dict.fromkeys(STRIATAL_REGIONS, uptake), affine, (46, 55, 46), rng)
        paths.append(output_directory / f"phantom_{index}.nii.gz")
        nib.save(nib.Nifti1Image(counts, affine), paths[-1])
    return paths

"""A dry run of a large cohort."""

import nibabel as nib
import numpy as np

from nigra.simulate.download import write_download
from nigra.simulate.files import write_simulation_marker
from nigra.simulate.scans.atlases import write_synthetic_atlases
from tests.benchmarks.timing import measure_command
from tests.helpers.project import Project

PARTICIPANT_COUNT, T1_SCAN_COUNT, DAT_SCAN_COUNT, SLICE_COUNT = 2000, 3000, 2000, 176


def write_inputs(directory):
    """Write tiny images. Empty files represent the T1 slices, since planning lists them all."""
    write_download(directory / "ppmi", PARTICIPANT_COUNT, "current", 5150)
    write_synthetic_atlases(directory / "atlases")
    write_simulation_marker(directory / "ida")
    rng = np.random.default_rng(0)
    for kind, count in [("T1w", T1_SCAN_COUNT), ("spect", DAT_SCAN_COUNT)]:
        for index in range(count):
            name = f"sub-{3000 + index % PARTICIPANT_COUNT}_ses-{index // PARTICIPANT_COUNT}_{kind}"
            (scan_directory := directory / "ida" / name).mkdir()
            image = nib.Nifti1Image(rng.random((8, 8, 8), np.float32), np.eye(4))
            nib.save(image, scan_directory / f"{name}.nii")
            for slice_index in range(SLICE_COUNT if kind == "T1w" else 0):
                (scan_directory / f"{name}_{slice_index}").touch()


def benchmark_dry_run(directory):
    """Time planning for 2,000 participants with 3,000 T1 scans of 176 files and 2,000 DaT scans."""
    write_inputs(directory)
    data = {"ppmi": "ppmi", "images": "ida", "atlases": "atlases"}
    project = Project(directory, data=data, morphometry={"voxel_mm": 4})
    print(
        f"  before any job: {measure_command(project.build_command('-n')).wall:.1f} s", flush=True
    )
    project.run("results/bids/series.tsv", "results/morphometry/atlases.json", "features")
    cost = measure_command(project.build_command("-n"))
    job_count = project.run("-n").count("\nrule ")
    print(f"  after conversion: {cost.wall:.1f} s and {cost.peak_mb:.0f} MB, for {job_count} jobs")

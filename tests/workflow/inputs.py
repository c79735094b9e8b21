"""The custom inputs of the shared runs in conftest.py."""

import numpy as np
import pandas as pd

from nigra.imaging.dat.regions import AFFINE, STRIATAL_REGIONS
from nigra.simulate.lipids import draw_lipids
from nigra.simulate.scans.dat import draw_dat_scan
from nigra.simulate.scans.dicom import build_nm_dataset, save_dicom
from tests.helpers.oracles import draw_planted_views
from tests.unit.progression.cohorts import build_long_table, draw_cohort

# Names with characters that are special in HTML, mathtext and Snakemake patterns.
MARKUP, VISITS_FILE, SCAN_DIRECTORY = "<b>$x_{1}$</b>", "my {visits}.csv", "scans {1}"
SCANNED_PARTICIPANTS = [f"P-{index:03}" for index in range(30)]
UPTAKES = np.linspace(0.5, 3, 30)
_COARSE_AFFINE, _COARSE_SHAPE = AFFINE @ np.diag([2, 2, 2, 1]), (46, 55, 46)


def draw_views():
    """Return two views of 130 participants, and their planted labels."""
    return draw_planted_views(130, 7, 1.2, widths=(6, 5))


def draw_visits():
    """Return the long table of 80 patients, with one item named `MARKUP`."""
    cohort = draw_cohort(0, "skewed", patient_count=80, control_count=0, items_per_domain=4)[0]
    return build_long_table(cohort).replace({"item": {"move1": MARKUP}})


def draw_lipid_table():
    """Return 70 samples by species, with the outcome `MARKUP` in the last column."""
    species, clinical = draw_lipids(0, patient_count=70, control_count=0)
    return species.iloc[:, ::40].join(clinical["UPDRS III"].rename(MARKUP))


def write_scan(directory, participant, uptake, date="2020-05-06"):
    rng = np.random.default_rng(int(100 * uptake))
    uptakes = dict.fromkeys(STRIATAL_REGIONS, uptake)
    counts = draw_dat_scan(uptakes, _COARSE_AFFINE, _COARSE_SHAPE, rng)
    dataset = build_nm_dataset(counts, _COARSE_AFFINE, participant, date)
    save_dicom(dataset, directory / f"{participant} {date}.dcm")


def write_scores(directory, slope):
    """Write scores.csv, in which MDS-UPDRS III is 60 minus `slope` times the uptake."""
    scores = {
        "Participant": SCANNED_PARTICIPANTS,
        "Date": "20.05.2020",
        "UPDRS III": (60 - slope * UPTAKES).round(),
    }
    pd.DataFrame(scores).to_csv(directory / "scores.csv", sep=";", index=False)

"""Workflow runs that together reach every rule. Each writes its inputs and runs `project`."""

import shutil

import numpy as np
import pandas as pd

from nigra.simulate.download import write_download
from nigra.simulate.images import write_images
from nigra.simulate.lipids import draw_lipids
from nigra.simulate.pdbp import write_pdbp
from nigra.simulate.scans.atlases import write_synthetic_atlases
from tests.helpers.oracles import draw_planted_views
from tests.helpers.project import NO_STACK, SMALL_GRID
from tests.unit.progression.cohorts import build_long_table, draw_cohort


def run_demo(project):
    """A reduced demo: every analysis, the stacked classifier and the cross-analysis."""
    project.settings |= {
        "fusion": SMALL_GRID,
        "datscan": {"dimensions": [3], "epochs": 6, "outcomes": ["updrs_total"]},
        "lipids": {"outcomes": ["updrs3"], "splits": 6, "batches": 1},
        "simulation": {"people": 300, "dat_people": 50, "t1_people": 1},
        "morphometry": {"voxel_mm": 4},
    }
    project.run()


def run_fusion(project):
    """A PPMI download in the mixed layout, with the comparisons."""
    write_download(project.directory / "ppmi", 260, "mixed", seed=2)
    grid = {"k": {"count": 5}, "mu": {"count": 5}, "batches": 1}
    project.settings |= {"data": {"ppmi": "ppmi"}, "fusion": grid}
    project.run("fusion")


def run_custom_views(project):
    """Custom views with missing participants, scales, markers and the normalised update."""
    views, labels = draw_planted_views(90, 7, 1.2, widths=(6, 5))
    rng = np.random.default_rng(0)
    markers = np.column_stack([labels + rng.normal(0, 0.5, 90), rng.normal(size=90)])
    project.write_views({"wide": rng.normal(size=(85, 100)), "markers": markers})
    project.write_views({"a": views[0], "b": views[1][:75]})
    project.settings["fusion"] |= SMALL_GRID | {
        "partial_views": True,
        "update": "normalised",
        "scales": {"a": ["wide.csv"]},
        "markers": "markers.csv",
    }
    project.run()


def run_progression(project):
    """A legacy PPMI download, replicated in an AMP-PD release."""
    write_download(project.directory / "ppmi", 300, "legacy", seed=3)
    write_pdbp(project.directory / "amp", 200, "amp_pd", seed=3)
    project.settings |= {"data": {"ppmi": "ppmi", "pdbp": "amp"}, "progression": NO_STACK}
    project.run("progression")


def run_custom_visits(project):
    """A custom visits table without controls."""
    visits = build_long_table(
        draw_cohort(0, "skewed", patient_count=80, control_count=0, items_per_domain=4)[0]
    )
    visits.to_csv(project.directory / "visits.csv", index=False)
    project.settings["progression"] = NO_STACK | {"visits": "visits.csv"}
    project.run()


def run_lipids(project):
    """A wide lipid table with controls and a separate clinical table."""
    species, clinical = draw_lipids(0, patient_count=70, control_count=20)
    species.iloc[:, ::6].to_csv(project.directory / "lipids.csv")
    pd.DataFrame(clinical).to_csv(project.directory / "samples.csv")
    project.settings["lipids"] = {
        "table": "lipids.csv",
        "samples": "samples.csv",
        "outcomes": ["updrs3", "moca"],
        "splits": 8,
        "batches": 1,
    }
    project.run()


def run_datscan(project):
    """DaT scans in an IDA download."""
    write_download(project.directory / "ppmi", 60, "current", seed=4)
    write_images(project.directory / "ida", 60, 4, dat_people=36, t1_people=0)
    project.settings |= {
        "data": {"ppmi": "ppmi", "images": "ida"},
        "fusion": {"from_scans": False},
        "datscan": {"dimensions": [3], "epochs": 6, "outcomes": ["updrs3"], "batches": 1},
    }
    project.run("datscan")


def run_morphometry(project):
    """T1 scans in an IDA download."""
    write_synthetic_atlases(project.directory / "atlases")
    write_images(project.directory / "ida", 26, 1, dat_people=0, t1_people=2)
    project.settings |= {
        "data": {"images": "ida", "atlases": "atlases"},
        "morphometry": {"voxel_mm": 4},
    }
    project.run("morphometry")


def run_insufficient_data(project):
    """A download with too few tables for any analysis."""
    write_download(project.directory / "ppmi", 120, "current", seed=1)
    for path in (project.directory / "ppmi").glob("*.csv"):
        if not path.name.startswith(("Participant_Status", "Demographics")):
            path.unlink()
    project.settings |= {"data": {"ppmi": "ppmi"}, "fusion": SMALL_GRID}
    project.run()


SCENARIOS = {
    "fusion": run_fusion,
    "custom_views": run_custom_views,
    "progression": run_progression,
    "custom_visits": run_custom_visits,
    "lipids": run_lipids,
    "datscan": run_datscan,
    "morphometry": run_morphometry,
    "insufficient_data": run_insufficient_data,
    "demo": run_demo,
}


def run_prediction(project, model_source):
    """Run the target predict with copies of the models under the run directory `model_source`."""
    model_directory = project.directory / "saved_models"
    for path in model_source.glob("results/**/models/*"):
        model_directory.mkdir(exist_ok=True)
        shutil.copy(path, model_directory)
    if model_directory.exists():
        project.settings["predict"] = {"models": model_directory.name}
        project.run("predict")

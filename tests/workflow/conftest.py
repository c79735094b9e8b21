"""One small finished run of each analysis. Tests that change a run work on `Project.copy`.

A test that uses a run is in the xdist group of the same name, so that one worker builds it.
"""

import numpy as np
import pandas as pd
import pytest

from tests.helpers.project import NO_STACK, SMALL_GRID, Project
from tests.unit.prognosis import cohorts
from tests.workflow import inputs


@pytest.fixture(scope="session")
def fusion_run(tmp_path_factory):
    """Partial views with comparisons, in three batches, from files in reverse order."""
    fusion = SMALL_GRID | {"comparisons": True, "partial_views": True, "batches": 3}
    project = Project(tmp_path_factory.mktemp("fusion"), fusion=fusion)
    views, labels = inputs.draw_views()
    rng = np.random.default_rng(0)
    markers = np.column_stack([labels + rng.normal(0, 0.5, 130), rng.normal(size=130)])
    project.write_views({"wide": rng.normal(size=(85, 300)), "markers": markers})
    project.write_views({"a": views[0][:90], "b": views[1][:75]})
    for path in project.directory.glob("[ab].csv"):
        pd.read_csv(path, dtype=str).iloc[::-1, ::-1].to_csv(path, index=False, sep=";")
    project.settings["fusion"] |= {"scales": {"a": ["wide.csv"]}, "markers": "markers.csv"}
    project.run("fusion", cores=2)
    return project


@pytest.fixture(scope="session")
def progression_run(tmp_path_factory):
    """A continuum without controls, in a custom visits table."""
    directory = tmp_path_factory.mktemp("progression")
    inputs.draw_visits().to_csv(directory / inputs.VISITS_FILE, index=False)
    project = Project(directory, progression=NO_STACK | {"visits": inputs.VISITS_FILE})
    project.run()
    return project


@pytest.fixture(scope="session")
def lipids_run(tmp_path_factory):
    """One outcome without covariates, in three batches."""
    lipids = {"table": "lipids.csv", "outcomes": [inputs.MARKUP], "covariates": None, "splits": 6}
    project = Project(tmp_path_factory.mktemp("lipids"), lipids=lipids | {"batches": 3})
    inputs.draw_lipid_table()[:60].to_csv(project.directory / "lipids.csv")
    project.run("lipids")
    return project


@pytest.fixture(scope="session")
def datscan_run(tmp_path_factory):
    """One scan for each of 30 participants, whose score is linear in their uptake."""
    directory = tmp_path_factory.mktemp("datscan")
    for participant, uptake in zip(inputs.SCANNED_PARTICIPANTS, inputs.UPTAKES, strict=True):
        inputs.write_scan(directory / inputs.SCAN_DIRECTORY, participant, uptake)
    inputs.write_scores(directory, slope=15)
    datscan = {"dimensions": [3], "epochs": 12, "outcomes": ["updrs3", "updrs4"], "batches": 2}
    data = {"images": inputs.SCAN_DIRECTORY, "scores": "scores.csv"}
    project = Project(directory, data=data, datscan=datscan)
    project.run(cores=2)
    return project


@pytest.fixture(scope="session")
def prognosis_run(tmp_path_factory):
    """A clinic's irregular visits, and an event with competing death."""
    directory = tmp_path_factory.mktemp("prognosis")
    for name, table in zip(("visits", "events"), cohorts.draw_tables(), strict=True):
        table.to_csv(directory / f"{name}.csv", index=False)
    prognosis = cohorts.SETTINGS | {"events": "events.csv"}
    project = Project(directory, data={"scores": "visits.csv"}, prognosis=prognosis)
    project.run("prognosis")
    return project

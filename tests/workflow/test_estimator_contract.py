"""Each estimator clones, saves, loads and gives exactly the workflow's results.

An estimator runs in one process and one batch, so this also shows that the workflow's results do
not depend on its cores, its batches or the order of rows in its files.
"""

import json
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from nigra.datasets import load_dat_scans, load_lipids, load_visits
from nigra.estimators import (
    AnalysisEstimator,
    BiotypeClustering,
    DatScanRegressor,
    LipidPanelRegressor,
    PrognosisModel,
    ProgressionSubtyping,
    load_model,
)
from nigra.tables.store import write_json
from tests.unit.prognosis import cohorts
from tests.workflow import inputs


class Case(NamedTuple):
    """An unfitted estimator, and the inputs from which the workflow ran."""

    estimator: AnalysisEstimator
    data: Any
    fit_arguments: dict
    # The fitted attribute that must equal each parquet or JSON file under results/.
    attributes: dict[str, str]
    # The table of `predict_report` that must equal each file under results/predict/.
    predictions: dict[str, str]


def build_fusion_case(run):
    views = {
        name: pd.read_csv(run.directory / f"{name}.csv", sep=";", dtype=str).iloc[::-1, ::-1]
        for name in "ab"
    }
    return Case(
        BiotypeClustering(k={"count": 8}, mu={"count": 8}, partial_views=True),
        views,
        {},
        {
            "fusion/biotypes.parquet": "labels_",
            "fusion/axes.parquet": "embedding_",
            "fusion/stability.parquet": "stability_",
        },
        {"fusion_biotypes": "biotypes"},
    )


def build_progression_case(run):
    return Case(
        ProgressionSubtyping(),
        inputs.draw_visits(),
        {},
        {
            "progression/subtypes.parquet": "labels_",
            "progression/coordinates.parquet": "embedding_",
        },
        {"progression_subtypes": "subtypes", "progression_forecast": "forecast"},
    )


def build_lipids_case(run):
    return Case(
        LipidPanelRegressor(splits=6),
        load_lipids(run.directory / "lipids.csv"),
        {"outcomes": [inputs.MARKUP], "covariates": []},
        {
            "lipids/summary.json": "scores_",
            "lipids/panels.json": "panels_",
            "lipids/frequencies.parquet": "frequencies_",
            "lipids/predictions.parquet": "predictions_",
        },
        {"lipid_scores": "scores"},
    )


def build_datscan_case(run):
    scans = load_dat_scans(sorted(run.results.glob("bids/sub-*/**/*.nii.gz")))
    return Case(
        DatScanRegressor(dimensions=[3], epochs=12),
        scans,
        {
            "outcomes": run.read_table("features/scores")[["updrs3"]],
            "groups": inputs.SCANNED_PARTICIPANTS,
        },
        {
            "datscan/summary.json": "scores_",
            "datscan/training.json": "training_",
            "datscan/latents.parquet": "latents_",
        },
        {"datscan_scores": "scores", "datscan_latents": "latents"},
    )


def build_prognosis_case(run):
    visits, events = cohorts.draw_tables()
    return Case(
        PrognosisModel(**cohorts.SETTINGS),
        load_visits(visits[::-1]),
        {"events": events[::-1]},
        {
            "prognosis/risks.parquet": "risks_",
            "prognosis/forecasts.parquet": "forecasts_",
            "prognosis/validation.json": "summary_",
        },
        {"prognosis_forecasts": "forecasts"},
    )


CASE_BUILDERS = {
    "fusion": build_fusion_case,
    "progression": build_progression_case,
    "lipids": build_lipids_case,
    "datscan": build_datscan_case,
    "prognosis": build_prognosis_case,
}


def assert_table_equal(actual, expected_path):
    """Every column of `actual` equals the file's. Scans have a position instead of a session."""
    actual = actual.reset_index(drop=actual.index.name is None).drop(
        columns="scan", errors="ignore"
    )
    expected = pd.read_parquet(expected_path)[actual.columns]
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)


def read_model_files(directory, analysis):
    paths = directory.glob(f"**/models/{analysis}*")
    return {path.relative_to(directory): path.read_bytes() for path in paths}


@pytest.mark.filterwarnings("ignore::nigra.estimators.DisclosureWarning")
@pytest.mark.parametrize(
    "analysis", [pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in CASE_BUILDERS]
)
def test_estimator_clones_saves_loads_and_equals_workflow(analysis, request, tmp_path):
    run = request.getfixturevalue(f"{analysis}_run")
    case = CASE_BUILDERS[analysis](run)

    estimator = clone(case.estimator)
    assert estimator.fit(case.data, **case.fit_arguments) is estimator
    assert estimator.get_params() == case.estimator.get_params()
    with pytest.raises(NotFittedError):
        clone(estimator).predict(case.data)

    for name, attribute in case.attributes.items():
        if name.endswith(".json"):
            write_json(getattr(estimator, attribute), tmp_path / "actual.json")
            actual = json.loads((tmp_path / "actual.json").read_text())
            assert actual == json.loads((run.results / name).read_text())
        else:
            assert_table_equal(getattr(estimator, attribute), run.results / name)

    estimator.save(tmp_path / "saved/models")
    assert read_model_files(tmp_path / "saved", analysis) == read_model_files(run.results, analysis)
    loaded = load_model(tmp_path / "saved/models", analysis)
    assert type(loaded) is type(estimator)
    np.testing.assert_array_equal(loaded.predict(case.data), estimator.predict(case.data))

    project = run.copy(tmp_path / "project", inputs.SCAN_DIRECTORY)
    project.settings["predict"] = {"models": str(tmp_path / "saved/models")}
    imports = {"predict_import_cohorts", "predict_import_lipids", "predict_features_stages"}
    assert project.list_jobs("predict") - imports == {f"predict_{analysis}"}
    tables = loaded.predict_report(case.data).tables
    for file_name, table_name in case.predictions.items():
        assert_table_equal(tables[table_name], project.results / f"predict/{file_name}.parquet")

import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from nigra.core.categories import SUBTYPES
from nigra.core.modeling.estimator import DisclosureWarning
from nigra.datasets import simulate_cohort
from nigra.exceptions import InputError, InsufficientDataError
from nigra.progression.estimator import ProgressionSubtyping
from tests.helpers.project import ROOT
from tests.unit.progression.cohorts import build_long_table, draw_cohort


def draw_visits(seed, patient_count=150, control_count=30):
    dataset, truth = draw_cohort(
        seed, "clusters", patient_count, control_count, items_per_domain=8, level_step=1
    )
    return build_long_table(dataset), truth["subtype"].map(dict(enumerate(SUBTYPES)))


VISITS, SUBTYPE_TRUTH = draw_visits(1)
NEW_VISITS, NEW_SUBTYPE_TRUTH = draw_visits(2, 40, 2)
METHODS = ["predict", "predict_proba", "transform", "predict_trajectories"]


@pytest.fixture(scope="module")
def estimator():
    return ProgressionSubtyping(months=np.array([0, 24, 48])).fit(
        VISITS.query("not (participant == 'p00003' and month == 0)")
    )


def test_fit_recovers_planted_subtypes_and_logs_exclusions(estimator):
    assert (estimator.labels_ == SUBTYPE_TRUTH.drop("p00003")).mean() > 0.95
    assert estimator.embedding_.shape == (179, 3)
    assert estimator.embedding_.columns.tolist() == ["motor", "cognitive", "sleep"]
    assert estimator.exclusions_.to_numpy().tolist() == [["p00003", "No baseline visit"]]


def test_predict_and_transform_reproduce_training_results(estimator):
    index = estimator.labels_.index
    pd.testing.assert_series_equal(estimator.predict(VISITS)[index], estimator.labels_)
    pd.testing.assert_frame_equal(
        estimator.transform(VISITS).loc[index], estimator.embedding_.loc[index]
    )


def test_predict_recovers_planted_subtypes_from_baseline(estimator):
    baseline = NEW_VISITS.query("month == 0")
    assert (estimator.predict(baseline) == NEW_SUBTYPE_TRUTH).mean() > 0.85
    assert estimator.predict_proba(baseline).sum(axis=1).to_numpy() == pytest.approx(1)
    assert estimator.transform(baseline).isna().all(axis=None)
    assert estimator.predict_report(baseline).exclusions["participant"].tolist() == [
        "p00040",
        "p00041",
    ]
    forecast = estimator.predict_trajectories(baseline)
    assert forecast["observed"].equals(forecast["month"] == 0)
    assert (forecast["low"] < forecast["high"])[~forecast["observed"]].all()


def test_save_writes_reduced_model_and_load_predicts_identically(estimator, tmp_path):
    assert estimator.disclosure_problem_ is None
    assert estimator.save(tmp_path) == tmp_path
    loaded = ProgressionSubtyping.load(tmp_path)
    assert np.linalg.matrix_rank(loaded.model_.predictor.ridges[0].weights) == 3
    visits = NEW_VISITS.query("month == 0 or participant < 'p00020'")
    for method in METHODS:
        assert getattr(loaded, method)(visits).equals(getattr(estimator, method)(visits))
    with pytest.raises(NotFittedError, match="training data"):
        loaded.cross_validate()


def test_save_writes_model_that_fails_audit_to_private_directory(tmp_path):
    estimator = ProgressionSubtyping().fit(draw_visits(0, 30, 0)[0])
    with pytest.warns(DisclosureWarning):
        estimator.save(tmp_path / "models")
    assert list(tmp_path.rglob("*.json")) == [tmp_path / "private/models/progression.json"]


@pytest.mark.slow
def test_cross_validate_depends_on_seed(estimator):
    predictions, summary = estimator.cross_validate()
    assert summary["by_month"][0]["auc"]["value"] > 0.9
    assert not predictions.equals(copy.copy(estimator).set_params(seed=1).cross_validate()[0])


def test_run_cluster_test_passes_training_data_and_seed(estimator, monkeypatch):
    monkeypatch.setattr(
        "nigra.progression.estimator.evaluate_clusters", lambda *arguments: arguments
    )
    dataset, subtype_model, seed = estimator.run_cluster_test()
    assert dataset is estimator.dataset_
    assert subtype_model is estimator.model_.subtype_model
    assert seed == estimator.seed


@pytest.mark.slow
def test_fit_accepts_cohort_data_and_marks_its_origin():
    data = simulate_cohort(participant_count=200, seed=0)[0]
    estimator = ProgressionSubtyping(months=[0, 12, 24]).fit(data)
    assert estimator.model_.simulated
    assert (estimator.predict(data)[estimator.labels_.index] == estimator.labels_).all()
    with pytest.raises(InputError, match="must not be mixed"):
        estimator.predict(replace(data, is_simulated=False))
    with pytest.raises(InputError, match="no download"):
        estimator.predict(replace(data, participants=data.participants.iloc[:0]))


@pytest.mark.parametrize("method", METHODS)
def test_prediction_methods_reject_other_units_and_unfitted_estimator(estimator, method):
    with pytest.raises(InputError, match=r"visits: .*units"):
        getattr(estimator, method)(NEW_VISITS.assign(value=NEW_VISITS["value"] * 100))
    with pytest.raises(NotFittedError):
        getattr(clone(estimator), method)(NEW_VISITS)


@pytest.mark.parametrize(
    ("visits", "message"),
    [
        ("visits.csv", "must be a DataFrame or a CohortData"),
        (NEW_VISITS.drop(columns="item"), "is a second value"),
        (NEW_VISITS.drop(columns="participant"), "named participant"),
        (NEW_VISITS.assign(month="V04"), "column month, row 0: 'V04' is not a number"),
        (NEW_VISITS.assign(value=np.inf), "column value, row 0"),
        (pd.concat([NEW_VISITS, NEW_VISITS[:1].assign(value=1.0)]), "is a second value"),
        (NEW_VISITS.assign(value=NEW_VISITS["value"].mask(NEW_VISITS.index == 0, 999)), "999"),
    ],
)
def test_fit_rejects_invalid_visits(visits, message):
    with pytest.raises(InputError, match=message):
        ProgressionSubtyping().fit(visits)


def test_fit_raises_insufficient_data_error_for_baseline_only():
    with pytest.raises(InsufficientDataError, match="too few patients or visits"):
        ProgressionSubtyping().fit(NEW_VISITS.query("month == 0"))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("months", 12),
        ("months", ["0", "12"]),
        ("months", [0, np.nan]),
        ("months", [12, 24]),
        ("anchors", "NHY"),
        ("anchors", {"sleep": "rest0"}),
        ("anchors", {"cognitive": "nhy"}),
        ("seed", None),
    ],
)
def test_fit_rejects_invalid_parameters(name, value):
    with pytest.raises(InputError, match=name):
        ProgressionSubtyping(**{name: value}).fit(NEW_VISITS)


def test_defaults_equal_those_of_configuration():
    config = yaml.safe_load((ROOT / "config/config.yaml").read_text())
    estimator, expected = ProgressionSubtyping(), config["progression"]
    actual = estimator._resolve_parameters()
    assert (actual["months"], actual["anchors"]) == (expected["months"], expected["anchors"])
    assert estimator.seed == config["seed"]


@pytest.mark.parametrize("method", METHODS)
def test_inference_keeps_integer_identifiers_and_logs_exclusions(estimator, method, caplog):
    visits = NEW_VISITS.assign(participant=NEW_VISITS["participant"].factorize()[0])
    patients = visits.loc[visits["group"] == "pd", "participant"]
    assert set(getattr(estimator, method)(visits).index) == set(patients)
    assert "2 excluded" in caplog.text

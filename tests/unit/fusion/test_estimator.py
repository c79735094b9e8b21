import inspect

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score

from nigra.core.modeling.estimator import DisclosureWarning
from nigra.datasets import simulate_cohort
from nigra.exceptions import InputError, InsufficientDataError
from nigra.fusion.estimator import BiotypeClustering
from nigra.resources import ROOT
from tests.unit.fusion.cohorts import draw_frames

GRID = {"k": {"count": 4}, "mu": {"count": 4}}
FRAMES, LABELS = draw_frames(240)
TRAINING_VIEWS, TEST_VIEWS, SMALL_VIEWS = (
    {name: frame[rows] for name, frame in FRAMES.items()}
    for rows in (slice(120), slice(120, None), slice(14))
)


@pytest.fixture(scope="module")
def estimator():
    return BiotypeClustering(**GRID).fit(TRAINING_VIEWS)


def test_parameter_defaults_equal_config_defaults():
    config = yaml.safe_load((ROOT / "config/config.yaml").read_bytes())
    expected = config["fusion"] | {"seed": config["seed"]}
    for name, parameter in inspect.signature(BiotypeClustering).parameters.items():
        if name not in ("k", "mu", "table_options"):
            default = parameter.default
            assert (list(default) if isinstance(default, tuple) else default) == expected[name]


def test_fit_recovers_planted_biotypes(estimator):
    assert adjusted_rand_score(estimator.labels_, LABELS[:120]) > 0.95
    assert estimator.embedding_.index.equals(LABELS.index[:120])
    assert len(estimator.stability_) == 4 * 4 * 3
    assert estimator.exclusions_.empty


def test_predict_recovers_planted_biotypes_of_new_participants(estimator):
    actual, probabilities = estimator.predict(TEST_VIEWS), estimator.predict_proba(TEST_VIEWS)
    assert adjusted_rand_score(actual, LABELS[120:]) > 0.9
    assert actual.index.equals(LABELS.index[120:])
    np.testing.assert_array_equal(probabilities.to_numpy().argmax(axis=1) + 1, actual)
    np.testing.assert_allclose(probabilities.sum(axis="columns"), 1)


def test_transform_approximates_training_embedding(estimator):
    actual = estimator.transform(TRAINING_VIEWS)
    assert actual.columns.equals(estimator.embedding_.columns)
    assert actual.corrwith(estimator.embedding_).min() > 0.9


def test_fit_is_independent_of_order_and_key_position(estimator):
    views = {name: TRAINING_VIEWS[name].iloc[::-1, ::-1].reset_index() for name in "ba"}
    actual = clone(estimator).fit(views)
    assert actual.labels_.equals(estimator.labels_)
    assert actual.components_.equals(estimator.components_)


@pytest.mark.slow
def test_run_cluster_test_detects_planted_clusters(estimator):
    assert estimator.run_cluster_test()["verdict"] == "clusters"


def test_load_predicts_as_saved_estimator(estimator, tmp_path):
    assert estimator.save(tmp_path / "models") == tmp_path / "models"
    loaded = BiotypeClustering.load(tmp_path / "models")
    assert loaded.predict_proba(TEST_VIEWS).equals(estimator.predict_proba(TEST_VIEWS))
    with pytest.raises(NotFittedError):
        loaded.run_cluster_test()


def test_save_keeps_model_of_small_cohort_private(tmp_path):
    estimator = BiotypeClustering(**GRID).fit(SMALL_VIEWS)
    with pytest.warns(DisclosureWarning):
        assert estimator.save(tmp_path / "models") == tmp_path / "private/models"
    assert not (tmp_path / "models/fusion.json").exists()


@pytest.mark.slow
def test_fit_reads_participants_and_harmonizes_mri_views():
    rng = np.random.default_rng(0)
    participants = pd.DataFrame(
        {
            "diagnosis": ["PD"] * 40 + ["Healthy Control"] * 20,
            "age": rng.uniform(50, 80, 60),
            "site": ["x", "y"] * 30,
        },
        LABELS.index[:60],
    )
    views = {name: frame[:61] for name, frame in FRAMES.items()}
    estimator = BiotypeClustering(**GRID, mri_views=["a"]).fit(views, participants=participants)
    assert estimator.labels_.index.equals(LABELS.index[:40])
    assert set(estimator.exclusions_["participant"]) == set(LABELS.index[40:61])
    mri, other = estimator.model_.preprocessors
    assert (mri.site_correction.names, other.site_correction.names) == (["x", "y"], [])
    assert other.adjustment.terms == ["intercept", "age"]
    assert estimator.predict_report(views, participants=participants).scored_count == 40


@pytest.mark.slow
def test_fit_uses_ppmi_views_of_cohort_data(estimator):
    cohort, truth = simulate_cohort(participant_count=300)
    fitted = BiotypeClustering(**GRID).fit(cohort)
    planted = truth.set_index("participant")["biotype"][fitted.labels_.index]
    assert adjusted_rand_score(fitted.labels_, planted) > 0.7
    assert fitted.model_.simulated
    assert (fitted.predict(cohort)[fitted.labels_.index] == fitted.labels_).mean() > 0.9
    custom_view = {"custom": fitted.embedding_}
    fitted.set_params(cohort_views=["dat"]).fit(custom_view, participants=cohort)
    assert list(fitted.features_.columns.unique("view")) == ["custom", "dat"]
    with pytest.raises(InputError, match="participants must be None"):
        fitted.predict(cohort, participants=cohort.participants)
    with pytest.raises(InputError, match="fitted on real data"):
        estimator.predict(cohort)


def replace_cells(value, row_count=1):
    frame = SMALL_VIEWS["a"].astype(object)
    frame.iloc[:row_count, 0] = value
    return {"a": frame}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (SMALL_VIEWS["a"], "mapping of view names"),
        ({1: SMALL_VIEWS["a"]}, "View names"),
        ({"a": SMALL_VIEWS["a"].to_numpy()}, r"views\['a'\] must be a pandas DataFrame"),
        ({"a": SMALL_VIEWS["a"].reset_index(drop=True)}, "named participant"),
        ({"a": SMALL_VIEWS["a"].rename({"p001": "p000"})}, "'p000'.*row 0"),
        ({"a": SMALL_VIEWS["a"].rename(columns={"f1": "f0"})}, "two columns named f0"),
        ({"a": SMALL_VIEWS["a"].assign(diagnosis=[1, 2] * 7)}, "diagnosis"),
        (replace_cells("high"), "f0, row 0: 'high'"),
        (replace_cells(np.inf), "f0, row 0"),
        (replace_cells(999, 2), "missing_codes"),
    ],
)
def test_fit_rejects_invalid_data(data, message):
    with pytest.raises(InputError, match=message):
        BiotypeClustering(**GRID).fit(data)


def test_fit_applies_table_options_and_lists_unused_columns(caplog):
    views = {"a": replace_cells(999, 2)["a"].assign(comment="none given")}
    estimator = BiotypeClustering(**GRID, table_options={"missing_codes": [999]}).fit(views)
    assert estimator.features_.abs().max(axis=None) < 2.5
    assert [row["column"] for row in estimator.preparation_["unused_columns"]] == ["comment"]
    assert "comment" in caplog.text


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"k": 20}, "Parameter k"),
        ({"k": {"min": 200}}, r"min \(200\) must not exceed"),
        ({"mu": {"min": 0.01}}, "Parameter mu.min"),
        ({"mu": {"steps": 3}}, "steps"),
        ({"clusters": np.array([1, 2])}, "Parameter clusters"),
        ({"update": "normalized"}, "Parameter update"),
        ({"groups": "pd"}, "Parameter groups"),
        ({"seed": None}, "Parameter seed"),
        ({"mri_views": ["scan"]}, "mri_views has 'scan'"),
        ({"table_options": {"missing": [9]}}, "Parameter table_options"),
    ],
)
def test_fit_rejects_invalid_parameters(parameters, message):
    with pytest.raises(InputError, match=message):
        BiotypeClustering(**parameters).fit(SMALL_VIEWS)


@pytest.mark.parametrize("data", [{}, {"a": FRAMES["a"][:9]}])
def test_fit_raises_insufficient_data_error(data):
    with pytest.raises(InsufficientDataError):
        BiotypeClustering().fit(data)


def test_predict_requires_fit():
    with pytest.raises(NotFittedError):
        BiotypeClustering().predict(SMALL_VIEWS)


def test_fit_and_predict_keep_integer_identifiers():
    index = pd.Index(range(3, 17), name="PATNO")
    views = {
        name: frame.drop(columns="participant", errors="ignore").set_axis(index)
        for name, frame in SMALL_VIEWS.items()
    }
    estimator = BiotypeClustering(**GRID, drop_outliers=False).fit(views=views)
    for result in [estimator.labels_, estimator.embedding_, estimator.predict(views)]:
        assert sorted(result.index) == index.tolist()

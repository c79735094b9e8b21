import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.exceptions import NotFittedError

from nigra.datasets import load_dat_scans
from nigra.datscan.estimator import DatScanRegressor
from nigra.datscan.inputs.in_memory import VOLUME_AFFINE, VOLUME_SHAPE
from nigra.datscan.regression.feature_sets import NUCLEI
from nigra.exceptions import InputError, InsufficientDataError
from nigra.simulate.images import write_dat_phantoms
from tests.unit.datscan.datasets import draw_volumes, limit_boosting_rounds

UPTAKES = np.linspace(0.5, 3, 24)
RATIO_COLUMNS = [f"{nucleus}_{side}" for nucleus in NUCLEI for side in ("left", "right")]


@pytest.fixture(scope="module")
def arguments():
    """The score is linear in the planted uptake, and the binding ratios are noise."""
    rng = np.random.default_rng(0)
    outcomes = pd.DataFrame({"updrs3": 60 - 15 * UPTAKES, "updrs4": np.nan})
    outcomes.loc[5, "updrs3"] = np.nan
    return {
        "volumes": draw_volumes(UPTAKES),
        "outcomes": outcomes,
        "groups": [f"P-{number:03}" for number in rng.permutation(24)],
        "binding_ratios": pd.DataFrame(rng.random((24, 6)), columns=RATIO_COLUMNS),
    }


@pytest.fixture(scope="module")
def estimator(arguments):
    with pytest.MonkeyPatch.context() as monkeypatch:
        limit_boosting_rounds(monkeypatch)
        return DatScanRegressor(dimensions=[3], epochs=8).fit(**arguments)


@pytest.mark.slow
def test_fit_recovers_the_planted_score_and_lists_exclusions(estimator, arguments):
    assert list(estimator.scores_) == ["updrs3"]
    scores = estimator.scores_["updrs3"]
    assert scores["r2"] > 0.8 > 0.2 > scores["r2_binding_ratios"]
    assert list(estimator.details_["skipped"]) == ["updrs4"]
    assert estimator.exclusions_.query("outcome == 'updrs3'")["scan"].tolist() == [5]
    predictions = estimator.predictions_
    expected = arguments["outcomes"]["updrs3"][predictions["scan"]]
    np.testing.assert_array_equal(predictions["observed"], expected)


@pytest.mark.slow
def test_transform_equals_the_fitted_latents_in_input_order(estimator, arguments):
    actual = estimator.transform(arguments["volumes"], groups=arguments["groups"])
    pd.testing.assert_frame_equal(
        actual, estimator.latents_.filter(like="latents"), check_exact=True
    )


@pytest.mark.slow
def test_predict_scores_new_nifti_files_after_save_and_load(estimator, tmp_path):
    volumes, paths = draw_volumes([1, 2.5], seed=1), [tmp_path / "a.nii", tmp_path / "b.nii"]
    for volume, path in zip(volumes, paths, strict=True):
        nib.save(nib.Nifti1Image(volume.astype(np.float32), VOLUME_AFFINE), path)
    random_state = torch.get_rng_state()
    expected = estimator.predict(volumes)
    assert torch.equal(torch.get_rng_state(), random_state)
    np.testing.assert_allclose(expected["updrs3"], [45, 22.5], atol=4)
    loaded = DatScanRegressor.load(estimator.save(tmp_path / "models"))
    pd.testing.assert_frame_equal(loaded.predict(paths), expected, check_exact=True)
    scores = loaded.predict_report(paths, groups=["a", "b"]).tables["scores"]
    assert scores["participant"].tolist() == ["a", "b"]
    assert (scores["low"] < scores["high"]).all()


@pytest.mark.slow
def test_fit_without_binding_ratios_claims_no_gain(arguments, monkeypatch):
    limit_boosting_rounds(monkeypatch)
    covariates = pd.DataFrame({"sex": ["F", "male"] * 12, "group": "PD"})
    estimator = DatScanRegressor(dimensions=[3], epochs=8)
    estimator.fit(**arguments | {"binding_ratios": None}, covariates=covariates)
    scores = estimator.scores_["updrs3"]
    assert (scores["verdict"], scores["gain"], scores["baseline"]) == ("no_gain", None, "pca")
    assert "r2_age_sex" in scores


@pytest.mark.slow
def test_volume_grid_equals_that_of_the_preprocessing():
    from nigra.imaging.dat.regions import AFFINE, SHAPE

    assert (VOLUME_SHAPE, VOLUME_AFFINE.tolist()) == (SHAPE, AFFINE.tolist())


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda volume: volume[:90], r"volumes\[0\] has the shape \(90, 109, 91\)"),
        (lambda volume: volume * 100, "median of 10.*load_dat_scans"),
        (lambda volume: volume - 2, "ranges from -1"),
        (lambda volume: volume * np.nan, "ranges from nan"),
        (lambda volume: volume * 0, "is constant"),
        (lambda volume: nib.Nifti1Image(volume, np.eye(4)), "has the affine"),
        (lambda volume: "absent.nii.gz", "not a numeric array or a NIfTI image"),
    ],
)
def test_fit_rejects_a_volume_that_is_not_preprocessed(arguments, corrupt, message):
    volumes = [corrupt(arguments["volumes"][0].astype(np.float32))]
    with pytest.raises(InputError, match=message):
        DatScanRegressor().fit(**arguments | {"volumes": volumes})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"groups": ["a"]}, "groups has 1 rows, but there are 2"),
        ({"groups": ["a", None]}, r"no identifier at the positions \[1\]"),
        ({"volumes": "scan.nii"}, "non-empty list"),
        ({"outcomes": np.zeros(2)}, "outcomes must be a pandas DataFrame"),
        ({"outcomes": pd.DataFrame({"updrs3": [999, 1]})}, "999 in row 0 .* not from 0 to 132"),
        ({"outcomes": pd.DataFrame({"moca": [1, "x"]})}, "'x' in row 1 of moca"),
        ({"outcomes": pd.DataFrame({"age": [1, 2]})}, "reserved column names"),
        ({"paper_outcomes": pd.DataFrame({"moca": [1, 2]})}, r"lacks the columns \['updrs3'\]"),
        ({"covariates": pd.DataFrame({"bmi": [1, 2]})}, r"columns \['bmi'\]"),
        ({"covariates": pd.DataFrame({"sex": [0, 1]})}, "unrecognized labels"),
        ({"binding_ratios": pd.DataFrame(np.nan, [0, 1], RATIO_COLUMNS)}, "missing values in 2"),
    ],
)
def test_fit_rejects_invalid_tables(arguments, changes, message):
    valid = {"volumes": arguments["volumes"][:2], "outcomes": pd.DataFrame({"updrs3": [1, 2]})}
    with pytest.raises(InputError, match=message):
        DatScanRegressor().fit(**valid | {"groups": ["a", "b"]} | changes)


def test_fit_rejects_copied_volumes_and_too_few_participants(arguments):
    volumes, outcomes = arguments["volumes"][[0, 0]], pd.DataFrame({"updrs3": [1, 2]})
    with pytest.raises(InputError, match=r"positions \[0, 1\] are identical"):
        DatScanRegressor().fit(volumes, outcomes, groups=["a", "b"])
    with pytest.raises(InsufficientDataError, match="Each needs 5"):
        DatScanRegressor().fit(volumes, outcomes, groups=["a", "a"])


@pytest.mark.parametrize(
    ("name", "value"),
    [("model", "large"), ("dimensions", 3), ("dimensions", [1]), ("epochs", 0), ("beta", -1)],
)
def test_fit_rejects_invalid_parameters(arguments, name, value):
    with pytest.raises(InputError, match=f"^Parameter {name}"):
        DatScanRegressor(**{name: value}).fit(**arguments)


def test_predict_requires_fit():
    with pytest.raises(NotFittedError):
        DatScanRegressor().predict([])


def test_fit_rejects_arguments_whose_indexes_contradict_their_positions(arguments):
    outcomes = arguments["outcomes"].sort_values("updrs3")
    with pytest.raises(InputError, match="outcomes and binding_ratios have the same index labels"):
        DatScanRegressor().fit(**arguments | {"outcomes": outcomes})


@pytest.mark.slow
def test_predict_rejects_simulated_scans_for_real_model(estimator, tmp_path):
    scans = load_dat_scans(write_dat_phantoms(tmp_path / "scans", [2.0]))
    with pytest.raises(InputError, match="must not be mixed"):
        estimator.predict(scans)


@pytest.mark.slow
def test_load_dat_scans_excludes_blank_scan_and_rejects_damaged_file(tmp_path):
    paths = write_dat_phantoms(tmp_path, [2.0, 2.0])
    nib.save(nib.Nifti1Image(np.zeros((40, 40, 40)), np.diag([4, 4, 4, 1])), paths[0])
    scans = load_dat_scans(paths)
    assert (scans.exclusions["scan"].tolist(), scans.binding_ratios.index.tolist()) == ([0], [1])
    paths[0].write_text("not an image")
    with pytest.raises(InputError, match=r"phantom_0.* cannot be read"):
        load_dat_scans(paths)

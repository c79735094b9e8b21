import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from nigra.core.containers import LipidData
from nigra.exceptions import InputError, InsufficientDataError
from nigra.lipids.estimator import LipidPanelRegressor
from nigra.lipids.inputs.clinical import ClinicalTable
from nigra.lipids.inputs.in_memory import add_lipid_classes, build_clinical_rows, build_lipid_table
from nigra.lipids.selection import selector
from nigra.tables.settings import DEFAULT_SETTINGS
from tests.unit.lipids.datasets import build_feature_tables

SPECIES = [f"{name}({length}:0)" for name in ["PC", "PE", "SM", "TG"] for length in (32, 34)]
CLASSES = {name: name[:2] for name in SPECIES}


def draw_tables(sample_count, seed):
    """Return lipids, of which only SM follows the outcome; the outcome; and covariates."""
    rng = np.random.default_rng(seed)
    samples = [f"S{number:03}" for number in range(sample_count)]
    severity = rng.uniform(-1.7, 1.7, sample_count)
    logarithms = rng.normal(size=(sample_count, len(SPECIES)))
    logarithms[:, 4:6] = severity[:, None] + 0.2 * logarithms[:, 4:6]
    covariates = {
        "age": rng.normal(65, 8, sample_count),
        "sex": rng.choice(["M", "F"], sample_count),
    }
    return (
        pd.DataFrame(np.exp(0.3 * logarithms), samples, SPECIES),
        pd.DataFrame({"updrs3": (30 + 10 * severity).round()}, samples),
        pd.DataFrame(covariates, samples),
    )


LIPIDS, OUTCOMES, COVARIATES = draw_tables(60, 0)
DIAGNOSES = ["HC"] * 6 + ["PD"] * 54


def build_lipid_data():
    clinical = OUTCOMES.join(COVARIATES).assign(group=DIAGNOSES)
    lipids, rows = build_feature_tables(LIPIDS, clinical)
    # Parsing text does not reproduce every bit of a float.
    rows.loc[rows["name"] == "age", "value"] = COVARIATES["age"].to_numpy()
    return LipidData(lipids, rows, {}, {}, is_simulated=True)


def fit_estimator(*arguments, **options):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(selector, "TREE_COUNT", 60)
        return LipidPanelRegressor(splits=6).fit(*arguments, **options)


@pytest.fixture(scope="module")
def estimator():
    # The outcomes are in another order than the lipids.
    return fit_estimator(
        LIPIDS, OUTCOMES[::-1], covariates=COVARIATES, classes=CLASSES, diagnoses=DIAGNOSES
    )


@pytest.mark.slow
def test_fit_recovers_the_planted_class_and_excludes_controls(estimator):
    assert estimator.scores_["updrs3"]["verdict"] == "gain"
    assert estimator.panels_["updrs3"]["classes"] == ["SM"]
    assert estimator.exclusions_["sample"].tolist() == LIPIDS.index[:6].tolist()


@pytest.mark.slow
def test_fit_gives_the_same_results_for_lipid_data(estimator):
    actual = fit_estimator(data := build_lipid_data(), ["updrs3"], covariates=["age", "sex"])
    assert (actual.scores_, actual.panels_) == (estimator.scores_, estimator.panels_)
    expected = estimator.predict(LIPIDS, covariates=COVARIATES)
    pd.testing.assert_frame_equal(actual.predict(data), expected, check_names=False)
    with pytest.raises(InputError, match="must not be mixed"):
        estimator.predict(data)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::nigra.core.modeling.estimator.DisclosureWarning")
def test_predict_scores_new_samples_in_input_order_after_save_and_load(estimator, tmp_path):
    lipids, outcomes, covariates = (table[::-1].copy() for table in draw_tables(30, 1))
    lipids.iloc[0] *= 1000
    expected = estimator.predict(lipids, covariates=covariates)
    assert expected["updrs3"].isna().tolist() == [True] + [False] * 29
    assert expected["updrs3"].corr(outcomes["updrs3"]) > 0.9
    estimator.save(tmp_path)
    loaded = LipidPanelRegressor.load(tmp_path)
    actual = loaded.predict(lipids, covariates=covariates)
    pd.testing.assert_frame_equal(actual, expected, check_exact=True)
    assert "age is missing or has an unseen level in 29" in loaded.predict_report(lipids).notes[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lipids": LIPIDS.to_numpy()}, "DataFrame of samples by species"),
        ({"lipids": np.log(LIPIDS)}, "negative values"),
        ({"lipids": LIPIDS.mask(LIPIDS > 1.7, 9999)}, "valid_values"),
        ({"lipids": LIPIDS.mask(LIPIDS > 1.7, np.inf)}, "inf in row .* not a finite number"),
        ({"lipids": LIPIDS.iloc[[0, 0]]}, "S000 several times"),
        ({"lipids": LIPIDS.assign(bmi=25)}, r"classes lacks 1 .*\['bmi'\]"),
        ({"classes": ["SM"]}, "classes must map"),
        ({"classes": None, "lipids": LIPIDS.assign(bmi=25)}, "such as bmi .not a recognized lipid"),
        ({"outcomes": None}, "outcomes must have at least one column"),
        ({"outcomes": OUTCOMES.reset_index(drop=True)}, "index of outcomes lacks 60"),
        ({"outcomes": OUTCOMES + 120}, "not from 0 to 132"),
        ({"covariates": OUTCOMES}, "in both"),
        ({"groups": ["a"]}, r"groups has the shape \(1,\)"),
        ({"diagnoses": ["A"] * 60}, r"unrecognized labels \['A'\]"),
    ],
)
def test_fit_rejects_invalid_frames(changes, message):
    arguments = {"lipids": LIPIDS, "outcomes": OUTCOMES, "classes": CLASSES} | changes
    with pytest.raises(InputError, match=message):
        LipidPanelRegressor().fit(**arguments)


def test_fit_counts_participants_by_groups():
    with pytest.raises(InsufficientDataError, match="updrs3: 20 "):
        LipidPanelRegressor().fit(LIPIDS, OUTCOMES, classes=CLASSES, groups=np.arange(60) // 3)


@pytest.mark.parametrize("changes", [{"classes": CLASSES}, {"outcomes": OUTCOMES}])
def test_fit_rejects_frame_arguments_with_lipid_data(changes):
    with pytest.raises(InputError, match=f"^{next(iter(changes))} .* LipidData"):
        LipidPanelRegressor().fit(build_lipid_data(), **changes)


@pytest.mark.parametrize(
    ("name", "value"),
    [("value_transform", "sqrt"), ("splits", 1), ("classes_only", "a"), ("classes_only", ["a"])],
)
def test_fit_rejects_invalid_parameters(name, value):
    with pytest.raises(InputError, match=name):
        LipidPanelRegressor(**{name: value}).fit(LIPIDS, OUTCOMES, classes=CLASSES)


def test_predict_requires_fit():
    with pytest.raises(NotFittedError):
        LipidPanelRegressor().predict(LIPIDS)


def test_add_lipid_classes_parses_species_names_by_default():
    table = add_lipid_classes(build_lipid_table(LIPIDS, None, DEFAULT_SETTINGS), None)
    assert dict(zip(table["species"], table["lipid_class"], strict=True)) == CLASSES


def test_build_lipid_table_merges_participants_that_differ_in_letter_case():
    groups = [f"{prefix}{number}" for prefix in "Pp" for number in range(30)]
    assert build_lipid_table(LIPIDS, groups, DEFAULT_SETTINGS)["participant"].nunique() == 30


def test_build_clinical_rows_dummy_codes_integer_categories():
    sites = pd.DataFrame({"site": pd.Categorical([1, 2, 3] * 20)}, LIPIDS.index)
    rows, _ = build_clinical_rows(LIPIDS, {"covariates": sites})
    assert ClinicalTable(rows, LIPIDS.index).build_covariate("site").levels == ["1", "2", "3"]

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.lipids.evaluation.cross_validation import run_split
from nigra.lipids.inference import predict_samples
from nigra.lipids.inputs.clinical import Covariate
from nigra.lipids.inputs.dataset import build_dataset
from nigra.lipids.model import LipidModel
from nigra.lipids.selection.selector import LipidSelector, SelectionMethod
from nigra.lipids.shareable_model import build_panel
from nigra.simulate.lipids import draw_lipids
from nigra.stats.verdicts import Verdict
from tests.unit.lipids.datasets import NO_COLUMNS, REQUESTED_COLUMNS, build_feature_tables


@pytest.fixture(scope="module")
def tables():
    species, clinical = draw_lipids(0, patient_count=500, control_count=0)
    return species.iloc[:, ::8], clinical


@pytest.fixture(scope="module")
def model(tables, tmp_path_factory):
    """A model of the first 150 samples, after saving and loading."""
    feature_tables = build_feature_tables(*(table[:150] for table in tables))
    dataset, summary, _ = build_dataset(*feature_tables, REQUESTED_COLUMNS)
    samples, method = dataset.select_outcome("updrs3"), SelectionMethod()
    runs = [run_split(samples, method, NO_COLUMNS, NO_COLUMNS, 0, index) for index in range(15)]
    predictions = np.array([run["shareable_predictions"] for run in runs])
    panel = build_panel(
        "updrs3", Verdict.GAIN, LipidSelector(samples, method, 0), predictions, True
    )
    covariates = [Covariate(**entry) for entry in summary["covariates"]]
    species, medians = dataset.species_names.tolist(), np.median(dataset.species, axis=0)
    model_directory = tmp_path_factory.mktemp("model")
    LipidModel(False, species, medians, covariates, [panel]).save(model_directory)
    return LipidModel.load(model_directory)


def predict_scores(model, species, clinical):
    return predict_samples(model, *build_feature_tables(species, clinical)).tables["scores"]


@pytest.mark.slow
def test_predict_samples_has_90_percent_coverage_alone_or_in_a_batch(model, tables):
    species, clinical = (table[150:] for table in tables)
    scores, observed = predict_scores(model, species, clinical), clinical["UPDRS III"]
    assert 0.85 <= observed.between(scores["low"].array, scores["high"].array).mean() <= 0.95
    null_standard_error = 1 / np.sqrt(len(scores))
    assert scores["value"].corr(pd.Series(observed.array)) > 5 * null_standard_error
    pd.testing.assert_frame_equal(predict_scores(model, species[:1], clinical[:1]), scores[:1])


@pytest.mark.slow
def test_predict_samples_rejects_other_units_absent_species_and_simulated_samples(model, tables):
    species, clinical = tables
    with pytest.raises(InputError, match="same units"):
        predict_scores(model, species * 1000, clinical)
    with pytest.raises(InputError, match=r"lacks .* such as"):
        predict_scores(model, species.iloc[:, :3], clinical)
    with pytest.raises(InputError, match="must not be mixed"):
        predict_samples(model, *build_feature_tables(species, clinical), is_simulated=True)


@pytest.mark.slow
@pytest.mark.parametrize("factor", [0.001, 1000])
@pytest.mark.parametrize("sample_count", [1, 40])
def test_predict_samples_rejects_one_rescaled_class(model, tables, factor, sample_count):
    species, clinical = (table[:sample_count].copy() for table in tables)
    panel = model.panels[0]
    classes = panel.preprocessor.class_indices
    names = np.array(model.species)[classes == classes[panel.find_required_species()[0]]]
    species[names] *= 3
    assert len(predict_scores(model, species, clinical)) == sample_count
    species[names] *= factor
    with pytest.raises(InputError, match="same units"):
        predict_scores(model, species, clinical)


@pytest.mark.slow
def test_predict_samples_rejects_an_empty_species_and_excludes_rescaled_samples(model, tables):
    species, clinical = (table[:20].copy() for table in tables)
    required_name = model.species[model.panels[0].find_required_species()[0]]
    with pytest.raises(InputError, match="lacks 1 of"):
        predict_scores(model, species.assign(**{required_name: np.nan}), clinical)
    species.iloc[:6] *= 1000
    actual = predict_samples(model, *build_feature_tables(species, clinical))
    assert len(actual.tables["scores"]) == actual.scored_count == 14
    assert actual.exclusions["sample"].tolist() == species.index[:6].tolist()


def test_predict_samples_accepts_a_model_of_format_1():
    """The file was saved by the first release. Never regenerate it."""
    model = LipidModel.read_json(Path(__file__).with_name("model_format_1.json"))
    species = pd.DataFrame([model.species_medians], ["a"], model.species)
    scores = predict_scores(model, species, pd.DataFrame({"Age": [70]}, ["a"]))
    assert scores.loc[0, ["value", "high"]].tolist() == pytest.approx([17.17, 33.84], abs=0.01)

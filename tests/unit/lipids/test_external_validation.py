"""External validation of a lipid model, on cohorts with and without a planted shift."""

from dataclasses import replace

import numpy as np
import pytest

from nigra.lipids.evaluation.cross_validation import run_split
from nigra.lipids.evaluation.external_validation import validate_lipids
from nigra.lipids.evaluation.reference import build_reference
from nigra.lipids.inputs.clinical import Covariate
from nigra.lipids.inputs.dataset import build_dataset
from nigra.lipids.model import LipidModel
from nigra.lipids.selection.selector import LipidSelector, SelectionMethod
from nigra.lipids.shareable_model import build_panel
from nigra.simulate.lipids import draw_lipids
from nigra.stats.verdicts import Verdict
from tests.unit.lipids.datasets import NO_COLUMNS, REQUESTED_COLUMNS, build_feature_tables

pytestmark = pytest.mark.slow
TRAINING, EXTERNAL = np.s_[:150], np.s_[150:]


@pytest.fixture(scope="module")
def cohort():
    """A model of the `TRAINING` samples, and the species and clinical table of all samples."""
    species, clinical = draw_lipids(0, patient_count=350, control_count=0)
    species = species.iloc[:, ::16]
    tables = build_feature_tables(species[TRAINING], clinical[TRAINING])
    dataset, summary, _ = build_dataset(*tables, REQUESTED_COLUMNS)
    samples, method = dataset.select_outcome("updrs3"), SelectionMethod()
    runs = [run_split(samples, method, NO_COLUMNS, NO_COLUMNS, 0, index) for index in range(8)]
    predictions = np.array([run["shareable_predictions"] for run in runs])
    panel = build_panel(
        "updrs3", Verdict.GAIN, LipidSelector(samples, method, 0), predictions, True
    )
    covariates = [Covariate(**entry) for entry in summary["covariates"]]
    medians = np.median(dataset.species, axis=0)
    model = LipidModel(False, dataset.species_names.tolist(), medians, covariates, [panel])
    return replace(model, reference=build_reference(model, dataset)), species, clinical


def summarize_samples(model, species, clinical, rows=EXTERNAL):
    tables = build_feature_tables(species[rows], clinical[rows])
    return validate_lipids(model, *tables).build_summary()


def test_only_the_shifted_cohort_is_miscalibrated(cohort):
    model, species, clinical = cohort
    (unshifted,) = summarize_samples(*cohort)["outcomes"]
    assert not unshifted["miscalibrated"] and unshifted["baseline_name"] == "covariates"
    worse = clinical.assign(**{"UPDRS III": clinical["UPDRS III"] + 10})
    summary = summarize_samples(model, species, worse)
    (shifted,) = summary["outcomes"]
    assert "calibration_in_the_large" in shifted["miscalibrated"]
    assert (
        shifted["calibration_in_the_large"]["low"]
        < 10
        < shifted["calibration_in_the_large"]["high"]
    )
    largest = max(summary["comparison"]["features"], key=lambda row: row["difference"]["value"])
    assert largest["name"] == "updrs3"


@pytest.mark.parametrize("has_reference", [True, False])
def test_training_cohort_is_detected(cohort, has_reference):
    model, *tables = cohort
    model = model if has_reference else replace(model, reference=None)
    assert summarize_samples(model, *tables, TRAINING)["comparison"]["is_training_cohort"]
    comparison = summarize_samples(model, *tables)["comparison"]
    assert not comparison["is_training_cohort"] and bool(comparison["lacks"]) != has_reference


def test_absent_outcome_names_the_settings(cohort):
    model, species, clinical = cohort
    summary = summarize_samples(model, species, clinical.drop(columns="UPDRS III"))
    assert "lipids.samples" in summary["obstacle"]

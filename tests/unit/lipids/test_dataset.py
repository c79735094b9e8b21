import numpy as np
import pytest

from nigra.exceptions import InputError, InsufficientDataError
from nigra.lipids.inputs.dataset import build_dataset
from nigra.simulate.lipids import draw_lipids
from tests.unit.lipids.datasets import REQUESTED_COLUMNS, build_feature_tables


@pytest.fixture(scope="module")
def tables():
    species, clinical = draw_lipids(0, patient_count=40, control_count=0)
    return species.iloc[:, ::40], clinical


def test_build_dataset_detects_controls_beside_an_unrelated_group_column(tables):
    species, clinical = tables
    clinical = clinical[["UPDRS III"]].assign(group="A", Status=["HC"] * 8 + ["PD"] * 32)
    columns = REQUESTED_COLUMNS | {"covariates": []}
    assert build_dataset(*build_feature_tables(species, clinical), columns)[1]["controls"] == 8


def test_build_dataset_stores_no_rare_covariate_level(tables):
    species, clinical = tables
    clinical = clinical.assign(job=["teacher"] * 25 + ["nurse"] * 14 + ["mayor"])
    columns = REQUESTED_COLUMNS | {"covariates": ["job"]}
    summary = build_dataset(*build_feature_tables(species, clinical), columns)[1]
    assert summary["covariates"] == [{"name": "job", "levels": ["teacher", "nurse"]}]


def test_build_dataset_logs_controls_missing_outcomes_and_undetected_species():
    species, clinical = draw_lipids(0, patient_count=40, control_count=10)
    species.iloc[:20, 1], species.iloc[3, 20:], clinical.iloc[0, 1] = np.nan, np.nan, np.nan
    columns = {"outcomes": ["updrs3", "moca"], "covariates": ["marital_status"]}
    dataset, summary, exclusions = build_dataset(*build_feature_tables(species, clinical), columns)
    assert [len(dataset.select_outcome(name).outcome) for name in columns["outcomes"]] == [38, 39]
    actual = exclusions.query("outcome == 'updrs3'")["reason"].value_counts().to_dict()
    assert actual == {"Control": 10, "Outcome missing": 1, "Most species undetected": 1}
    assert summary["dropped_species"] == [species.columns[1]]
    # Of three marital statuses, one has fewer than five patients.
    assert dataset.covariates.shape[1] == 1


@pytest.mark.parametrize(
    ("changes", "columns", "message"),
    [
        ({}, {"outcomes": ["fev1"]}, "no values for fev1.*UPDRS III"),
        ({}, {"covariates": ["UPDRS III"]}, "in both"),
        ({"Age": ["sixty"] + ["60"] * 39}, {}, "'sixty' for the sample SIM0000"),
        ({"UPDRS III": [999, *range(39)]}, {}, "999 for the sample SIM0000 is not from 0 to 132"),
        ({"Age": [f"note {number}" for number in range(40)]}, {}, "40 levels"),
    ],
)
def test_build_dataset_rejects_invalid_columns(tables, changes, columns, message):
    species, clinical = tables
    feature_tables = build_feature_tables(species, clinical.assign(**changes))
    with pytest.raises(InputError, match=message):
        build_dataset(*feature_tables, REQUESTED_COLUMNS | columns)


def test_build_dataset_requires_25_participants(tables):
    species, clinical = tables
    clinical = clinical.assign(**{"UPDRS III": [np.nan] * 20 + list(range(20))})
    with pytest.raises(
        InsufficientDataError, match="Too few participants for the outcome updrs3: 20"
    ):
        build_dataset(*build_feature_tables(species, clinical), REQUESTED_COLUMNS)

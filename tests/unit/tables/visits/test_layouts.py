"""Every layout of one planted cohort gives the planted values."""

import json

import numpy as np
import pandas as pd
import pytest

from nigra.cohorts.feature_tables import import_cohorts
from nigra.cohorts.inspection import inspect_custom_cohort
from nigra.progression.inputs.loader import build_imported_cohort, read_custom_cohort
from nigra.tables.settings import TableSettings
from nigra.tables.visits.files import list_input_files
from tests.unit.tables.visits import layouts


def build_settings(directory):
    path = directory / "dictionary.csv"
    return TableSettings(dictionary=str(path) if path.exists() else None)


@pytest.mark.parametrize(("seed", "write"), list(enumerate(layouts.WRITERS)))
def test_layout_gives_planted_features(tmp_path, seed, write):
    visits = layouts.draw_visits(seed)
    inspection = inspect_custom_cohort(None, write(visits, tmp_path), build_settings(tmp_path))
    assert inspection.problems == []
    features, baseline = inspection.features, visits[visits["month"] == 0]
    columns = ["participant", "group", "sex", "age"]
    assert (
        features["participants"][columns].to_numpy().tolist()
        == baseline[columns].to_numpy().tolist()
    )
    columns = ["month", "age", *layouts.SCORES]
    np.testing.assert_allclose(features["scores"][columns], visits[columns])
    items = features["scores"].merge(features["items"], on=["participant", "visit", "month"])
    assert len(items) == len(features["items"])
    assert set(items["item"]) == {"grip"}
    assert items["value"].tolist() == visits["grip"].tolist()


@pytest.mark.parametrize("write", [layouts.write_wide, layouts.write_redcap])
def test_progression_gets_same_visits_from_table_and_from_features(tmp_path, write):
    visits = layouts.draw_visits()
    visits.loc[1, ["updrs3", "updrs3_on"]] = [np.nan, 7]
    path, settings = write(visits, tmp_path), build_settings(tmp_path)
    features = inspect_custom_cohort(None, path, settings).features
    tables = (features[name] for name in ("participants", "items", "scores"))
    imported = build_imported_cohort("own", *tables, is_simulated=False).visits
    actual = read_custom_cohort(path, settings=settings).visits
    pd.testing.assert_frame_equal(actual.values, imported.values)
    pd.testing.assert_frame_equal(actual.metadata, imported.metadata)
    assert actual.values["updrs3"].tolist() == visits["updrs3"].fillna(7).tolist()
    assert actual.select_items(["NHY"]).values["NHY"].tolist() == visits["hoehn_yahr"].tolist()


def test_import_keeps_identifier_and_free_text_fields_out_of_features_and_summary(tmp_path):
    visits = layouts.draw_visits()
    path = layouts.write_redcap(visits, tmp_path)
    features, import_log = import_cohorts({}, None, path, table_settings=build_settings(tmp_path))
    summary = import_log.build_summary()
    reasons = {row["column"]: row["reason"] for row in summary["unused_columns"]}
    assert (reasons["chart"], reasons["remarks"]) == ("identifier", "free text")
    assert set(features["items"]["item"]) == {"grip"}
    assert [usage["column"] for usage in summary["columns"]] == list(pd.read_csv(path))
    assert "sub-0" not in json.dumps(summary, default=int)


def test_bids_error_names_sessions_file_and_inputs_list_sidecar(tmp_path):
    layouts.write_bids(layouts.draw_visits(), tmp_path)
    path = tmp_path / "sub-00001/sub-00001_sessions.tsv"
    path.write_text("session_id\tacq_time\nses-01\tsoon\n")
    (problem,) = inspect_custom_cohort(None, tmp_path / "phenotype").problems
    assert problem.startswith(f"{path}, column acq_time, row 2: 'soon' is not a date")
    assert {path, tmp_path / "participants.json"} < set(list_input_files(tmp_path))


def test_participants_table_is_completed_from_visits(tmp_path):
    visits = layouts.draw_visits()
    (tmp_path / "listed.csv").write_text("participant,group\n00000,HC\n00001,PD\n00009,PD\n")
    path = layouts.write_wide(visits, tmp_path)
    features, import_log = import_cohorts({}, tmp_path / "listed.csv", path)
    participants = features["participants"]
    assert participants["group"].tolist() == ["control", "pd", "pd"]
    assert (
        participants["sex"].dropna().tolist()
        == visits.groupby("participant")["sex"].first()[:2].tolist()
    )
    assert set(features["items"]["participant"]) == {"00000", "00001"}
    assert import_log.build_summary()["unmatched_identifiers"] == 4

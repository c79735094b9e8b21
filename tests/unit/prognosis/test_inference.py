"""The saved model, inference, external validation and the participants' pages."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from nigra.datasets import load_visits
from nigra.exceptions import InputError
from nigra.prognosis.estimator import PrognosisModel
from nigra.prognosis.evaluation.external import validate_model
from nigra.prognosis.model import SavedPrognosis
from nigra.report.sections.prognosis.participant_pages import (
    build_file_names,
    write_participant_pages,
)
from nigra.stats.influence import compute_auc
from nigra.stats.survival.incidence import compute_censoring_weights
from nigra.tables.frames import read_frame
from tests.helpers.project import ROOT
from tests.unit.prognosis.cohorts import draw_tables

FORMAT_1_PATH = ROOT / "tests/unit/prognosis/model_format_1.json"
RISKS = [0.3755, 0.7318, 0.4042, 0.7636]
FORECAST = [36.81, 25.15, 49.03]
PATIENT = pd.DataFrame(
    {
        "participant": "new",
        "month": [0, 11],
        "age": [70, 70.9],
        "motor": [20, 26],
        "marker": [8.5, 9.5],
    }
)


@pytest.fixture(scope="module")
def frozen():
    """The file was saved by the first release with prognosis. Never write it again."""
    estimator = PrognosisModel()
    estimator.model_ = SavedPrognosis.read_json(FORMAT_1_PATH)
    return estimator


def test_format_1_predicts_as_released_and_is_written_unchanged(frozen, tmp_path):
    tables = frozen.predict_report(load_visits(PATIENT)).tables
    assert tables["risks"]["risk"].tolist() == pytest.approx(RISKS, abs=1e-4)
    assert tables["forecasts"].iloc[-1][["value", "low", "high"]].tolist() == pytest.approx(
        FORECAST, abs=1e-2
    )
    frozen.model_.save(tmp_path)
    assert json.loads((tmp_path / "prognosis.json").read_text()) == json.loads(
        FORMAT_1_PATH.read_text()
    )


@pytest.mark.slow
def test_saved_model_has_no_identifier_event_time_or_row(estimator, tables, tmp_path):
    text = (estimator.save(tmp_path / "models") / "prognosis.json").read_text()
    assert estimator.disclosure_problem_ is None
    assert not re.search(r"p\d{4}", text)
    numbers = set(map(float, re.findall(r"\d+\.\d+(?:e-?\d+)?", text)))
    months = tables[1]["month"]
    assert not numbers & set(months[(months > 10) & (months.round(1) != months)])
    assert max(array.count(",") for array in re.findall(r"\[[^\[\]{]*\]", text)) < 20


@pytest.mark.slow
def test_small_cohort_with_many_items_fails_disclosure_audit():
    visits = draw_tables(40)[0].query("month < 20")
    rng = np.random.default_rng(0)
    participants = pd.factorize(visits["participant"])[0]
    items = rng.normal(size=(40, 100))[participants] + rng.normal(0, 0.1, (len(visits), 100))
    visits = visits.join(pd.DataFrame(items, visits.index).add_prefix("sign_"))
    scores = [f"sign_{index}" for index in range(7)]
    estimator = PrognosisModel(scores=scores, landmarks=[0], horizons=[12], folds=5)
    assert "membership AUC" in estimator.fit(load_visits(visits)).disclosure_problem_


def test_prediction_is_independent_of_batch_and_of_later_visits(frozen):
    visits = draw_tables(30, seed=5)[0]
    batch = frozen.predict(load_visits(visits)).query("participant == 'p0003'")
    alone = frozen.predict(load_visits(visits.query("participant == 'p0003' and month <= 12")))
    assert len(alone) == 4
    pd.testing.assert_frame_equal(alone, batch.reset_index(drop=True), check_exact=True)


def test_prediction_omits_unreached_landmark_and_past_event(frozen):
    assert set(frozen.predict(load_visits(PATIENT[:1]))["landmark"]) == {0}
    events = pd.DataFrame({"participant": ["new"], "event": "fall", "month": 5, "status": 1})
    tables = frozen.predict_report(load_visits(PATIENT), events).tables
    assert set(tables["risks"]["landmark"]) == {0}
    (record,) = tables["participants"].to_dict("records")
    assert (record["landmark"], record["reached"]) == (12, ["fall"])
    assert record["missing"] == ["male", "unrelated"]


def test_participant_without_model_inputs_is_excluded(frozen):
    visits = pd.concat([PATIENT, pd.DataFrame({"participant": ["other"], "month": 0, "moca": 25})])
    result = frozen.predict_report(load_visits(visits))
    assert result.scored_count == 1
    assert result.exclusions["participant"].tolist() == ["other"]
    assert "lacks 1 of" in result.notes[0]
    assert frozen.predict_report(load_visits(visits[-1:])).scored_count == 0


@pytest.mark.parametrize(("column", "factor"), [("marker", 88), ("motor", 0.01), ("unrelated", 10)])
def test_other_units_are_rejected(frozen, column, factor):
    visits = draw_tables(30, seed=5)[0]
    with pytest.raises(InputError, match=f"^{column} is from .* in the training data"):
        frozen.predict(load_visits(visits.assign(**{column: visits[column] * factor})))


@pytest.mark.slow
def test_external_validation_recovers_planted_accuracy(frozen):
    visits, events = draw_tables(400, seed=6)
    result = validate_model(
        frozen.model_, load_visits(visits).tables, read_frame(events, "events"), False
    )
    outcomes = {outcome["name"]: outcome for outcome in result.outcomes}
    marker = visits.groupby("participant")["marker"].first().to_numpy()
    oracle = compute_auc(marker, *compute_censoring_weights(events["month"], events["status"], 36))
    assert outcomes["fall_0_36"]["discrimination"]["value"] == pytest.approx(oracle.value, abs=0.02)
    assert 0.85 < outcomes["motor_12_36"]["coverage"]["value"] < 0.95
    assert result.comparison["is_training_cohort"] is False
    result = validate_model(frozen.model_, load_visits(PATIENT).tables, None, False)
    assert all(outcome["obstacle"] for outcome in result.outcomes)


def test_external_validation_lists_late_first_assessment(frozen):
    milestones = pd.DataFrame(
        {"participant": ["new"], "milestone": "fall", "first_month": np.nan}
    ).assign(first_assessed_month=11.0, last_free_month=11.0)
    features = load_visits(PATIENT).tables | {"milestones": milestones}
    assert validate_model(frozen.model_, features, None, False).exclusions.to_numpy().tolist() == [
        ["new", "first assessed for the event fall after the landmark at month 0"]
    ]


def test_pages_escape_identifiers_and_replace_only_earlier_pages(frozen, tmp_path):
    name, index_path = "../<b>x</b>", tmp_path / "participants.html"
    for participant in ("earlier", name):
        result = frozen.predict_report(load_visits(PATIENT.assign(participant=participant)))
        write_participant_pages(result, frozen.model_, index_path, ROOT / "workflow/report")
        (tmp_path / "participants/notes.html").touch()
    path = tmp_path / BeautifulSoup(index_path.read_text(), "html.parser").a["href"]
    assert set(tmp_path.rglob("*.html")) == {index_path, path, tmp_path / "participants/notes.html"}
    page = BeautifulSoup(path.read_text(), "html.parser")
    text = " ".join(page.main.get_text().split())
    assert page.h1.string == f"Prognosis for participant {name}"
    risk = result.tables["risks"]["risk"].iloc[-1]
    for expected in [
        "For research only",
        "NSD-ISS stage: unknown",
        f"{risk:.0%}",
        "unrelated",
        "AUC",
    ]:
        assert expected in text
    assert len(page.select("svg circle")) == 2


@given(
    st.lists(
        st.text("aA1 ./\\:<é\0", min_size=1, max_size=300)
        | st.sampled_from(["a", "A", "NUL", ".."]),
        unique=True,
    )
)
def test_file_names_are_safe_and_distinct_without_case(participants):
    names = list(build_file_names(participants).values())
    assert len({name.casefold() for name in names}) == len(participants)
    assert all(
        re.fullmatch(r"(?!nul\.)\w[\w.-]{0,70}\.html", name, re.ASCII | re.I) for name in names
    )


def test_percentiles_follow_deciles(frozen):
    reference = frozen.model_.risks[0]
    values = [0, reference.deciles[4], 1, np.nan]
    np.testing.assert_array_equal(reference.compute_percentiles(values), [5, 50, 95, np.nan])

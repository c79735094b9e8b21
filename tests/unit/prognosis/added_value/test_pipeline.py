from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.prognosis.added_value.features import extract_measurements
from nigra.prognosis.added_value.pipeline import analyze_added_value
from nigra.prognosis.added_value.predictors import read_predictors
from nigra.tables.reader import read_table
from nigra.tables.store import conform_to_schema
from tests.unit.prognosis.trials.simulated_trials import Population

SCORES = conform_to_schema(
    "scores",
    pd.DataFrame(
        {
            "participant": ["p00000", "p00000", "p00001"],
            "visit": ["first", "second", "first"],
            "month": [0.0, 12.0, 0.0],
            "date": pd.to_datetime(["2015-03-01", "2016-03-01", "2017-06-01"]),
            "motor_subtype": ["pigd", "tremor_dominant", None],
        }
    ),
)


@pytest.fixture(scope="module")
def inputs():
    cohort, arguments = Population().draw_cohort(0, 200)
    return cohort, arguments["risks"].set_index("participant")["risk"]


@pytest.fixture
def parse_table(tmp_path):
    def parse_text(text):
        (path := tmp_path / "markers.csv").write_text(text)
        return read_table(path)

    return parse_text


@pytest.mark.parametrize(
    ("column", "baseline", "later"),
    [
        ("month", "0", "2"),
        ("month", "-2", ""),
        ("date", "2015-03-20", "2017-09-01"),
        ("visit", "first", "second"),
        ("visit", "Screening", "V08"),
        ("visit", "Month 0", "Week 6"),
        ("visit", "Baseline visit", "Year 1"),
    ],
)
def test_read_predictors_omits_rows_after_landmark(inputs, parse_table, column, baseline, later):
    rows = f"p00000,{later},7\np00000,{baseline},1.5\np00001,{later},9\nx,{baseline},3\n"
    result = read_predictors(
        "a", parse_table(f"participant,{column},gfap\n{rows}"), inputs[0], SCORES, 0
    )
    assert result.measurement.values.to_dict() == {"gfap": {"p00000": 1.5}}
    assert list(result.measurement.reasons.index) == ["p00001"]
    assert (result.late_row_count, result.unmatched_ids, result.unused_columns) == (2, ["x"], [])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("landmark", "expected"), [(0, 2), (12, 3)])
def test_read_predictors_orders_labels(inputs, parse_table, landmark, expected, order):
    rows = ["Screening,0,4", "Enrollment,1,5", "Baseline,2,", "Month 6,3,", "BL + 2 years,4,8"]
    rows = rows[::order]
    table = parse_table("participant,visit,gfap,nfl\n" + "".join(f"p00000,{r}\n" for r in rows))
    values = read_predictors("a", table, inputs[0], SCORES, landmark).measurement.values
    assert values.loc["p00000"].to_dict() == {"gfap": expected, "nfl": 5}


def test_read_predictors_omits_dates_that_cohort_cannot_relate_to_baseline(inputs, parse_table):
    table = parse_table("participant,date,gfap\np00005,2015-03-01,2\n")
    assert read_predictors("a", table, inputs[0], SCORES, 0).measurement.values.empty


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("participant,gfap\np00000,1\np00000,2\n", "row 3: 'p00000' is also in row 2"),
        ("participant,month,gfap\np00000,0,1\np00000,0,2\n", "row 3: 'p00000' has an earlier row"),
        ("participant,month,gfap\np00000,0,1\n,0,2\n", "row 3: '' is empty"),
        ("participant,gfap\n17,1\n", "no identifier is among the participants"),
        ("participant,site\np00000,1\n", "no column of measurements"),
        ("participant,gfap\np00000,1\np00001,2\np00002,high\n", "column gfap, row 4: 'high'"),
    ],
)
def test_read_predictors_names_cause_of_error(inputs, parse_table, text, expected):
    with pytest.raises(InputError, match=expected):
        read_predictors("a", parse_table(text), inputs[0], SCORES, 0)


def test_analyze_added_value_ranks_tables_and_drops_copy_of_outcome(inputs, parse_table):
    cohort, marker = inputs
    noise = pd.Series(np.random.default_rng(5).normal(size=200), marker.index)
    has_event = cohort.events.set_index("participant")["status"].eq(1).astype(int)
    frames = {
        "noise": pd.DataFrame({"gfap": noise, "x2": has_event}),
        "category": pd.DataFrame(
            {"assay": marker.gt(marker.median()).map({True: "Pos", False: "neg"})}
        ),
        "marker": marker.to_frame("ptau217"),
    }
    tables = {name: parse_table(frame.to_csv()) for name, frame in frames.items()}
    result = analyze_added_value(cohort, {}, tables, scores=["updrs3"], landmark=0, horizon=60)
    assert [(row["predictors"], set(row["gains"])) for row in result.summary["ranking"]] == [
        ("marker", {"updrs3", "fall"}),
        ("category", {"updrs3", "fall"}),
        ("noise", set()),
    ]
    assert result.unused_columns["column"].tolist() == ["x2"]
    assert "p00" not in str(result.summary)


def test_extract_measurements_uses_no_row_after_landmark(inputs):
    keys = pd.DataFrame({"participant": "p00000", "month": [-2.0, 12.0]})
    frames = {
        "stages": keys.assign(
            nsd_stage="4",
            nsd_stage_prospective=[None, "4"],
            saa_positive=True,
            saa_positive_prospective=[False, True],
        ),
        "assays": keys.assign(analyte="nfl", value=[10.0, 30.0]),
        "dat": keys.assign(reference="occipital", putamen_left=[1.0, 0.5], caudate_left=[2.0, 1.0]),
        "freesurfer": keys.assign(measure="thickness", region="insula", value=[3.0, 2.0]),
        "genetics": keys[["participant"]][:1].assign(marker="apoe", text="e4/e4"),
    }
    features = {name: conform_to_schema(name, frame) for name, frame in frames.items()}
    measurements, absent = extract_measurements(inputs[0], features | {"scores": SCORES}, 0)
    assert {m.name: m.values.loc["p00000"].dropna().tolist() for m in measurements} == {
        "TD/PIGD": ["PIGD"],
        "SAA": ["negative"],
        "Genotype": [2],
        "NfL": [10],
        "DaT binding": [1, 2],
        "MRI (FreeSurfer)": [3],
    }
    assert absent == ["Fereshtehnejad subtype", "NSD-ISS stage"]


def test_analyze_added_value_has_no_tests_without_outcomes(inputs, parse_table):
    cohort = replace(inputs[0], events=inputs[0].events[:0])
    tables = {"marker": parse_table(inputs[1].to_csv())}
    result = analyze_added_value(cohort, {}, tables, scores=[], landmark=0, horizon=60)
    assert (result.summary["ranking"], len(result.exclusions)) == ([], 0)


@pytest.mark.parametrize("times", [{}, {"month": 0}])
def test_read_predictors_drops_numeric_and_text_outcomes(inputs, parse_table, times):
    cohort, marker = inputs
    events = cohort.events.set_index("participant")
    frame = marker.to_frame("gfap").assign(
        assay=np.resize(["positive", "negative", "unclear"], 200),
        x1=np.where(events["status"] == 1, "fell", np.resize(["active", "lost"], 200)),
        x2=events["month"],
        **times,
    )
    result = read_predictors("a", parse_table(frame.to_csv()), cohort, SCORES, 0)
    assert list(result.measurement.values) == ["assay", "gfap"]
    assert [entry["column"] for entry in result.unused_columns] == ["x1", "x2"]


def test_marker_of_diagnostic_group_adds_nothing_to_baseline(inputs, parse_table):
    cohort, risk = inputs
    is_patient = risk > risk.median()
    marker = is_patient + np.random.default_rng(0).normal(0, 0.1, 200)
    participants = cohort.participants.assign(group=np.where(is_patient, "pd", "prodromal"))
    tables = {"marker": parse_table(marker.to_csv())}
    pooled, grouped = (
        analyze_added_value(each, {}, tables, scores=["updrs3"], landmark=0, horizon=60).summary
        for each in (cohort, replace(cohort, participants=participants))
    )
    assert pooled["ranking"][0]["gains"]
    assert not grouped["ranking"][0]["gains"]
    assert "group" in grouped["design"]["covariates"]


def test_constant_score_is_not_tested(inputs, parse_table):
    cohort, marker = inputs
    months = cohort.visits.index.get_level_values("month")
    index = [cohort.visits.index.get_level_values("participant"), months * 1.013]
    cohort = replace(cohort, visits=cohort.visits.assign(updrs3=5.3).set_index(index))
    tables = {"marker": parse_table(marker.to_csv())}
    result = analyze_added_value(cohort, {}, tables, scores=["updrs3"], landmark=0, horizon=60)
    assert result.summary["tests"][0]["reason"] == "No variation beyond the baseline"

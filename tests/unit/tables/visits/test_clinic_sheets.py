import numpy as np
import openpyxl
import pytest

from nigra.cohorts.inspection import inspect_custom_cohort
from nigra.progression.inputs.loader import read_custom_cohort
from nigra.tables.visits.item_names import find_non_symptoms


def get_usages(inspection):
    return {usage.column: usage for usage in inspection.columns}


def test_merged_cells_apply_to_all_their_rows(tmp_path):
    workbook = openpyxl.Workbook()
    for row in [
        ["Clinic"],
        ["id", "month", "state", "updrs3"],
        ["007", 0, "OFF", 30],
        [None, None, "ON", 20],
        [None, 12, "OFF", 33],
    ]:
        workbook.active.append(row)
    for cell_range in ["A1:D1", "A3:A5", "B3:B4"]:
        workbook.active.merge_cells(cell_range)
    workbook.save(tmp_path / "visits.xlsx")
    scores = inspect_custom_cohort(None, tmp_path / "visits.xlsx").features["scores"]
    assert scores["participant"].tolist() == ["007", "007"]
    np.testing.assert_equal(
        scores[["month", "updrs3", "updrs3_on"]].to_numpy(), [[0, 30, 20], [12, 33, np.nan]]
    )


@pytest.mark.parametrize(("header", "expected"), [("Medication status", np.nan), ("DBS", 20)])
def test_state_column_is_detected_by_its_labels(import_text, header, expected):
    scores = import_text(f"id,{header},updrs3", "a,Off,30", "b,On,20")["scores"]
    np.testing.assert_equal(scores["updrs3"].to_numpy(), [30, expected])


def test_state_may_precede_the_score_in_a_header(import_text):
    scores = import_text("id,OFF UPDRS III,ON_UPDRS3", "a,30,20")["scores"]
    assert scores[["updrs3", "updrs3_on"]].to_numpy().tolist() == [[30, 20]]


def test_score_without_state_takes_the_off_value(import_text):
    scores = import_text("id,month,state,updrs2", "a,0,ON,7", "a,0,OFF,10", "a,12,ON,8")["scores"]
    assert scores["updrs2"].tolist() == [10, 8]


def test_original_updrs_items_keep_their_names(import_text):
    items = import_text("id,updrs3_18,updrs3_19,mds_updrs_3_18", "a,1,2,3")["items"]
    assert dict(items[["item", "value"]].to_numpy()) == {
        "updrs3_18": 1,
        "updrs3_19": 2,
        "NP3RTCON": 3,
    }


def test_mds_updrs_takes_precedence_over_updrs(import_text):
    assert import_text("id,updrs3,mds_updrs3", "a,20,27")["scores"]["updrs3"].tolist() == [27]


def test_last_item_of_a_scale_is_not_its_total(import_text):
    header = ",".join(f"gds_{number}" for number in range(1, 16))
    features = import_text(f"id,{header},gds_total", "a," + "1," * 15 + "15")
    assert features["scores"]["gds"].tolist() == [15]
    assert len(features["items"]) == 15


def test_ordinal_words_are_ranks(import_text):
    items = import_text("id,fatigue,side", "a,None,left", "b,Severe,right", "c,mild,left")["items"]
    assert items["value"].tolist() == [0, 3, 1]


def test_personal_numbers_are_no_items(import_text):
    items = import_text(
        "id,month,NHS Number,insurance,birth_month,grip",
        "a,0,4857,99887766,3,300",
        "a,12,4857,99887766,3,290",
        "b,0,1234,11887766,7,250",
    )["items"]
    assert set(items["item"]) == {"grip"}


def test_times_and_doses_are_no_symptoms():
    names = ["Disease duration (months)", "days_since_surgery", "levodopa_dose", "weight2"]
    assert list(find_non_symptoms([*names, "sleep_duration", "stage", "tug_time"])) == names


@pytest.mark.parametrize("cell", ["<0.5", "9999"])
def test_unreadable_optional_column_is_unused(inspect_text, cell):
    lines = ["id,updrs3,crp", f"x,ND,{cell}", *(f"p{n},{20 + n},{n}.5" for n in range(8))]
    inspection = inspect_text(*lines)
    assert inspection.problems == []
    assert get_usages(inspection)["crp"].role == "unused"
    assert any("The column crp has a value" in note for note in inspection.notes)
    (problem,) = inspect_text(*lines, feature_columns=["crp"]).problems
    assert f"column crp, row 2: '{cell}'" in problem


def test_missing_code_in_many_columns_is_an_error(inspect_text):
    lines = [f"p{n},20,{n}.5,{n}.5,{n}.5" for n in range(8)]
    (problem,) = inspect_text("id,updrs3,a,b,c", "x,20,999,999,999", *lines).problems
    assert "missing_codes" in problem


def test_progression_visits_need_no_sex_codes_and_keep_constant_items(tmp_path):
    path = tmp_path / "visits.csv"
    lines = [f"p{n},1,{month},smell,{n}" for n in range(6) for month in (0, 12, 24)]
    path.write_text("\n".join(["participant,sex,month,item,value", *lines]))
    assert inspect_custom_cohort(None, path, setting="progression.visits").problems == []
    assert list(read_custom_cohort(path).visits.values.columns) == ["smell"]


def test_survival_status_is_no_group(import_text):
    features = import_text(
        "id,futime,status,day,bili", "1,400,2,0,14.5", "1,400,2,192,21.3", "2,5169,0,0,1.1"
    )
    assert features["participants"]["group"].tolist() == ["pd", "pd"]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        # The first column has one value per participant.
        (["date,visit_date", "2018-01-01,2019-01-01", ",2020-01-01"], [0, 12]),
        (["years,year", "5.5,0", "5.5,1"], [0, 12]),
        (["visit,date", "Screening,2018-11-01", "Visit 1,2019-01-01"], [-2, 0]),
        (["visit,date", "Screening,2018-01-01", "Visit 1,2019-01-01"], [0, 12]),
        (
            ["visit,date", "Unscheduled,2019-01-01", "Unscheduled,2019-01-29", "Unscheduled,"],
            [0, 1, np.nan],
        ),
    ],
)
def test_months_count_from_baseline(import_text, lines, expected):
    rows = [f"a,{20 + index},{line}" for index, line in enumerate(lines[1:])]
    scores = import_text(f"id,updrs3,{lines[0]}", *rows)["scores"]
    np.testing.assert_equal(scores["month"].to_numpy(), expected)


def test_placeholder_date_is_an_error(inspect_text):
    lines = ["a,2019-01-01,20", "a,1900-01-01,22", "b,2019-05-01,21"]
    (problem,) = inspect_text("id,date,updrs3", *lines).problems
    assert "row 3: '1900-01-01' is over 40 years" in problem


def test_duration_refers_to_baseline(import_text):
    features = import_text("id,month,duration,moca", "a,0,,27", "a,12,4,26", "a,24,5,25")
    assert features["participants"]["duration"].tolist() == [3]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("P7,Year 1,2020-01-01,M,22", "differ from another only in letter case or leading zeros"),
        ("P07,Year 1,2020-01-01,F,22", "whose sex differs between rows: 1"),
        ("P07,Year 1,2002-01-01,M,22", "from the time that their label states: 1"),
    ],
)
def test_inconsistent_rows_are_noted(inspect_text, row, expected):
    notes = inspect_text("id,visit,date,sex,updrs3", "P07,Baseline,2019-01-01,M,20", row).notes
    assert any(expected in note for note in notes)


def test_changing_categories_are_indicator_items(import_text):
    lines = [
        f"p{n},{month},{'drug' if n < 5 else 'placebo'},{edema},{'xy'[n == month == 0]},Dr {month}"
        for n in range(10)
        for month, edema in [(0, "none"), (12, "Treated")]
    ]
    items = import_text("id,month,therapy,edema,rare,Seen by", *lines)["items"]
    assert items.groupby(["item", "month"])["value"].mean().to_dict() == {
        ("edema (choice=none)", 0): 1,
        ("edema (choice=none)", 12): 0,
        ("edema (choice=treated)", 0): 0,
        ("edema (choice=treated)", 12): 1,
    }


def test_follow_up_columns_are_later_visits(import_text):
    features = import_text("id,date_bl,moca_bl,Date_FU1,MoCA_FU1", "a,2019-01-01,27,2020-07-01,25")
    assert features["scores"][["month", "moca"]].to_numpy().tolist() == [[0, 27], [18, 25]]


def test_ambiguous_birth_dates_are_noted(inspect_text):
    notes = inspect_text("id,dob,date,moca", "a,03/04/1950,2019-01-01,27").notes
    assert any("Cells of dob that are no unambiguous date" in note for note in notes)


def test_mixed_date_orders_are_an_error(inspect_text):
    (problem,) = inspect_text("id,date,moca", "a,23/04/2019,27", "b,04/25/2019,26").problems
    assert "mixes the orders of day and month" in problem


def test_rows_that_differ_only_in_an_optional_column_are_one_visit(inspect_text):
    inspection = inspect_text("id,month,moca,pulse", "a,0,27,60", "a,0,27,64")
    assert inspection.problems == []
    assert get_usages(inspection)["pulse"].detail == "several values per visit"
    assert inspection.features["scores"]["moca"].tolist() == [27]

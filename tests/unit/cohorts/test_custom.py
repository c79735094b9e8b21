from dataclasses import replace
from functools import partial

import pytest

from nigra.cohorts.custom import import_custom_cohort
from nigra.cohorts.import_log import ImportLog
from nigra.exceptions import InputError
from nigra.tables.participants import read_participants
from nigra.tables.reader import read_table
from nigra.tables.settings import DEFAULT_SETTINGS
from tests.unit.tables.suggestions import get_suggested_settings, parse_settings


def read_participant_csv(tmp_path, text):
    (tmp_path / "participants.csv").write_text(text)
    return read_participants(read_table(tmp_path / "participants.csv"))[0]


def test_read_participants_accepts_common_labels(tmp_path):
    participants = read_participant_csv(
        tmp_path, "Subject,Group,Gender\na,Parkinson's,F\nb,HC,male\nc,RBD.,m\n"
    )
    assert participants["group"].tolist() == ["pd", "control", "rbd"]
    assert participants["sex"].tolist() == ["female", "male", "male"]


def test_read_participants_defaults_to_patient_group(tmp_path):
    assert read_participant_csv(tmp_path, "participant\na\n")["group"].tolist() == ["pd"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,sex\na,1\n", "column sex, row 2: '1'.*female, male"),
        ("participant,age\na,-99\n", "is not from 0 to 125"),
        ("participant,age\n", "no rows"),
    ],
)
def test_read_participants_rejects_invalid_table(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_participant_csv(tmp_path, text)


def read_score_csv(tmp_path, text):
    (tmp_path / "scores.csv").write_text(text)
    return import_custom_cohort(None, tmp_path / "scores.csv", ImportLog())["scores"]


def test_import_custom_cohort_adds_total_and_keeps_missing_values(tmp_path):
    text = (
        "Subject;Date;UPDRS I;updrs_2;MDS-UPDRS Part III\n007;1.3.2021;1;2;3\n007;1.3.2020;1;;3\n"
    )
    scores = read_score_csv(tmp_path, text)
    assert scores[["participant", "month"]].to_numpy().tolist() == [["007", 0], ["007", 12]]
    assert scores["updrs_total"].fillna(-1).tolist() == [-1, 6]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("participant,updrs3\na,-99\n", "row 2.*not from 0 to 132"),
        ("participant,MoCA\na,28\nb,99\n", "column MoCA, row 3.*not from 0 to 31"),
        ("participant,updrs3\na,1\na,2\n", "row 3.*other scores"),
        ("participant,speed\n", "no rows"),
    ],
)
def test_import_custom_cohort_rejects_invalid_table(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_score_csv(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "months"),
    [
        ("visit,date\nSC,2012-01-25\nBL,2012-03-15\nV12,2017-03-15", [-2, 0, 60]),
        ("visit,date\nSC,2012-01-25\nV1,2012-03-15", [0, 2]),
        ("month\n60\n0", [0, 60]),
        ("month,date\n3,2012-03-15\n4,2017-04-15", [0, 61]),
    ],
)
def test_import_custom_cohort_counts_months_from_baseline(tmp_path, text, months):
    header, *rows = text.splitlines()
    lines = [f"participant,moca,{header}", *(f"a,27,{row}" for row in rows)]
    assert read_score_csv(tmp_path, "\n".join(lines))["month"].tolist() == months


def import_scores(tmp_path, text, settings=DEFAULT_SETTINGS, participants=None):
    (tmp_path / "scores.csv").write_text(text)
    import_log = ImportLog(table_settings=settings)
    features = import_custom_cohort(participants, tmp_path / "scores.csv", import_log)
    return features, import_log.build_tables()["unused_columns"]


def test_import_custom_cohort_uses_or_lists_every_column(tmp_path):
    text = (
        "record_id,redcap_event_name,visit_date,sex,hy_stage,moca_total,MoCA,ledd_mg,grip\n"
        "1,screening_arm_1,2020-01-01,,1,20,28,0,5\n"
        "1,baseline_arm_1,2020-03-01,2,2,20,27,300,5\n"
    )
    (settings,) = get_suggested_settings(lambda: import_scores(tmp_path, text), "sex, row 3")
    features, unused = import_scores(tmp_path, text, settings)
    assert features["participants"]["sex"].tolist() == ["female"]
    assert features["scores"][["month", "hoehn_yahr", "moca", "ledd"]].to_numpy().tolist() == [
        [-2, 1, 28, 0],
        [0, 2, 27, 300],
    ]
    assert features["items"][["item", "value"]].to_numpy().tolist() == [["grip", 5], ["grip", 5]]
    assert unused[["column", "reason"]].to_numpy().tolist() == [
        ["moca_total", "MoCA is used as moca"]
    ]


def test_import_custom_cohort_applies_missing_codes_except_to_identifiers(tmp_path):
    settings = parse_settings(
        "data: {missing_codes: [999, 9999, ND, 1900-01-01], columns: {date: seen_on}}"
    )
    text = "participant,seen_on,moca,ledd,bmi\n1,2020-01-01,20,1.5,22\n"
    text += '999,1900-01-01,999.0,"9,999",nd\n'
    scores = import_scores(tmp_path, text, settings)[0]["scores"].set_index("participant")
    assert scores[["date", "moca", "ledd", "bmi"]].count(axis=1).to_dict() == {"1": 4, "999": 0}


def test_import_custom_cohort_suggests_yaml_with_declared_codes(tmp_path):
    text = "participant,moca,ess\na,99,-9\nb,20,3\n"
    for declared in "[-9]", "{ess: [-9]}":
        action = partial(
            import_scores, tmp_path, text, parse_settings(f"data: {{missing_codes: {declared}}}")
        )
        missing, _ = get_suggested_settings(action, "not from 0 to 31")
        # A list for all columns stays in the file, beside the new section.
        missing = replace(missing, missing_codes=missing.missing_codes or [-9])
        assert (
            import_scores(tmp_path, text, missing)[0]["scores"][["moca", "ess"]].count().sum() == 2
        )


def test_import_custom_cohort_takes_missing_groups_from_scores(tmp_path):
    (tmp_path / "participants.csv").write_text("participant\na\nb\n")
    text = "participant,dx,moca\na,PD,20\nb,HC,29\n"
    features, _ = import_scores(tmp_path, text, participants=tmp_path / "participants.csv")
    assert features["participants"]["group"].tolist() == ["pd", "control"]


def test_import_custom_cohort_suggests_yaml_for_unknown_identifier_header(tmp_path):
    text = "Kennung,moca\n007,20\n"
    (settings,) = get_suggested_settings(lambda: import_scores(tmp_path, text), "no column named")
    assert import_scores(tmp_path, text, settings)[0]["scores"]["participant"].tolist() == ["007"]

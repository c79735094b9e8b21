"""Detection of the group column, and the meaning of its labels."""

import pytest

from nigra.exceptions import InputError
from nigra.tables.columns.vocabulary import identify_group
from nigra.tables.participants import read_participants
from nigra.tables.settings import DEFAULT_SETTINGS, TableSettings
from tests.unit.tables.suggestions import get_suggested_settings, parse_settings

LABELS = {
    "pd": "PD|Parkinson’s Disease|iPD|PwP|PD-MCI|PD_NC|PDD|PD-FOG-|de novo PD|PD without MCI",
    "control": "CTL|NC|CN|non-PD|HC|Healthy Controls|Ctrl.|healthy volunteer|age-matched control",
    None: "1|0|PD-|nPD|MCI|suspected PD|PD relative|PD control|pre-PD|atypical PD|P|C|parkinsonism",
}


@pytest.fixture
def read_groups(read_content):
    def read_groups(header, rows, settings=DEFAULT_SETTINGS):
        lines = [f"s{index},{row}" for index, row in enumerate(rows.split("|"))]
        table = read_content("\n".join([f"participant,{header}", *lines]), settings)
        return read_participants(table)[0]["group"].fillna("?").tolist()

    return read_groups


@pytest.mark.parametrize(("expected", "labels"), LABELS.items())
def test_identify_group_maps_labels(expected, labels):
    assert [label for label in labels.split("|") if identify_group(label) != expected] == []


@pytest.mark.parametrize(
    "header", ["dx", "cohort", "Status", "Research Group", "arm", "state", "patient", "kategorie"]
)
def test_find_group_columns_recognizes_labels_under_any_header(read_groups, header):
    assert read_groups(header, "PD|CTL|RBD|") == ["pd", "control", "rbd", "?"]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("marital_status,age_group,blood_group", "1,1,A|2,2,B"),
        ("status,cohort", "enrolled,discovery|withdrew,validation"),
        ("father_diagnosis,state,mri", "PD,NC,normal|healthy,NY,abnormal"),
        ("depression_diagnosis,dx_side", "1,1|0,2"),
        ("cohort,dx", "Oslo,0.25|Oslo,1.5"),
        ("group,diagnosis", "A,PD|B,PD"),
    ],
)
def test_find_group_columns_ignores_unrelated_categories(read_groups, header, rows):
    assert read_groups(header, rows) == ["pd", "pd"]


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("group", "1|0", ["pd", "control"]),
        ("cohort", "1.0|2.0", ["pd", "control"]),
        ("Group (1=PD; 0=HC)", "1|0", ["pd", "control"]),
        ("dx_baseline", "1|0", ["pd", "control"]),
        ("PD (y/n)", "yes|no", ["pd", "control"]),
        ("is_pd", "yes|no", ["pd", "control"]),
        ("cohort,dx", "PD,1|PD,0", ["pd", "control"]),
        ("diagnosis", "PD|{x}: #y", ["pd", "other"]),
        ("kategorie", "PD|Gesund", ["pd", "other"]),
    ],
)
def test_find_group_columns_suggests_settings_for_unknown_labels(
    read_groups, header, rows, expected
):
    pattern = r"table\.csv, column .+, row \d: .* is not a known group"
    coded, ignored = get_suggested_settings(lambda: read_groups(header, rows), pattern)
    assert read_groups(header, rows, coded) == expected
    assert read_groups(header, rows, ignored) == ["pd", "pd"]


def test_find_group_columns_suggests_ignoring_column_in_one_file_only(read_groups, read_content):
    _, ignored = get_suggested_settings(lambda: read_groups("group", "A|B"), "known group")
    table = read_content("participant,group\na,PD\nb,HC", ignored, "other.csv")
    assert read_participants(table)[0]["group"].tolist() == ["pd", "control"]


def test_find_group_columns_rejects_conflict_until_column_is_mapped(read_groups):
    arguments = "group,diagnosis", "patient,PD|patient,MSA|control,HC"
    (settings,) = get_suggested_settings(lambda: read_groups(*arguments), "row 3.*disagree")
    assert read_groups(*arguments, settings) == ["pd", "msa", "control"]


def test_find_group_columns_rejects_patient_with_other_diagnosis(read_groups):
    with pytest.raises(InputError, match="disagree"):
        read_groups("group,diagnosis", "patient,MSA|control,")


def test_find_group_columns_uses_mapped_column_and_boolean_codes(read_groups):
    settings = parse_settings("data: {columns: {group: ill}, codes: {group: {yes: pd, no: HC}}}")
    assert read_groups("ill", "Yes|No", settings) == ["pd", "control"]
    assert not get_suggested_settings(lambda: read_groups("il", "1|0", settings), "no column ill")


def test_find_group_columns_treats_empty_column_as_unknown(read_groups):
    assert read_groups("group", "|n/a") == ["?", "?"]


def test_find_group_columns_accepts_extra_groups(read_groups):
    assert read_groups("group", "A|HC", TableSettings(extra_groups=["a"])) == ["a", "control"]


def test_find_group_columns_reads_identifiers_only_if_some_mean_control(read_content):
    def read_groups(identifiers, settings=DEFAULT_SETTINGS):
        table = read_content("\n".join(["participant", *identifiers.split()]), settings)
        return read_participants(table)[0].sort_index()["group"].tolist()

    assert read_groups("sub-hc1 sub-pd3") == ["control", "pd"]
    assert read_groups("HC01 HC02") == read_groups("NC01 NY01") == ["pd", "pd"]
    (settings,) = get_suggested_settings(lambda: read_groups("HC01 P01"), "row 3: 'P01' suggests")
    assert read_groups("HC01 P01", settings) == ["control", "pd"]


@pytest.mark.parametrize(
    ("study", "patient_count", "control_count"),
    [("ds002778", 15, 16), ("ds004584", 100, 49), ("ds005892", 33, 22)],
)
def test_read_participants_counts_groups_in_openneuro_tables(
    read_content, open_data, study, patient_count, control_count
):
    text = (open_data / f"exports/openneuro_{study}_participants.tsv").read_text()
    counts = read_participants(read_content(text))[0]["group"].value_counts(dropna=False)
    assert counts.to_dict() == {"pd": patient_count, "control": control_count}

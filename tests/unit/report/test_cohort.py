import pandas as pd

from nigra.report.common.cohort import build_characteristics_table, build_cohort_table
from nigra.report.loader import ReportInputs

COHORT_LABELS = {"ppmi": "PPMI", "pdbp": "PDBP", "third": "Third"}


def build_participants(**columns):
    defaults = {
        "cohort": "own",
        "participant": list("abcdef"),
        "group": "pd",
        "age": [50, 55, 60, 65, 70, 41],
        "sex": ["female"] * 2 + ["male"] * 4,
    }
    return pd.DataFrame(defaults | columns)


def get_columns(**fields):
    table = build_cohort_table(ReportInputs(cohort_labels=COHORT_LABELS, **fields))
    return {
        heading: [row[i] for row in table.rows] for i, heading in enumerate(table.headings) if i
    }


def test_build_cohort_table_suppresses_small_cells_and_rare_labels():
    participants = build_participants(group=["pd"] * 5 + ["a name typed here"])
    assert get_columns(participants=participants) == {
        "Parkinson's disease": [5, "40", "60.0 (7.9)"],
        "Other": [1, "–", "–"],
    }


def test_build_cohort_table_labels_replication_cohorts_only_beside_another():
    cohorts = ["third", "pdbp", "pdbp", "ppmi", "ppmi", "own"]
    participants = build_participants(cohort=cohorts, group=["pd"] * 5 + ["control"])
    assert list(get_columns(participants=participants).items()) == [
        ("Parkinson's disease", [2]),
        ("Controls", [1]),
        ("PDBP: Parkinson's disease", [2]),
        ("Third: Parkinson's disease", [1]),
    ]
    single_cohort = build_participants(cohort="pdbp")
    assert list(get_columns(participants=single_cohort)) == ["Parkinson's disease"]


def test_build_characteristics_table_counts_groups_without_participants_table():
    members = {"A": pd.Series(["a", "c"]), "B": pd.Series(["b"])}
    assert build_characteristics_table(ReportInputs(), members).rows == [["Participants", 2, 1]]
    assert get_columns() == {}


def test_build_characteristics_table_uses_baseline_and_suppresses_each_small_cell():
    baseline = pd.DataFrame(
        {"cohort": "ppmi", "participant": list("abcdef"), "visit": "BL", "month": 0.0}
    ).assign(moca=[20, 21, 22, 23, 25, 30], updrs3=[1, 2, 3, 4, None, 5])
    scores = pd.concat([baseline.assign(visit="V04", month=12.0, moca=0, updrs3=9), baseline])
    inputs = ReportInputs(participants=build_participants(cohort="ppmi"), scores=scores)
    members = {"Slow": pd.Series(list("abcde")), "Fast": pd.Series(["f"])}
    rows = {label: cells for label, *cells in build_characteristics_table(inputs, members).rows}
    assert rows["MoCA"] == ["22.2 (1.9)", "–"]
    assert rows["MoCA"][0].numbers == {"value": 22.2, "SD": 1.9, "n": 5}
    assert "MDS-UPDRS III" not in rows

import pandas as pd

from nigra.core.exclusions import ExclusionLog


def test_add_step_records_rows_and_flow_without_identifiers():
    log = ExclusionLog()
    log.add_step(pd.Index(["007", "008"]), "No baseline", 5)
    log.add_participants(["009"], "Unmatched")
    assert log.to_frame().to_dict("list") == {
        "participant": ["007", "008", "009"],
        "reason": ["No baseline", "No baseline", "Unmatched"],
    }
    assert log.flow == [{"step": "No baseline", "left_out": 2, "remaining": 5}]


def test_add_reasons_skips_missing_reasons_and_aligns_keys():
    log = ExclusionLog(("sample", "participant", "outcome"))
    participants = pd.Series({"s2": "b", "s1": "a"})
    log.add_reasons(pd.Series({"s1": None, "s2": "Control"}), participant=participants, outcome="y")
    log.add_reasons(pd.Series({"s1": None}), participant=participants, outcome="z")
    assert log.rows == [("s2", "b", "y", "Control")]


def test_to_frame_of_empty_log_has_columns():
    assert list(ExclusionLog(("sample",)).to_frame()) == ["sample", "reason"]

import pandas as pd

from nigra.tables.parsing.identifiers import match_identifier_case, match_identifiers


def test_match_identifier_case_changes_only_unambiguous_matches():
    actual = match_identifier_case(pd.Series(["pd01", "ab", "7"]), ["PD01", "AB", "Ab", "007"])
    assert actual.tolist() == ["PD01", "ab", "7"]


def test_match_identifiers_ignores_bids_formatting_only_if_unambiguous():
    actual = match_identifiers(["sub-PD01", "sub-A1", "x", "y"], ["PD_01", "A-1", "A_1", "x", "X"])
    assert actual == {"sub-PD01": "PD_01", "x": "x"}

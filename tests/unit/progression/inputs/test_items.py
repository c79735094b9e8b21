import numpy as np
import pandas as pd
import pytest

from nigra.progression.inputs.items import build_cohort_visits, get_item_instruments


def test_build_cohort_visits_computes_items_from_feature_tables():
    responses = [
        ("SC", "MCALION", 1, None), ("SC", "MCARHINO", 1, None), ("SC", "MCACAMEL", 0, None),
        ("SC", "NHY", 1, "untreated"), ("BL", "NHY", 2, "untreated"),
        ("BL", "SCAU17", 9, None), ("BL", "SCAU18", 1, None), ("BL", "SCAU20", 2, None),
        ("V04", "NHY", 2, "on"), ("V04", "NHY", 3, "off"), ("V04", "moca_naming", 1, None),
    ]  # fmt: skip
    scores = pd.DataFrame(
        {"visit": ["SC", "BL", "V04"], "month": [-2.0, 0, 12], "gds": [None, 4, 5]}
    )
    scores["date"] = pd.to_datetime(["2010-11-01", "2011-01-01", "2012-04-01"])
    features = {
        "participants": pd.DataFrame({"group": ["pd"]}),
        "items": pd.DataFrame(responses, columns=["visit", "item", "value", "state"]),
        "scores": scores.assign(lns=None, benton=None, stai_state=None, stai_trait=None),
    }
    visits = build_cohort_visits(
        {n: t.assign(participant="p") for n, t in features.items()}, "ppmi"
    )
    expected = {"NHY": [2, 3], "naming": [2, 1], "thermoregulatory": [4, np.nan], "gds": [4, 5]}
    pd.testing.assert_frame_equal(visits.values, pd.DataFrame(expected, dtype=float))
    assert visits.metadata["years"].tolist() == pytest.approx([0, 1.25], abs=0.01)
    assert visits.metadata["state"].tolist() == ["untreated", "off"]
    assert len(get_item_instruments()) == 122

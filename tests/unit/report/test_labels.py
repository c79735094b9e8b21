import re

import pytest

from nigra.report.labels import get_custom_label, get_inline_label, get_label
from nigra.resources import load_yaml
from nigra.tables.schemas import FEATURE_SCHEMAS


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("NP3BRADY", "Body bradykinesia (MDS-UPDRS III)"),
        ("MoCA total", "MoCA"),
        ("STAIAD17", "STAI item 17"),
        ("caudate_left", "Left caudate"),
        ("Right-Accumbens-area", "Right nucleus accumbens"),
        ("lh_superiorfrontal_3", "Left superior frontal 3"),
        ("left_grip", "left_grip"),
        ("PC(34:1)", "PC(34:1)"),
    ],
)
def test_get_label_spells_out_known_codes_only(name, expected):
    assert get_label(name) == expected


def test_get_custom_label_leaves_ambiguous_words():
    names = ["duration", "Attention", "np3gait"]
    assert list(map(get_custom_label, names)) == [*names[:2], "Gait (MDS-UPDRS III)"]


def test_get_inline_label_keeps_capitals_of_acronyms_eponyms_and_unknown_names():
    actual = map(get_inline_label, ["onset_age", "moca", "hoehn_yahr", "Gait speed"])
    assert list(actual) == ["age at onset", "MoCA", "Hoehn and Yahr stage", "Gait speed"]


def test_every_progression_item_score_and_analyte_has_label():
    names = set(load_yaml("ppmi/assays.yaml")["analytes"])
    for instrument in load_yaml("progression_items.yaml")["instruments"].values():
        names |= {*instrument.get("items", "").split(), *instrument.get("sums", {})}
        names |= set(instrument.get("scores", {}))
    score_names = FEATURE_SCHEMAS["scores"].names
    names |= set(score_names[score_names.index("age") :])
    assert [name for name in names if get_label(name) == name] == []
    assert [name for name in names if re.search("_|NP[1-4]", get_label(name))] == []

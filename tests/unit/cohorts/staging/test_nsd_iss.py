"""The stages of literal rows, after Table 1 of Dam et al. (2024)."""

import numpy as np
import pandas as pd

from nigra.cohorts.staging.nsd_iss import assign_stages
from tests.unit.cohorts.helpers import list_cells

# Positive for synuclein and dopaminergic deficit, without any sign.
STAGE_1B = {
    "saa": 1,
    "putamen_ratio": 0.5,
    "dat_deficit": None,
    "upsit_percentile": 50,
    "moca": 28,
} | dict.fromkeys(
    """rbd parkinsonism on_medication NP1COG updrs1_noncognitive updrs2 lrrk2 gba snca prkn
    pink1""".split(),
    0,
)
CASES = [
    ({}, "1B"),
    ({"saa": 0}, "not_nsd"),
    ({"saa": 0, "snca": None, "updrs2": None}, "not_nsd"),
    ({"saa": 0, "snca": 1, "putamen_ratio": 1}, "0"),
    ({"snca": 1}, "1B"),
    ({"putamen_ratio": 0.75}, "1A"),
    ({"putamen_ratio": 0.749}, "1B"),
    ({"putamen_ratio": None, "dat_deficit": 0}, "1A"),
    ({"putamen_ratio": 0.9, "rbd": 1}, "2A"),
    ({"putamen_ratio": 0.9, "updrs2": 20}, "2A"),
    ({"upsit_percentile": 15}, "2B"),
    ({"upsit_percentile": 15.5}, "1B"),
    ({"moca": 20}, "1B"),
    ({"NP1COG": 1, "moca": 25}, "2B"),
    ({"NP1COG": 1, "moca": 24}, "3"),
    ({"NP1COG": 2, "moca": 25}, "3"),
    ({"NP1COG": 2, "moca": 24}, "4"),
    ({"NP1COG": 3, "moca": 25}, "4"),
    ({"NP1COG": 3, "moca": 24}, "5"),
    ({"NP1COG": 4, "moca": 25}, "5"),
    ({"NP1COG": 4, "moca": 24}, "6"),
    ({"updrs2": 13}, "1B"),
    ({"updrs2": 2, "parkinsonism": 1}, "2B"),
    ({"updrs2": 3, "parkinsonism": 1}, "3"),
    ({"updrs2": 13, "on_medication": 1}, "3"),
    *[
        ({"updrs2": total}, stage)
        for total, stage in zip([14, 26, 27, 39, 40], "44556", strict=True)
    ],
    ({"updrs1_noncognitive": 24}, "1B"),
    ({"updrs1_noncognitive": 12, "rbd": 1}, "2B"),
    ({"updrs1_noncognitive": 13, "rbd": 1}, "4"),
    *[({"updrs1_noncognitive": n}, stage) for n, stage in zip([25, 36, 37], "556", strict=True)],
    # An unknown anchor gives no stage, unless it cannot change the stage.
    ({"saa": None, "updrs2": 40}, None),
    ({"putamen_ratio": None, "updrs2": 20}, None),
    ({"NP1COG": None, "moca": 24, "updrs2": 39}, None),
    ({"NP1COG": None, "updrs2": 40}, "6"),
    ({"NP1COG": 1, "moca": None}, None),
    ({"NP1COG": 1, "moca": None, "updrs2": 14}, "4"),
    ({"upsit_percentile": None}, None),
    ({"upsit_percentile": None, "parkinsonism": 1}, "2B"),
]


def build_variables(rows, participant_ids, months):
    index = pd.MultiIndex.from_arrays([participant_ids, months], names=["participant", "month"])
    return pd.DataFrame(rows, index, list(STAGE_1B), float)


def test_assign_stages_follows_published_anchors():
    rows = [STAGE_1B | changes for changes, _ in CASES]
    stages = assign_stages(build_variables(rows, range(len(rows)), [0] * len(rows)))
    assert list(zip([c for c, _ in CASES], list_cells(stages, "nsd_stage"), strict=True)) == CASES


def test_assign_stages_carries_values_forward_and_marks_a_later_sample():
    rows = [STAGE_1B | {"saa": None, "gba": 1}, {"saa": 1, "updrs2": 14}, {}, {"saa": 0}]
    stages = assign_stages(build_variables(rows, ["a"] * 4, [0, 12, 24, 36]))
    assert list_cells(
        stages, "nsd_stage nsd_stage_prospective uses_later_data functional_level"
    ) == [
        ("1B", None, True, 1),
        ("4", "4", False, 4),
        ("4", "4", False, 4),
        ("not_nsd", "not_nsd", False, 4),
    ]
    assert set(list_cells(stages, "genetic_variant genotype")) == {(True, "gba")}


def test_assign_stages_uses_later_months_only_where_marked():
    rng = np.random.default_rng(0)
    rows = [STAGE_1B | CASES[index][0] for index in rng.integers(len(CASES), size=1200)]
    variables = build_variables(rows, np.arange(300).repeat(4), [0, 12, 24, 36] * 300)
    variables = variables.mask(rng.random(variables.shape) < 0.4)
    is_early = variables.index.get_level_values("month") <= 12
    actual, expected = assign_stages(variables)[is_early], assign_stages(variables[is_early])
    retrospective = ["nsd_stage", "saa_positive", "uses_later_data"]
    pd.testing.assert_frame_equal(
        actual.drop(columns=retrospective), expected.drop(columns=retrospective)
    )
    is_marked = actual["uses_later_data"]
    assert 0 < is_marked.sum() < len(actual)
    pd.testing.assert_frame_equal(actual[~is_marked], expected[~is_marked])

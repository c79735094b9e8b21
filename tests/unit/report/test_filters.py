import re

import pytest

from nigra.report import filters
from tests.unit.report.rendering import TEMPLATE_DIRECTORY


@pytest.mark.parametrize(
    ("function", "value", "expected"),
    [
        (filters.format_number, -0.001, "0.00"),
        (filters.format_number, float("nan"), "–"),
        (filters.format_number, {"value": 0.456}, "0.46"),
        (filters.format_percent, 0, "0%"),
        (filters.format_percent, None, "–"),
        (filters.format_interval, {"value": 1, "low": None, "high": 2}, "1.00 (– to 2.00)"),
        (filters.format_interval, None, "–"),
        (filters.format_p_value, 0.0009, "< 0.001"),
        (filters.format_p_statement, 0.0009, "p < 0.001"),
        (filters.format_p_statement, 1, "p > 0.999"),
        (filters.format_p_statement, 0.001, "p = 0.001"),
        (filters.format_significant, 0.012345, "0.0123"),
        (filters.format_significant, 123.4, "123"),
        (filters.format_significant, 12345.6, "12,346"),
        (
            filters.format_significant_interval,
            {"value": 0.002, "low": 0.001, "high": 0.003},
            "0.00200 (0.00100 to 0.00300)",
        ),
        (
            filters.format_sample_saving,
            {"value": 0.2, "low": -7, "high": 0.5},
            "20% (< -200% to 50%)",
        ),
        (filters.format_covariates, ["age", "sex", "moca_baseline"], "age, sex and baseline MoCA"),
        (filters.format_covariates, [], "the mean"),
        (filters.format_word_list, [2, 3, 4], "2, 3 and 4"),
        (filters.format_word_list, [8], "8"),
        (filters.get_score_label, "hvlt_recall", "HVLT recall"),
        (filters.get_outcome_label, "gait_speed", "gait_speed"),
        (filters.get_measure_label, "Lipid score, updrs3", "Lipid score, MDS-UPDRS III"),
    ],
)
def test_filter_formats_value(function, value, expected):
    assert function(value) == expected


def test_filters_lists_only_filters_that_templates_use():
    text = "".join(path.read_text("utf-8") for path in TEMPLATE_DIRECTORY.rglob("*.j2"))
    assert set(filters.FILTERS) <= set(re.findall(r'(?:\| map\("|\| )(\w+)', text))

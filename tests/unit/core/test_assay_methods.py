import pandas as pd

from nigra.core.assay_methods import format_method_names, select_best_covered_method

ROWS = pd.DataFrame(
    {"participant": [*"aacdab"], "test": [*"xxxxyy"], "units": [*["pg/mL"] * 4, None, None]}
)


def test_select_best_covered_method_counts_distinct_cases_only():
    actual = select_best_covered_method(ROWS, ["test", "units"], pd.Index(["a", "b"]))
    assert actual.index.tolist() == [4, 5]


def test_format_method_names_joins_columns():
    assert set(format_method_names(ROWS, ["test", "units"])) == {"x | pg/mL", "y | "}

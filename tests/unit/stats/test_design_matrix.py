import pandas as pd

from nigra.stats.design_matrix import drop_collinear_columns


def test_drop_collinear_columns_keeps_independent_columns():
    design = pd.DataFrame({"one": 1.0, "x": [0, 1, 2.0], "zero": 0.0, "twice": [1, 3, 5.0]})
    assert list(drop_collinear_columns(design)) == ["one", "x"]

import numpy as np
import pandas as pd
import pytest

from nigra.progression.prediction.feature_panels import preprocess_panel


def test_preprocess_panel_imputes_from_training_rows_only():
    panel = pd.DataFrame(
        {"level": [*range(8), np.nan, 1e6], "allele": [0, 0, 0, 0, 0, 1, 1, 2, np.nan, 2]}
    )
    train_features, test_features = preprocess_panel(panel, np.arange(10) >= 8)
    assert test_features[0] == pytest.approx([0, train_features[0, 1]])

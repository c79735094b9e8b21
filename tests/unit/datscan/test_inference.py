import pandas as pd
import pytest

from nigra.datscan.inference import predict_prepared_scans
from nigra.datscan.model import DatScanModel
from nigra.exceptions import InputError


@pytest.mark.parametrize(
    ("is_simulated", "message"),
    [(False, r"no DaT scan that passed QC.*blank image"), (True, "must not be mixed")],
)
def test_predict_prepared_scans_rejects_failed_or_simulated_scans(tmp_path, is_simulated, message):
    scans = pd.DataFrame({"participant": ["a"], "session": "1", "problem": "blank image"})
    with pytest.raises(InputError, match=message):
        predict_prepared_scans(DatScanModel(False, {}, "", []), scans, tmp_path, is_simulated, 1)

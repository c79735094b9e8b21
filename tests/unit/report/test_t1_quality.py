import pandas as pd

from nigra.imaging.t1.quality.limits import scale_limits
from nigra.report.sections.t1_quality import build_quality_table


def test_build_quality_table_hides_the_name_and_medians_of_a_rare_scanner():
    scans = pd.DataFrame(
        {"participant": list("abcdeffffg"), "scanner": ["common"] * 5 + ["rare"] * 5}
    ).assign(resolution_mm=1.0, sharpness=0.9, noise=0.1, ringing=0.12)
    pooled, common, limits = build_quality_table(scans, scale_limits(1)).rows
    assert common == ["common", 5, "1.00", "0.90", "0.10", "0.12"]
    assert pooled == ["Pooled", 5, "", "", "", ""]
    assert limits[:3] == ["Limit", "", "2.20"]

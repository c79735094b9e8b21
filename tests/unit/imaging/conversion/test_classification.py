import pytest

from nigra.imaging.conversion.classification import classify_series
from nigra.imaging.conversion.dicom.headers import HEADER_COLUMNS
from nigra.imaging.conversion.series import Series

T1_NAMES = """MPRAGE GRAPPA|MPRAGEadni|SAG 3D MPRAGE|SAG T1 3D FSPGR|sT1W_3D_TFE|3D T1-weighted|
3D SAG|SAG 3D MPR|T1 REPEAT2|t1_mpr_ns_sag|MPRAGE_PD|SAG_3DT1""".split("|")
OTHER_NAMES = """2D GRE-MT|NM-MT|AX T1 SE C+|3D T2 FLAIR|MPRAGE_MPR_Cor|localizer|T1 post gad|
3D SAG T2|DTI_gated""".split("|")


@pytest.mark.parametrize(
    ("name", "header", "kind"),
    [
        *((name, {}, "t1") for name in T1_NAMES),
        *((name, {}, "") for name in OTHER_NAMES),
        ("ADNI", {"MRAcquisitionType": "3D", "EchoTime": "3", "InversionTime": "900"}, "t1"),
        ("3D SAG", {"EchoTime": "380"}, ""),
        ("MPRAGE", {"ContrastBolusAgent": "Gadovist"}, ""),
        ("MPRAGE", {"SliceThickness": "0.3"}, ""),
    ],
)
def test_classify_series_detects_t1_by_name_timing_and_geometry(name, header, kind):
    defaults = dict.fromkeys(HEADER_COLUMNS, "") | {
        "Modality": "MR",
        "Rows": "256",
        "SliceThickness": "1",
    }
    series = Series("1", "dicom", [None] * 176, header=defaults | header, description=name)
    classify_series(series, {})
    assert (series.kind, series.status) == (kind, None if kind else "skipped")

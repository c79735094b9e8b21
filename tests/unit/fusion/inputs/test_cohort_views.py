import pandas as pd
import pytest

from nigra.exceptions import InputError
from nigra.fusion.inputs.cohort_views import _build_freesurfer_view, select_cohort_views
from nigra.tables.schemas import FEATURE_SCHEMAS


def build_features(**rows):
    return {
        name: pd.DataFrame(rows.get(name, []), columns=schema.names).astype(
            {field.name: float for field in schema if field.type == "double"}
        )
        for name, schema in FEATURE_SCHEMAS.items()
    }


def test_select_cohort_views_merges_screening_and_baseline():
    scores = [
        {"participant": "a", "visit": "BL", "updrs3": 22, "upsit": 30},
        {"participant": "a", "visit": "SC", "updrs3": 20, "moca": 28},
        {"participant": "a", "visit": "V04", "gds": 3},
    ]
    (view,), _ = select_cohort_views(build_features(scores=scores), pd.Index(["a"]), None)
    assert view.values.loc["a"].dropna().to_dict() == {"moca": 28, "updrs3": 20, "upsit": 30}


def test_select_cohort_views_selects_one_method_and_applies_coverage():
    def build_assay(participant, project, value, day):
        return {"participant": participant, "visit": "BL", "analyte": "ttau", "test": "tTau"} | {
            "project": project, "value": value, "run_date": day,
        }  # fmt: skip

    assays = [
        build_assay("a", "125", 1, 1),
        build_assay("a", "125", 2, 2),
        build_assay("b", "125", 3, 1),
    ]
    scans = [("a", "SC", "occipital"), ("b", "BL", "occipital"), ("c", "SC", "white_matter")]
    scans += [("c", "SC99", "occipital")]
    dat = [{"participant": p, "visit": v, "reference": r, "caudate_left": 1} for p, v, r in scans]
    tables = build_features(assays=[*assays, build_assay("c", "101", 9, 3)], dat=dat)
    (dat_view, assay_view), _ = select_cohort_views(tables, pd.Index(list("abc")), None)
    assert list(dat_view.participant_ids) == ["a", "b"]
    assert assay_view.values["ttau"].to_dict() == {"a": 2, "b": 3}

    larger_cohort = pd.Index(list("abcdefghi"))
    views, notes = select_cohort_views(tables, larger_cohort, None)
    assert views == []
    assert any("dat: excluded, because only 2 of 9" in note for note in notes)
    assert [view.name for view in select_cohort_views(tables, larger_cohort, ["dat"])[0]] == ["dat"]
    with pytest.raises(InputError, match="names clinical"):
        select_cohort_views(tables, larger_cohort, ["clinical"])


def test_build_freesurfer_view_takes_only_baseline_scans():
    rows = pd.DataFrame(
        {"participant": ["a", "a", "b"], "visit": ["BL", "V10", "V10"], "month": [0.0, 48, 48]}
    ).assign(age=60.0, measure="thickness", region="r", value=[2.5, 2.0, 2.0])
    view = _build_freesurfer_view(rows, "cortical_thickness", "thickness")
    assert view.values["r"].to_dict() == {"a": 2.5}
    assert view.absence_reasons.to_dict() == {"b": "No FreeSurfer scan is from baseline"}

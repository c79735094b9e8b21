import pytest

from nigra.exceptions import InputError, InsufficientDataError
from nigra.fusion.inputs.sources import ViewSources
from nigra.fusion.preprocessing.cohort import prepare_cohort
from nigra.fusion.snf.grid_inputs import build_grid_inputs
from nigra.tables.frames import read_frame
from tests.unit.fusion.cohorts import draw_frames, draw_morphometry

FRAMES = draw_frames(30, widths=(4, 7))[0]


def prepare_sources(sources, scales=None):
    return prepare_cohort(
        sources,
        groups=["pd"],
        mri_views=[],
        cohort_views=None,
        drop_outliers=False,
        partial_views=False,
        scales=scales or {},
    )


def test_prepare_cohort_fuses_finest_atlas_and_compares_other_scales():
    sources = ViewSources(
        custom_views={"a": read_frame(FRAMES["a"], "a")},
        morphometry=draw_morphometry(FRAMES["a"].index[1:]),
    )
    cohort = prepare_sources(sources, {"a": [read_frame(FRAMES["b"], "b")]})
    feature_counts = {view["name"]: view["features"] for view in cohort.summary["views"]}
    assert feature_counts == {"cortical_thickness": 6, "subcortical_volume": 2, "a": 4}
    assert cohort.summary["scales"] == {
        "a at 7 features": "a",
        "cortical_thickness at 3 features": "cortical_thickness",
    }
    assert set(cohort.auxiliary["view"]) == set(cohort.summary["scales"])
    assert cohort.exclusions["participant"].tolist() == ["p000"]
    assert cohort.scan_markers.shape == (29, 1)


def test_prepare_cohort_rejects_mixed_origins():
    sources = ViewSources(morphometry=draw_morphometry(["p000"]), is_cohort_simulated=True)
    with pytest.raises(InputError, match=r"must not be mixed with data\.images"):
        prepare_sources(sources)


def test_prepare_cohort_skip_reason_is_raised_by_next_stage():
    cohort = prepare_sources(ViewSources(custom_views={"a": read_frame(FRAMES["a"][:9], "a")}))
    assert cohort.z_scores.empty
    assert cohort.summary["obstacle"] == cohort.skip_reason
    with pytest.raises(InsufficientDataError, match="needs 10 patients"):
        build_grid_inputs(cohort.z_scores, cohort.auxiliary, cohort.summary, {"distance": "cosine"})

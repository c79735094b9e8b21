from nigra.fusion.evaluation.comparison_plan import index_by_directory, plan_comparisons


def plan_for_views(**views):
    listed = [{"name": n, "mri": n == "scan", "names": names} for n, names in views.items()]
    return plan_comparisons({"views": listed, "scales": {}, "control_views": []}, "cosine")


def test_plan_comparisons_reuses_directory_for_equal_grids():
    directories = {
        comparison.title: comparison.directory
        for comparison in plan_for_views(scan=["a"], clinical=["tremor", "moca"])
    }
    assert (
        directories["clinical alone"]
        == directories["Without the scan view"]
        == directories["Without MRI"]
    )
    assert (
        directories["Without tremor and PIGD"]
        == directories["Without those and MDS-UPDRS II and III"]
    )
    assert len(set(directories.values())) == 5
    assert [
        comparison.directory
        for comparison in plan_for_views(only=["a"])
        if comparison.kind != "distance"
    ] == [""]


def test_index_by_directory_keys_main_and_comparison_paths():
    plan = plan_for_views(scan=["a"], clinical=["moca"])
    expected = {name: f"results/fusion/{name}biotypes.parquet" for name in ["", plan[0].directory]}
    assert index_by_directory(plan, expected.values()) == expected

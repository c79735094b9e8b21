import pytest

from nigra.exceptions import InputError
from nigra.planning.registry import ANALYSES
from tests.unit.planning.fakes import build_plan


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, set(ANALYSES)),
        ({"simulation": {"people": 99}}, set(ANALYSES) - {"lipids"}),
        ({"data": {"ppmi": "ppmi"}}, {"fusion", "progression", "prognosis"}),
        ({"data": {"pdbp": "pdbp"}}, {"progression", "prognosis"}),
        ({"data": {"participants": "a.csv"}}, set()),
        ({"data": {"images": "images"}}, {"morphometry", "fusion", "datscan"}),
        (
            {"data": {"images": "images"}, "fusion": {"from_scans": False}},
            {"morphometry", "datscan"},
        ),
        ({"lipids": {"table": "a.csv"}}, {"lipids"}),
    ],
)
def test_is_available_follows_the_inputs(overrides, expected):
    assert set(filter(build_plan(**overrides).is_available, ANALYSES)) == expected


@pytest.mark.parametrize(
    ("analysis", "message"),
    [
        (
            "fusion",
            "the setting data.ppmi, data.scores or fusion.views, or T1 scans in data.images.",
        ),
        ("progression", "the setting data.ppmi, data.pdbp, data.scores or progression.visits."),
        ("lipids", "the setting lipids.table."),
        ("morphometry", "T1 scans in the setting data.images."),
    ],
)
def test_require_inputs_names_the_settings(analysis, message):
    with pytest.raises(InputError, match=f"The target {analysis} needs {message}"):
        build_plan(data={"participants": "a.csv"}).require_inputs(analysis)


@pytest.mark.parametrize(
    ("data", "visits", "expected_cohort", "is_replicated"),
    [
        ({"ppmi": "ppmi"}, None, "ppmi", False),
        ({"pdbp": "pdbp"}, None, "pdbp", False),
        ({"ppmi": "ppmi", "pdbp": "pdbp"}, None, "ppmi", True),
        ({"pdbp": "pdbp"}, "a.csv", "own", True),
    ],
)
def test_discovery_cohort_is_never_its_replication(data, visits, expected_cohort, is_replicated):
    plan = build_plan(data=data, progression={"visits": visits})
    assert plan.discovery_cohort == expected_cohort
    assert plan.is_rule_enabled("progression", "progression_replicate") == is_replicated


def test_get_feature_inputs_returns_only_imported_tables():
    names = ["participants", "scores", "dat"]
    assert build_plan(lipids={"table": "a.csv"}).get_feature_inputs(*names) == {}
    assert build_plan(data={"scores": "a.csv"}).get_feature_inputs(*names) == {
        "participants_table": "results/features/participants.parquet",
        "scores_table": "results/features/scores.parquet",
    }


def test_get_table_arguments_is_empty_for_a_rule_without_user_tables():
    fusion = {"views": {"a": "a.csv"}, "groups": ["pd", "my group"]}
    plan = build_plan(data={"ppmi": "ppmi", "missing_codes": [999]}, fusion=fusion)
    assert plan.get_table_arguments("import_cohorts") == {}
    actual = plan.get_table_arguments("fusion_prepare")
    assert (actual["missing_codes"], actual["extra_groups"]) == ([999], ["my group"])


def test_list_target_pages_includes_explorer_only_where_there_is_one():
    plan = build_plan(lipids={"table": "a.csv"})
    assert plan.list_target_pages("index") == ["results/report/index.html"]
    assert plan.list_target_pages("fusion")[1] == "results/private/explorer_fusion.html"
    assert build_plan().list_target_pages("index")[1] == "results/demo/private/explorer.html"

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.fusion.search.plan import count_batches, plan_lattice_sizes


@pytest.mark.parametrize(
    ("method", "participant_count", "k_count", "mu_count", "expected"),
    [
        ("auto", 186, 100, 100, []),
        ("auto", 300, 100, 100, []),
        ("auto", 301, 100, 100, [9, 17, 33]),
        ("auto", 1500, 100, 100, [9, 17]),
        ("auto", 10_000, 100, 100, [9, 17]),
        ("auto", 10_000, 16, 16, []),
        ("auto", 0, 100, 100, []),
        ("full", 10_000, 100, 100, []),
        ("progressive", 186, 100, 100, [9, 17, 33]),
        ("progressive", 186, 12, 3, [9, 17]),
        ("progressive", 186, 1, 1, [9]),
        ("progressive", 10_000, 100, 1, [9, 17, 33]),
    ],
)
def test_plan_lattice_sizes_follows_method_and_work(
    method, participant_count, k_count, mu_count, expected
):
    settings = {"grid_search": method, "k": {"count": k_count}, "mu": {"count": mu_count}}
    assert plan_lattice_sizes(participant_count, settings) == expected


@given(st.integers(0, 10_000), st.integers(1, 2000), st.integers(1, 1000))
def test_count_batches_is_within_points_and_setting(participant_count, point_count, limit):
    assert 1 <= count_batches(participant_count, point_count, limit) <= min(point_count, limit)


def test_count_batches_divides_only_large_work():
    assert (count_batches(186, 81, 8), count_batches(1500, 81, 8)) == (1, 8)

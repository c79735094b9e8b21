from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nigra.fusion.clustering.stability import (
    compute_stability_maps,
    compute_z_rand,
    count_stable_points,
    select_stable_points,
)

PARTITIONS = st.lists(st.integers(0, 2), min_size=6, max_size=6).map(lambda x: np.array(x, "i1"))


@given(PARTITIONS, PARTITIONS)
def test_compute_z_rand_equals_exhaustive_permutation_z_score(first, second):
    shuffles = np.array(list(permutations(second)))
    i, j = np.triu_indices(6, 1)
    joint = ((first[i] == first[j]) & (shuffles[:, i] == shuffles[:, j])).sum(axis=1)
    expected = (joint[0] - joint.mean()) / joint.std() if joint.std() else 0
    assert compute_z_rand(first, second) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("shape", [(4, 5), (1, 3), (3, 1), (2, 2), (1, 1)])
def test_compute_stability_maps_averages_pairs_in_neighborhood(shape):
    labels = np.random.default_rng(0).integers(3, size=(*shape, 2, 30)).astype("i1")
    maps = compute_stability_maps(labels)
    for row, column in np.ndindex(shape):
        neighborhood = [p for p in np.ndindex(shape) if abs(p[0] - row) + abs(p[1] - column) <= 1]
        scores = [
            compute_z_rand(labels[a], labels[b]) for a, b in combinations(neighborhood, 2)
        ] or [[0, 0]]
        np.testing.assert_allclose(maps[row, column], np.mean(scores, axis=0), atol=1e-7)


def test_select_stable_points_drops_small_regions_but_is_never_empty():
    maps = np.zeros((100, 100, 3))
    maps[::2, ::2, 0] = 1
    assert select_stable_points(maps).sum() == 2500
    maps[:4, :5, 1] = maps[50, :19, 2] = 1
    assert np.argwhere(select_stable_points(maps)).tolist() == [list(p) for p in np.ndindex(4, 5)]


def test_select_stable_points_ignores_cluster_sizes_of_perfectly_stable_points():
    labels = np.empty((20, 10, 1, 600), "i1")
    labels[:8], labels[8:] = np.repeat([0, 1, 2], 200), np.repeat([0, 1, 2], [190, 200, 210])
    labels[16:] = np.random.default_rng(0).integers(3, size=(4, 10, 1, 600))
    maps = compute_stability_maps(labels)
    assert maps[0, 0, 0] != maps[10, 0, 0]
    assert select_stable_points(maps)[[*range(7), *range(9, 15)]].all()
    assert not select_stable_points(maps)[15:].any()


def test_compute_stability_maps_estimates_full_grid_from_lattice():
    # Two participants change cluster at each step along mu.
    labels = np.array([[[np.roll(np.arange(1200) // 600, step)] for step in range(33)]], "i1")
    expected = compute_stability_maps(labels)[:, ::8]
    actual = compute_stability_maps(labels[:, ::8], (1, 8))
    np.testing.assert_allclose(actual, expected, rtol=5e-4)
    assert (compute_stability_maps(labels[:, ::8]) < 0.97 * expected).all()


@pytest.mark.parametrize("seed", range(5))
def test_count_stable_points_equals_selection_on_full_grid(seed):
    maps = np.random.default_rng(seed).normal(size=(20, 31, 3))
    np.testing.assert_array_equal(count_stable_points(maps), select_stable_points(maps))


def test_count_stable_points_weights_lattice_by_area_on_full_grid():
    # Stability falls linearly from both ends of mu, so interpolation is exact.
    profile = np.interp(np.arange(97), [0, 12, 48, 96], [1000, 500, 500, 940])
    maps = np.tile(profile[:, None], (97, 1, 1))
    is_stable = select_stable_points(maps)
    expected = [is_stable[:, :48].sum(), is_stable[:, 48:].sum()]
    counts = count_stable_points(maps[::12, ::12], (12, 12))
    assert [counts[:, :4].sum(), counts[:, 4:].sum()] == expected
    assert expected[1] > expected[0] > 0


@pytest.mark.parametrize("step", [2, 4, 12])
def test_count_stable_points_weights_interior_points_equally_at_even_spacing(step):
    counts = count_stable_points(np.ones((9, 9, 1)), (step, step))
    assert (counts[1:-1, 1:-1] == step**2).all()
    assert counts.sum() == (8 * step + 1) ** 2

from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nigra.fusion.search.plan import get_coarser_size
from nigra.fusion.snf.parameter_grid import plan_grid

K, MU = {"min": 5, "max": 104, "count": 100}, {"min": 0.3, "max": 10, "count": 100}


def test_plan_grid_reproduces_paper_grid():
    grid = plan_grid(186, K, MU)
    assert (grid.k_values, grid.note) == (list(range(5, 105)), None)
    np.testing.assert_allclose(grid.mu_values, np.logspace(np.log10(0.3), 1, 100))


@given(
    participant_count=st.integers(10, 184),
    min_k=st.integers(2, 104),
    batch_count=st.integers(1, 120),
)
def test_plan_grid_caps_k_and_batches_cover_each_point_once(participant_count, min_k, batch_count):
    grid = plan_grid(participant_count, K | {"min": min_k}, MU | {"count": 3})
    assert 2 <= grid.k_values[0] <= grid.k_values[-1] < 0.61 * participant_count
    assert f"to {grid.k_values[-1]}, not" in grid.note
    assembled = grid.assemble_batches(
        [np.array(grid.get_batch_points(i, batch_count), "i1") for i in range(batch_count)]
    )
    assert assembled.reshape(-1, 2).tolist() == [list(p) for p in np.ndindex(len(grid.k_values), 3)]


@given(st.integers(1, 100), st.integers(1, 1000), st.sampled_from([9, 17, 33]))
def test_lattices_are_nested_and_span_grid(k_count, mu_count, size):
    grid = plan_grid(186, K | {"count": k_count}, MU | {"count": mu_count})
    points, lattice = grid.list_lattice_points(size), grid.select_lattice(size)
    assert set(grid.list_lattice_points(get_coarser_size(size))) <= set(points)
    assert (points[0], points[-1]) == ((0, 0), (k_count - 1, mu_count - 1))
    assert len(points) == min(size, k_count) * min(size, mu_count)
    assert [(grid.k_values[row], grid.mu_values[column]) for row, column in points] == list(
        product(lattice.k_values, lattice.mu_values)
    )
    assert (lattice == grid) == (max(k_count, mu_count) <= size)

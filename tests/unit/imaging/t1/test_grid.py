import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nigra.imaging.t1.grid import Grid


@given(st.integers(0, 1000))
def test_compute_log_jacobian_of_a_linear_map_is_its_log_determinant(seed):
    grid, matrix = Grid(20.0), np.eye(3) + np.random.default_rng(seed).normal(0, 0.1, (3, 3))
    displacements = grid.compute_coordinates() @ matrix.T - grid.compute_coordinates()
    np.testing.assert_allclose(
        grid.compute_log_jacobian(displacements), np.linalg.slogdet(matrix)[1], atol=1e-4
    )

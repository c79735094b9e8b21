"""Deterministic solvers for the leading eigenpairs of a symmetric matrix."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import LinAlgError, get_lapack_funcs

# Above this size Lanczos iteration, which is quadratic, is faster than the cubic dense solver.
_MAX_DENSE_SIZE = 400
# Lanczos iteration stalls on the clustered eigenvalues of a nearly disconnected network. It is
# abandoned after one restart for this many rows, when it has cost as much as the dense solver.
_ROWS_PER_RESTART = 40
_RESIDUAL_TOLERANCE = 1e-7
_WORK_COLUMNS = 16

type Eigenpairs = tuple[NDArray[np.floating], NDArray[np.floating]]


def compute_leading_eigenpairs(matrix: NDArray[np.floating], count: int) -> Eigenpairs:
    """Return the `count` largest eigenvalues of `matrix`, descending, and column eigenvectors."""
    return _try_lanczos([matrix], count) or _solve_dense(matrix, count)


def compute_gram_eigenpairs(factor: Any, count: int) -> Eigenpairs:
    """As `compute_leading_eigenpairs`, for `factor` @ `factor`.T with a scipy sparse `factor`."""
    if eigenpairs := _try_lanczos([factor, factor.T], count):
        return eigenpairs
    dense = factor.toarray()
    return _solve_dense(dense @ dense.T, count)


def _solve_dense(matrix: NDArray[np.floating], count: int) -> Eigenpairs:
    """Call LAPACK directly: at 186 rows, `scipy.linalg.eigh` takes 40% longer."""
    size, solve = len(matrix), get_lapack_funcs("syevx", [matrix])
    # The transpose is the same matrix, already in LAPACK's order.
    values, vectors, _, _, status = solve(
        matrix.T, range="I", lower=True, il=size - count + 1, iu=size, lwork=_WORK_COLUMNS * size
    )
    if status:
        raise LinAlgError(f"syevx returned {status} for a matrix of order {size}.")
    return values[:count][::-1], vectors[:, ::-1]


def _try_lanczos(factors: list[Any], count: int) -> Eigenpairs | None:
    """Solve for the product of `factors`, or return None if the dense solver is faster."""
    size, dtype = factors[0].shape[0], factors[0].dtype
    if size <= _MAX_DENSE_SIZE:
        return None
    from scipy.sparse.linalg import ArpackNoConvergence, LinearOperator, eigsh

    def multiply_vector(vector: NDArray[np.floating]) -> NDArray[np.floating]:
        for factor in reversed(factors):
            vector = factor @ vector
        return vector

    try:
        values, vectors = eigsh(
            LinearOperator((size, size), multiply_vector, dtype=dtype),
            count,
            which="LA",
            ncv=20 + 2 * count,
            maxiter=size // _ROWS_PER_RESTART,
            tol=_RESIDUAL_TOLERANCE,
            rng=0,
        )
    except ArpackNoConvergence:
        return None
    return values[::-1], vectors[:, ::-1]

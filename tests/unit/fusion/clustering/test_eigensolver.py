import numpy as np
import pytest
from scipy.sparse import diags_array

from nigra.fusion.clustering.eigensolver import compute_gram_eigenpairs, compute_leading_eigenpairs


# Lanczos iteration converges for the power 0.1, and stalls on the eigenvalues of the power 3.
@pytest.mark.parametrize(("size", "power"), [(50, 1), (420, 0.1), (420, 3)])
def test_solvers_return_known_leading_eigenpairs(size, power):
    eigenvalues = 1 - np.linspace(0, 1, size) ** power
    for values, vectors in (
        compute_leading_eigenpairs(np.diag(eigenvalues), 3),
        compute_gram_eigenpairs(diags_array(np.sqrt(eigenvalues), format="csr"), 3),
    ):
        np.testing.assert_allclose(values, eigenvalues[:3], rtol=1e-10)
        np.testing.assert_allclose(abs(vectors), np.eye(size, 3), atol=1e-4)

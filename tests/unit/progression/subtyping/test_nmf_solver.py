import numpy as np
import pytest
from sklearn.decomposition import NMF

from nigra.progression.subtyping.nmf_solver import fit_nmf

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("shape", [(60, 25), (20, 90), (8, 4)])
@pytest.mark.parametrize("threshold", [0, 0.8])
def test_fit_nmf_equals_scikit_learn(shape, rank, threshold):
    rng = np.random.default_rng([rank, *shape])
    values = rng.random((shape[0], 3)) @ rng.random((3, shape[1])) + rng.normal(0, 0.2, shape)
    values = (values - threshold).clip(0)
    expected = NMF(rank, init="nndsvd", random_state=42).fit(values).components_
    np.testing.assert_allclose(fit_nmf(values, rank, 42), expected, atol=1e-9)


def test_fit_nmf_is_finite_if_the_rank_exceeds_that_of_the_values():
    components = fit_nmf(np.outer([1.0, 0, 2, 3], [1.0, 2, 0]), 3, 42)
    assert np.isfinite(components).all()
    np.testing.assert_allclose(components[0] / components[0, 0], [1, 2, 0], atol=1e-6)

"""scikit-learn's `NMF(init="nndsvd")`, with one pass over the data in each iteration.

Every bootstrap sample and fold refits the NMF. At rank 2 or 3 its time is that of reading the
data, which two matrix products do four times, since each first copies its operands.
"""

import numpy as np
from numba import njit
from sklearn.utils.extmath import randomized_svd

from nigra.array_types import FloatArray

# The defaults of scikit-learn.
_MAX_ITERATIONS, _TOLERANCE, _MIN_INITIAL_VALUE = 200, 1e-4, 1e-6


def fit_nmf(values: FloatArray, rank: int, seed: int) -> FloatArray:
    """Return the components (`rank`, n_features) of non-negative `values` (n_rows, n_features).

    The solver is coordinate descent on the squared error. `seed` is that of the initial SVD.
    """
    values = np.ascontiguousarray(values, np.float64)
    scores, components = _initialize_factors(values, rank, seed)
    initial_violation = None
    for _ in range(_MAX_ITERATIONS):
        products = np.zeros_like(components)
        violation = _update_scores(values, scores, components, components @ components.T, products)
        violation += _update_components(components, scores.T @ scores, products)
        initial_violation = initial_violation or violation
        if violation <= _TOLERANCE * initial_violation:
            break
    return components


def _initialize_factors(values: FloatArray, rank: int, seed: int) -> tuple[FloatArray, FloatArray]:
    """NNDSVD (Boutsidis and Gallopoulos 2008): the larger one-signed part of each singular pair."""
    left, singular_values, right = randomized_svd(values, rank, random_state=seed)
    left[:, 0], right[0] = abs(left[:, 0]), abs(right[0])
    scores, components = np.zeros((len(values), rank)), np.zeros((rank, values.shape[1]))
    for index, singular_value in enumerate(singular_values):
        parts = [((s * left[:, index]).clip(0), (s * right[index]).clip(0)) for s in (-1, 1)]
        score, component = max(parts, key=lambda part: np.prod([*map(np.linalg.norm, part)]))
        if score.any() and component.any():
            ratio = np.linalg.norm(component) / np.linalg.norm(score)
            scores[:, index] = np.sqrt(singular_value * ratio) * score
            components[index] = np.sqrt(singular_value / ratio) * component
    scores[scores < _MIN_INITIAL_VALUE] = components[components < _MIN_INITIAL_VALUE] = 0
    return scores, components


@njit(cache=True, fastmath=True)
def _update_scores(
    values: FloatArray,
    scores: FloatArray,
    components: FloatArray,
    gram: FloatArray,
    products: FloatArray,
) -> float:
    """Update each row of `scores`, and add `scores.T @ values` to `products` while it is cached.

    `gram` is `components @ components.T`. Returns the sum of the absolute projected gradients.
    """
    violation = 0.0
    for row in range(len(values)):
        for index in range(len(gram)):
            product = 0.0
            for column in range(values.shape[1]):
                product += values[row, column] * components[index, column]
            violation += _update_coordinate(scores[row], index, gram, product)
            score = scores[row, index]
            for column in range(values.shape[1]):
                products[index, column] += score * values[row, column]
    return violation


@njit(cache=True)
def _update_components(components: FloatArray, gram: FloatArray, products: FloatArray) -> float:
    """As `_update_scores`, with `gram` being `scores.T @ scores`."""
    violation = 0.0
    for column in range(components.shape[1]):
        for index in range(len(gram)):
            product = products[index, column]
            violation += _update_coordinate(components[:, column], index, gram, product)
    return violation


@njit(inline="always")
def _update_coordinate(weights: FloatArray, index: int, gram: FloatArray, product: float) -> float:
    """Minimize the error over `weights[index]` >= 0; return the absolute projected gradient."""
    gradient, weight = -product, float(weights[index])
    for other in range(len(gram)):
        gradient += gram[index, other] * weights[other]
    if gram[index, index]:
        weights[index] = max(weight - gradient / gram[index, index], 0.0)
    return abs(gradient) if weight or gradient < 0 else 0.0

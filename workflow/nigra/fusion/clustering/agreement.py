"""The adjusted Rand index. Importing scikit-learn's would take longer than a consensus job."""

import numpy as np
from numpy.typing import NDArray


def compute_adjusted_rand_index(first: NDArray[np.integer], second: NDArray[np.integer]) -> float:
    """Return the ARI (Hubert and Arabie 1985) of `first` and `second`, non-negative labels."""

    def count_pairs(labels: NDArray[np.integer]) -> int:
        """Count the ordered pairs of distinct participants with the same label."""
        sizes = np.bincount(labels)
        return int(sizes @ (sizes - 1))

    first_count, second_count = count_pairs(first), count_pairs(second)
    shared_count = count_pairs(first.astype(np.intp) * (int(second.max()) + 1) + second)
    if first_count == second_count == shared_count:
        return 1.0
    expected_count = first_count * second_count / (len(first) * (len(first) - 1))
    return (shared_count - expected_count) / ((first_count + second_count) / 2 - expected_count)

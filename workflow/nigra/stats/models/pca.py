"""Principal component analysis, by eigendecomposition of the smaller Gram matrix."""

import numpy as np

from nigra.array_types import FloatArray


def compute_principal_components(centered: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the principal components of `centered` (n_samples, n_features), the largest first.

    Returns unit-length scores (n_samples, n_components) and their nonzero sums of squares.
    """
    is_wide = centered.shape[1] > len(centered)
    eigenvalues, eigenvectors = np.linalg.eigh(
        centered @ centered.T if is_wide else centered.T @ centered
    )
    indices = np.flatnonzero(eigenvalues > max(1e-10 * eigenvalues[-1], 1e-20))[::-1]
    eigenvalues, eigenvectors = eigenvalues[indices], eigenvectors[:, indices]
    return eigenvectors if is_wide else centered @ eigenvectors / np.sqrt(eigenvalues), eigenvalues

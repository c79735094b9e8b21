"""An image similarity cost from the correlations in overlapping Gaussian windows."""

import numpy as np

from nigra.array_types import BoolArray
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.registration.separable import apply_separable

# Truncating the windows avoids subnormal numbers, which slow matrix products.
_TRUNCATION_SIGMAS = 4


class GaussianWindows:
    """Gaussian windows over the voxels in `mask`, of standard deviation and spacing `sigma` voxels.

    Each voxel's weights sum to 1 over the windows. `sizes` has each window's total weight.
    """

    def __init__(self, mask: BoolArray, sigma: float) -> None:
        self.mask = mask
        self._matrices = []
        for size in mask.shape:
            centers = np.linspace(0, size - 1, int(np.ceil((size - 1) / sigma)) + 1)
            distances = (np.arange(size) - centers[:, None]) / sigma
            weights = np.exp(-0.5 * distances**2) * (abs(distances) < _TRUNCATION_SIGMAS)
            self._matrices.append((weights / weights.sum(axis=0)).astype(np.float32))
        self.sizes = apply_separable(mask.astype(np.float32), self._matrices).clip(1e-6)

    def compute_means(self, volumes: Volume) -> Volume:
        """Return each window's mean of `volumes` (..., x, y, z), which are 0 outside the mask."""
        return apply_separable(volumes, self._matrices) / self.sizes

    def expand_values(self, values: Volume) -> Volume:
        """Return each voxel's weighted mean of `values`, which has one value for each window."""
        return apply_separable(values, [matrix.T for matrix in self._matrices])

    def subtract_means(self, volumes: Volume) -> Volume:
        """Return `volumes` (..., x, y, z) less their local means, as (..., n_mask_voxels)."""
        means = self.expand_values(self.compute_means(volumes * self.mask))
        return (volumes - means)[..., self.mask]


class LocalCorrelationCost:
    """The negative weighted sum over `windows` of the squared correlation with the image `fixed`.

    Negative correlations count as 0. `weights` has the weight of each voxel. `min_variance` is
    added to each window's variance, so that windows without contrast contribute little.
    """

    def __init__(
        self, fixed: Volume, weights: Volume, windows: GaussianWindows, min_variance: float
    ) -> None:
        self._fixed, self._windows, self._min_variance = fixed * windows.mask, windows, min_variance
        self._weights = windows.compute_means(weights * windows.mask)
        self._fixed_mean = windows.compute_means(self._fixed)
        self._fixed_variance = self._compute_variance(self._fixed, self._fixed_mean)

    def evaluate(self, moved: Volume) -> tuple[float, Volume]:
        """Return the cost of `moved`, which is 0 outside the mask, and its gradient in the mask."""
        windows = self._windows
        mean = windows.compute_means(moved)
        variance = self._compute_variance(moved, mean)
        covariance = (windows.compute_means(moved * self._fixed) - mean * self._fixed_mean).clip(0)
        ratio = self._weights * covariance / (self._fixed_variance * variance)
        fixed_factor, moved_factor = -2 * ratio, 2 * ratio * covariance / variance
        gradient = windows.expand_values(-fixed_factor * self._fixed_mean - moved_factor * mean)
        gradient += windows.expand_values(fixed_factor) * self._fixed
        gradient += windows.expand_values(moved_factor) * moved
        return -float((windows.sizes * ratio * covariance).sum(dtype=float)), gradient

    def _compute_variance(self, volume: Volume, mean: Volume) -> Volume:
        return self._windows.compute_means(volume * volume) - mean**2 + self._min_variance

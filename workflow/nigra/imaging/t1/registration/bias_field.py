"""N4 bias field correction (Tustison et al. 2010), with the settings and conventions of ANTs.

The samples lie on a grid, so each B-spline fit is separable, and takes three matrix products.
"""

import numpy as np
from scipy import fft

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume
from nigra.imaging.t1.grid import Grid
from nigra.imaging.t1.registration.separable import apply_separable, evaluate_cubic_spline

# Each level halves the distance between the spline's knots.
_KNOT_DISTANCE_MM, _LEVEL_COUNT, _ITERATIONS_PER_LEVEL = 200, 3, 50
_SHRINK_FACTOR = 2
_BIN_COUNT, _PADDED_BIN_COUNT = 200, 512
# The assumed distribution of the log bias, and the regularization of its deconvolution.
_BIAS_FWHM, _WIENER_NOISE = 0.15, 0.01
# Relative to the mean in the mask.
_MIN_INTENSITY = 0.01


def estimate_bias_field(image: Volume, mask: BoolArray, grid: Grid) -> Volume:
    """Return the multiplicative bias field of `image` on `grid`, fitted within `mask`.

    The field is 1 if `image` is constant there. `mask` must contain positive intensities.
    """
    axes = [_locate_samples(size, grid.voxel_mm) for size in grid.shape]
    samples = tuple(axis[0] for axis in axes)
    is_sampled = mask[samples]
    values = image[samples][is_sampled].astype(float)
    log_field = np.zeros(grid.shape)
    if not (values.size and np.ptp(values)):
        return np.exp(log_field, dtype=np.float32)
    log_values = np.log(values.clip(_MIN_INTENSITY * values.mean()))
    residuals = np.zeros(is_sampled.shape)
    for level in range(_LEVEL_COUNT):
        sample_bases = [_build_basis(points, spans * 2**level) for _, points, _, spans in axes]
        voxel_bases = [_build_basis(points, spans * 2**level) for _, _, points, spans in axes]
        # The local approximation of Lee et al. (1997), which ITK uses in place of least squares.
        numerators = [
            (basis**3 / (basis**2).sum(axis=1, keepdims=True)).T for basis in sample_bases
        ]
        weights = apply_separable(is_sampled.astype(float), [basis.T**2 for basis in sample_bases])
        weights[weights == 0] = np.inf
        coefficients = np.zeros(weights.shape)
        for _ in range(_ITERATIONS_PER_LEVEL):
            residuals[is_sampled] = log_values - _sharpen_distribution(log_values)
            update = apply_separable(residuals, numerators) / weights
            log_values -= apply_separable(update, sample_bases)[is_sampled]
            coefficients += update
        log_field += apply_separable(coefficients, voxel_bases)
    return np.exp(log_field, dtype=np.float32)


def _locate_samples(size: int, voxel_mm: float) -> tuple[slice, FloatArray, FloatArray, int]:
    """Pad an axis of `size` voxels to whole knot spans, and subsample it.

    Returns the sampled voxels, their positions and those of all voxels from 0 to 1 over the padded
    axis, and the number of spans.
    """
    span_count = int(np.ceil((size - 1) * voxel_mm / _KNOT_DISTANCE_MM))
    padded_size = round(span_count * _KNOT_DISTANCE_MM / voxel_mm) + 1
    indices = np.arange(size) + (padded_size - size) // 2
    sample_count = padded_size // _SHRINK_FACTOR
    first = (padded_size - (sample_count - 1) * _SHRINK_FACTOR) // 2
    start = (first - indices[0]) % _SHRINK_FACTOR
    samples = slice(start, None, _SHRINK_FACTOR)
    sample_positions = (indices[samples] - first) / _SHRINK_FACTOR / (sample_count - 1)
    return samples, sample_positions, indices / (padded_size - 1), span_count


def _build_basis(positions: FloatArray, span_count: int) -> FloatArray:
    """Return the weights (n_positions, `span_count` + 3) of the control points at `positions`."""
    return evaluate_cubic_spline(span_count * positions[:, None] - np.arange(-1, span_count + 2))


def _sharpen_distribution(values: FloatArray) -> FloatArray:
    """Return the expected unbiased log intensity for each of the log intensities `values`."""
    bin_width = np.ptp(values) / (_BIN_COUNT - 1)
    padding = (_PADDED_BIN_COUNT - _BIN_COUNT) // 2
    bins = np.arange(_PADDED_BIN_COUNT)
    positions = (values - values.min()) / bin_width + padding
    lower = positions.astype(np.intp)
    fractions = positions - lower
    histogram = np.bincount(lower, 1 - fractions, len(bins))
    histogram += np.bincount(lower + 1, fractions, len(bins))
    kernel = 0.5 ** (2 * np.minimum(bins, len(bins) - bins) * bin_width / _BIAS_FWHM) ** 2
    spectrum = fft.rfft(kernel / kernel.sum()).real
    sharpened = fft.irfft(fft.rfft(histogram) * spectrum / (spectrum**2 + _WIENER_NOISE)).clip(0)
    totals, counts = fft.irfft(fft.rfft([bins * sharpened, sharpened]) * spectrum)
    means = np.divide(totals, counts, out=bins.astype(float), where=counts > 1e-9)
    expected = means[lower] + fractions * np.diff(means)[lower]
    return values.min() + (expected - padding) * bin_width

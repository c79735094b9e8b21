"""The resolution, sharpness, noise and ringing of a T1 scan, from its power spectra.

Only the brain's interior is read, so defacing and a masked background have no effect. The scan is
never interpolated obliquely, which would blur it. Lengths are in analysis voxels, of 1 mm unless
the template's are over 2 mm, and frequencies in cycles per analysis voxel.
"""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import fft, ndimage

from nigra.array_types import BoolArray, FloatArray
from nigra.imaging.interpolation import Volume, resample_volume
from nigra.imaging.t1.atlases.template import TISSUES, ReferenceTemplate

# The window rises from 0 where the brain mask, smoothed by this, exceeds this fraction.
_WINDOW_SIGMA_MM, _WINDOW_START = 5, 0.8
# In young and in atrophied brains, this quantile of the interior's intensities is gray matter.
_GRAY_QUANTILE = 0.3
_MIN_CONTRAST, _MAX_INTENSITY = 0.01, 1.5
_BIAS_STRIDE, _BIAS_DEGREE = 5, 3
_MIN_WHITE_VOXELS = 500
_MAX_FREQUENCY_COUNT = 500_000
_TAPER_VOXELS = 8
_BIN_WIDTH, _BIN_COUNT = 0.025, 21
_FREQUENCIES = _BIN_WIDTH * np.arange(_BIN_COUNT)
# Bins of gyri (0.075 to 0.125), of the cortex's edges (0.225 to 0.275), of the ripples that motion
# and ghosts leave in white matter (0.125 to 0.2), and of noise (0.3 to 0.35).
_GYRUS_BINS, _EDGE_BINS = slice(3, 6), slice(9, 12)
_RIPPLE_BINS, _NOISE_BINS = slice(5, 9), slice(12, 15)
# The array's axes, and its face and body diagonals. Each is the axis of a cone of frequencies.
_DIRECTIONS = np.array(list(np.ndindex(3, 3, 3))[14:], np.float32) - 1
_MIN_CONE_COSINE = 0.95
# The relative amplitude of the edges in sharp 1 mm scans, and the fraction that counts as resolved.
_SHARP_AMPLITUDE, _RESOLVED_FRACTION = 0.16, 0.45
# Beyond the slices' rank, their eigenvalues drop by this factor within this many on either side.
_MIN_EIGENVALUE_DROP, _RANK_MARGIN = 10, 3
# The leading eigenvalues of any head fall as steeply.
_MIN_RANK = 15


@dataclass(frozen=True)
class _NormalizedBrain:
    """An `image` in which gray matter is about -1 and white matter 0, with its regions."""

    image: Volume
    window: Volume
    is_deep_white: BoolArray


def measure_image_quality(
    volume: Volume, affine: FloatArray, to_mni: FloatArray, template: ReferenceTemplate
) -> dict[str, float]:
    """Return the quality measures of the raw T1 scan `volume`.

    Parameters
    ----------
    affine, to_mni : the 4 x 4 matrices from its voxels to its mm, and from those to MNI mm.
    template : gives the approximate positions of the brain and its white matter.

    Returns
    -------
    native_voxel_mm : the largest voxel spacing.
    resolution_mm : the size of the finest detail in the worst direction, even after upsampling.
    sharpness : the amplitude of edges, averaged over directions; about 1 in a sharp 1 mm scan.
    noise : its standard deviation in white matter, as a fraction of the gray-white contrast.
    ringing : the excess over `noise` of ripples 5 to 8 mm long, in the same units.
    """
    voxel_mm = max(1.0, template.grid.voxel_mm / 2)
    spacings = np.linalg.norm(affine[:3, :3], axis=0)
    window, white_prior, region_affine = _build_regions(template)
    volume, to_regions = _crop_volume(
        volume, np.linalg.solve(region_affine, to_mni @ affine), window > 0
    )
    slice_mm = max(spacings[axis] * _estimate_upsampling_factor(volume, axis) for axis in range(3))
    image, to_cropped = _resample_isotropically(volume, spacings / voxel_mm)
    brain = _normalize_brain(
        image,
        *(
            resample_volume(region, to_regions @ to_cropped, image.shape)
            for region in (window, white_prior)
        ),
    )
    amplitudes = _compute_edge_amplitudes(brain)
    noise_power, ripple_power = _measure_white_matter_power(brain)
    return {
        "native_voxel_mm": float(spacings.max()),
        "resolution_mm": float(max(slice_mm, voxel_mm * 0.5 / _find_lowest_cutoff(amplitudes))),
        "sharpness": float(np.exp(np.log(amplitudes[:, _EDGE_BINS]).mean())),
        "noise": float(np.sqrt(noise_power)),
        "ringing": float(np.sqrt(max(ripple_power - noise_power, 0))),
    }


def _build_regions(template: ReferenceTemplate) -> tuple[Volume, Volume, FloatArray]:
    """Return a smooth window on the interior, the white matter prior, and their voxels' affine."""
    stride = max(1, round(3 / template.grid.voxel_mm))
    voxels = (slice(None, None, stride),) * 3
    brain = ndimage.gaussian_filter(
        template.brain[voxels], _WINDOW_SIGMA_MM / (stride * template.grid.voxel_mm)
    )
    return (
        ((brain - _WINDOW_START) / (1 - _WINDOW_START)).clip(0) ** 2,
        template.priors[voxels][..., TISSUES.index("white_matter")],
        template.grid.affine @ np.diag([stride, stride, stride, 1]),
    )


def _crop_volume(volume: Volume, to_mask: FloatArray, mask: BoolArray) -> tuple[Volume, FloatArray]:
    """Return the box of `volume` that holds `mask`, and `to_mask` for the voxels of that box."""
    voxels = apply_affine(np.linalg.inv(to_mask), np.argwhere(mask))
    start = voxels.min(axis=0).clip(0, np.array(volume.shape) - 2).astype(int)
    stop = np.maximum(voxels.max(axis=0).astype(int), start) + 2
    cropped = np.ascontiguousarray(volume[tuple(map(slice, start, stop, strict=True))], np.float32)
    return cropped, to_mask @ from_matvec(np.eye(3), start)


def _estimate_upsampling_factor(volume: Volume, axis: int) -> float:
    """Return the number of slices along `axis` for each linearly independent one.

    Slices that were interpolated or repeated from thicker ones have the rank of those. Their
    spectrum does not show this reliably, since interpolation adds aliased copies of it.
    """
    # Averaging within the slices reduces any rounding error or noise that was added afterward.
    slices = ndimage.uniform_filter(np.moveaxis(volume, axis, 0), 3, axes=(1, 2))[:, ::3, ::3]
    rows = slices.reshape(len(slices), -1).astype(float)
    rows = rows[rows.any(axis=1)]
    eigenvalues = np.linalg.eigvalsh(rows @ rows.T)[::-1]
    ranks = np.arange(_MIN_RANK, len(rows) - _RANK_MARGIN)
    if not len(ranks):
        return 1.0
    eigenvalues = eigenvalues.clip(1e-10 * eigenvalues[0])
    drops = eigenvalues[ranks - _RANK_MARGIN] / eigenvalues[ranks + _RANK_MARGIN]
    if drops.max() < _MIN_EIGENVALUE_DROP:
        return 1.0
    # The drop is as large over a range of ranks, whose center is the true one.
    return len(rows) / ranks[drops >= np.sqrt(drops.max() * _MIN_EIGENVALUE_DROP)].mean()


def _resample_isotropically(volume: Volume, spacings: FloatArray) -> tuple[Volume, FloatArray]:
    """Resample `volume` from `spacings` to 1 along its own axes, with its spectrum unchanged.

    Also returns the matrix from the new voxel indices to the old ones.
    """
    shape = np.array(volume.shape)
    sizes = (shape * spacings).round().clip(2).astype(int)
    for axis in np.flatnonzero(sizes != shape):
        coefficients = fft.dct(volume, axis=axis, norm="forward")
        volume = fft.idct(coefficients, n=sizes[axis], axis=axis, norm="forward")
    steps = shape / sizes
    return volume, from_matvec(np.diag(steps), (steps - 1) / 2)


def _normalize_brain(image: Volume, window: Volume, white_prior: Volume) -> _NormalizedBrain:
    """Remove the bias field and the intensity scale of `image`, and find its deep white matter."""
    image = image - min(0.0, float(np.quantile(image[::3, ::3, ::3], 0.01)))
    smoothed = ndimage.gaussian_filter(image, 1.5, truncate=2.5)
    white_level = _estimate_white_level(smoothed, white_prior)
    image, smoothed = image / white_level, smoothed / white_level
    interior = image[::2, ::2, ::2][window[::2, ::2, ::2] > 0.1]
    contrast = max(1 - float(np.quantile(interior, _GRAY_QUANTILE)), _MIN_CONTRAST)
    is_white = (smoothed > 1 - contrast / 4) & (white_prior > 0.5)
    is_deep_white = ndimage.minimum_filter(is_white, 5)
    if is_deep_white.sum() < _MIN_WHITE_VOXELS:
        is_deep_white = white_prior >= 0.9 * white_prior.max()
    return _NormalizedBrain((image.clip(0, _MAX_INTENSITY) - 1) / contrast, window, is_deep_white)


def _estimate_white_level(smoothed: Volume, white_prior: Volume) -> Volume:
    """Return the local intensity of white matter in the `smoothed` scan, at every voxel."""
    voxels = (slice(None, None, _BIAS_STRIDE),) * 3
    values, is_likely_white = smoothed[voxels], white_prior[voxels] >= 0.7 * white_prior.max()
    values = np.maximum(values, 1e-3 * abs(values).max() + 1e-30)
    coordinates = np.meshgrid(*(np.linspace(-1, 1, size) for size in values.shape), indexing="ij")
    # A polynomial, unlike a local mean, extrapolates the bias field from white matter to cortex.
    design = np.stack(
        [
            np.prod(factors, axis=0)
            for factors in combinations_with_replacement(
                [np.ones(values.shape), *coordinates], _BIAS_DEGREE
            )
        ],
        axis=-1,
    )
    is_white = is_likely_white
    for _ in range(4):
        coefficients = np.linalg.lstsq(design[is_white], np.log(values[is_white]))[0]
        log_level = design @ coefficients
        log_level = log_level.clip(log_level[is_white].min() - 0.1, log_level[is_white].max() + 0.1)
        # The prior is only affinely registered, so darker voxels are gray matter or CSF.
        is_white = is_likely_white & (np.log(values) > log_level - 0.05)
    level = np.pad(np.exp(log_level), (0, 1), "edge")
    return resample_volume(level, np.diag([1 / _BIAS_STRIDE] * 3 + [1]), smoothed.shape)


def _compute_power_spectrum(image: Volume, window: Volume) -> tuple[Volume, Volume]:
    """Return a sample of frequencies, of shape (n, 3), and the power of `image` in `window` there.

    White noise has its variance as its power at every frequency.
    """
    shape = [fft.next_fast_len(size, real=True) for size in image.shape]
    # A field of view that truncates the window would add a sharp edge.
    for distances in np.ix_(
        *(np.minimum(np.r_[:size], np.r_[:size][::-1]) for size in image.shape)
    ):
        window = (
            window
            * np.sin(np.pi / 2 * ((distances + 1) / _TAPER_VOXELS).clip(0, 1), dtype=np.float32)
            ** 2
        )
    centered = image - np.float32(np.average(image, weights=window))
    spectrum = fft.rfftn(centered * window, shape)
    axes = [fft.fftfreq(shape[0]), fft.fftfreq(shape[1]), fft.rfftfreq(shape[2])]
    # The window makes neighboring frequencies redundant. A checkerboard favors no direction.
    stride = 1 + spectrum.size // _MAX_FREQUENCY_COUNT
    indices = np.nonzero(sum(np.ix_(*map(np.arange, spectrum.shape))) % stride == 0)
    frequencies = np.stack([axis[index] for axis, index in zip(axes, indices, strict=True)], axis=1)
    return frequencies.astype(np.float32), abs(spectrum[indices]) ** 2 / np.square(window).sum()


def _average_in_shells(radii: Volume, powers: Volume) -> FloatArray:
    """Return the mean of `powers` in each of `_FREQUENCIES`, by the nearest to its `radii`."""
    bins = (radii / _BIN_WIDTH).round().astype(int)
    sums, counts = (np.bincount(bins, weights, _BIN_COUNT) for weights in (powers, None))
    (filled_bins,) = counts.nonzero()
    return np.interp(np.arange(_BIN_COUNT), filled_bins, sums[filled_bins] / counts[filled_bins])


def _compute_edge_amplitudes(brain: _NormalizedBrain) -> FloatArray:
    """Return the amplitude spectra of `brain`, of shape (n_directions, n_bins).

    A brain's power falls with about the cube of frequency, which is divided out. The unit is the
    geometric mean of the gray-white contrast and the gyri's amplitude: alone, the first depends on
    the sequence and the second on atrophy.
    """
    frequencies, powers = _compute_power_spectrum(brain.image, brain.window)
    radii, spectra = np.linalg.norm(frequencies, axis=1), []
    for direction in _DIRECTIONS:
        projections = abs(frequencies @ (direction / np.linalg.norm(direction)))
        in_cone = projections > _MIN_CONE_COSINE * radii
        spectra.append(_average_in_shells(radii[in_cone], powers[in_cone]))
    amplitudes = np.sqrt(np.array(spectra) * _FREQUENCIES**3).clip(1e-9)
    gyrus_amplitude = np.exp(np.log(amplitudes[:, _GYRUS_BINS]).mean())
    return amplitudes / np.sqrt(gyrus_amplitude) / _SHARP_AMPLITUDE


def _find_lowest_cutoff(amplitudes: FloatArray) -> float:
    """Return the first frequency at which one of `amplitudes` is not resolved; at most 0.5."""
    first_bin = _GYRUS_BINS.start + 1
    frequencies = np.linspace(_FREQUENCIES[first_bin], 0.5, 401)
    lowest = np.exp(np.interp(frequencies, _FREQUENCIES, np.log(amplitudes).min(axis=0)))
    return float(frequencies[lowest < _RESOLVED_FRACTION].min(initial=0.5))


def _measure_white_matter_power(brain: _NormalizedBrain) -> tuple[float, float]:
    """Return the power of the deep white matter of `brain` in the noise and in the ripple bins."""
    (box,) = ndimage.find_objects(ndimage.maximum_filter(brain.is_deep_white, 5).astype(np.uint8))
    image, is_white = brain.image[box], brain.is_deep_white[box]
    window = ndimage.gaussian_filter(is_white.astype(np.float32), 1, truncate=2)
    sums, weights = (
        ndimage.gaussian_filter(array, 2.5, truncate=2.5) for array in (image * window, window)
    )
    residuals = image - sums / weights.clip(1e-6)
    # Clipping at three robust standard deviations limits the effect of lesions and vessels.
    limit = 3 * 1.4826 * np.median(abs(residuals[is_white]))
    frequencies, powers = _compute_power_spectrum(residuals.clip(-limit, limit), window)
    spectrum = _average_in_shells(np.linalg.norm(frequencies, axis=1), powers)
    return spectrum[_NOISE_BINS].mean(), spectrum[_RIPPLE_BINS].mean()

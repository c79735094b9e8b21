"""Simulated acquisition artifacts. Each function maps a `Head` and a severity to a `Head`."""

from dataclasses import dataclass, replace

import numpy as np
from nibabel.affines import from_matvec, voxel_sizes
from scipy import fft, ndimage
from scipy.spatial.transform import Rotation

from nigra.imaging.interpolation import resample_volume


@dataclass(frozen=True)
class Head:
    """A float32 `volume` in which white matter is about 1, and its voxel-to-mm `affine`."""

    volume: np.ndarray
    affine: np.ndarray

    @property
    def spacings(self):
        return voxel_sizes(self.affine)

    def get_frequencies(self, axis):
        """Return the frequencies along `axis` in cycles/mm, shaped to broadcast."""
        frequencies = fft.fftfreq(self.volume.shape[axis], self.spacings[axis])
        return np.expand_dims(frequencies, [other for other in range(3) if other != axis])


def add_blur(head, sigma_mm):
    return replace(head, volume=ndimage.gaussian_filter(head.volume, sigma_mm / head.spacings))


def add_noise(head, noise_sd, rng):
    """Add Rician noise, whose standard deviation would be `noise_sd` in voxels of 1 mm³."""
    noise = rng.standard_normal((2, *head.volume.shape), np.float32)
    noise *= noise_sd / np.sqrt(head.spacings.prod())
    return replace(head, volume=np.hypot(head.volume + noise[0], noise[1]))


def thicken_slices(head, thickness_mm, axis, order=None):
    """Average slices of `thickness_mm` along `axis`.

    With a spline `order`, they are interpolated back to the original voxels.
    """
    size, ratio = head.volume.shape[axis], thickness_mm / head.spacings[axis]
    edges = np.arange(int(size / ratio) + 1)[:, None] * ratio
    weights = np.diff((edges - np.arange(size)).clip(0, 1), axis=0) / ratio
    to_original = np.eye(4)
    if order is None:
        to_original[axis, [axis, 3]] = ratio, (ratio - 1) / 2
    else:
        positions = [(np.arange(size) + 0.5) / ratio - 0.5]
        weights = np.transpose(
            [
                ndimage.map_coordinates(column, positions, order=order, mode="nearest")
                for column in weights.T
            ]
        )
    volume = np.tensordot(weights.astype(np.float32), head.volume, (1, axis))
    return Head(np.moveaxis(volume, 0, axis).clip(0), head.affine @ to_original)


def truncate_spectrum(head, resolution_mm, axes):
    """Zero k-space beyond `resolution_mm` along `axes`, which causes Gibbs ringing."""
    spectrum = fft.fftn(head.volume, axes=axes)
    for axis in axes:
        spectrum *= abs(head.get_frequencies(axis)) <= 0.5 / resolution_mm
    return replace(head, volume=abs(fft.ifftn(spectrum, axes=axes)))


def add_ghosts(head, intensity, axis, rng):
    """Attenuate every second to fifth plane of k-space along `axis` by `intensity`."""
    gains = np.ones_like(head.get_frequencies(axis), np.float32)
    period = rng.integers(2, 6)
    gains.flat[period::period] = 1 - intensity
    return replace(head, volume=abs(fft.ifft(fft.fft(head.volume, axis=axis) * gains, axis=axis)))


def add_tremor(head, amplitude_mm, axis, rng):
    """Translate the head by an autocorrelated random series while k-space advances along `axis`.

    `amplitude_mm` is the standard deviation in each direction.
    """
    frequencies = head.get_frequencies(axis)
    shifts = ndimage.gaussian_filter1d(rng.normal(size=(3, frequencies.size)), 2, mode="wrap")
    shifts *= amplitude_mm / shifts.std()
    shifts -= shifts[:, abs(frequencies.ravel()) < 0.1].mean(axis=1, keepdims=True)
    spectrum = fft.fftn(head.volume)
    for direction, shift in enumerate(shifts):
        phase = -2j * np.pi * head.get_frequencies(direction) * shift.reshape(frequencies.shape)
        spectrum *= np.exp(phase).astype(np.complex64)
    return replace(head, volume=abs(fft.ifftn(spectrum)))


def add_movements(head, amplitude, axis, rng):
    """Move the head before and after the center of k-space along `axis` is acquired.

    Each rotation in degrees, and each translation in mm, is uniform within ±`amplitude`.
    """
    spectrum, frequencies = fft.fft(head.volume, axis=axis), head.get_frequencies(axis)
    center = np.array(head.volume.shape) / 2
    for side in (-1, 1):
        angles, shift = rng.uniform(-amplitude, amplitude, (2, 3))
        rotation = Rotation.from_rotvec(angles, degrees=True).as_matrix()
        rotation = rotation * head.spacings / head.spacings[:, None]
        matrix = from_matvec(rotation, center - rotation @ center + shift / head.spacings)
        moved = fft.fft(resample_volume(head.volume, matrix, head.volume.shape), axis=axis)
        spectrum = np.where(side * frequencies > rng.uniform(0.03, 0.15), moved, spectrum)
    return replace(head, volume=abs(fft.ifft(spectrum, axis=axis)))

"""Affine registration of a DaT scan to MNI space, by fitting the model of `head_model`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage, optimize
from scipy.linalg import lapack

from nigra.array_types import FloatArray
from nigra.imaging.dat.head_model import CENTER_MM, PRIORS, TemplateSample, sample_template
from nigra.imaging.interpolation import Volume, resample_volume

FLIP_AXES = {"left_right": 0, "front_back": 1, "up_down": 2}


class _Level(NamedTuple):
    """The settings of one stage of the coarse-to-fine optimization."""

    smoothing_sigma_mm: float
    point_count: int
    max_iterations: int
    tolerance_mm: float


_COARSE_SIGMA_MM, _FINE_SIGMA_MM = 8.0, 3.5
# Successive halving: each level, and the number of candidates that survive it.
_SEARCH_SCHEDULE = [
    (_Level(_COARSE_SIGMA_MM, 600, 5, 1.0), 4),
    (_Level(_COARSE_SIGMA_MM, 1000, 8, 1.0), 2),
    (_Level(_FINE_SIGMA_MM, 2500, 10, 0.5), 1),
]
_FINAL_LEVEL = _Level(_FINE_SIGMA_MM, 12000, 15, 0.1)
_VOXEL_MM = 4.0
_PITCH_ANGLES_DEGREES = (-18, 18)
# Beyond this rotation a pose belongs to another orientation.
_MAX_ROTATION_DEGREES = 50
# A pose is a translation in mm, a rotation vector in radians and three log scales. The MNI brain
# is larger than most.
_POSE_MEANS = np.repeat([0, 0, np.log(0.95)], 3)
_POSE_DEVIATIONS = np.array([np.inf, np.inf, np.inf, 0.35, 0.15, 0.15, 0.05, 0.05, 0.05])
_UPTAKE_MEANS, _UPTAKE_DEVIATIONS, _UPTAKE_MINIMA = np.transpose(list(PRIORS.values()))
# Neighboring residuals are correlated, so against the priors a scan counts as this many points.
_EFFECTIVE_POINT_COUNT = 120
_HUBER_THRESHOLD = 1.2
_INITIAL_NOISE_VARIANCE = 0.02
_MIN_VISIBLE_FRACTION = 0.2
# Converts a step in rotation or scale to the displacement that it causes in the cortex.
_BRAIN_RADIUS_MM = 60
_MAX_STEP_MM = 12
# The brightest voxels of this total volume include most of the brain, whatever else is in view.
_TISSUE_VOLUME_MM3 = 2_000_000
_BLOB_SIGMAS_MM, _SURROUND_WEIGHT, _MIN_PEAK_FRACTION = (40, 70), 0.7, 0.2
# A point's weight falls with its intensity above the threshold, to a quarter at `scale` above it.
# So neither a strong striatum nor a salivary gland dominates the fit.
_HOT_SPOT_THRESHOLD, _HOT_SPOT_SCALE = 1.3, 6.0
_MAX_COARSE_INTENSITY = 2


@dataclass(frozen=True)
class Alignment:
    """A fitted head model.

    `orientation` is a fixed 3 x 3 signed permutation that is applied after `pose`. `fit` is the
    fraction of variance explained. `cost` is the log of the unexplained fraction plus the priors'
    penalty, and ranks alignments of one level. `uptake` has the weight of each tissue map.
    """

    orientation: FloatArray
    pose: FloatArray
    fit: float = 0.0
    cost: float = np.inf
    uptake: Mapping[str, float] = field(default_factory=dict)

    @property
    def matrix(self) -> FloatArray:
        """The 4 x 4 matrix from MNI to the scan's world coordinates."""
        linear = self.orientation @ _build_rotation_matrix(self.pose[3:6]) * np.exp(self.pose[6:])
        return from_matvec(linear, self.pose[:3] - linear @ CENTER_MM)


def build_flip_matrix(flips: list[str]) -> FloatArray:
    """Return the 4 x 4 matrix that reverses the axes named in `flips`, keys of `FLIP_AXES`."""
    return np.diag([-1.0 if name in flips else 1.0 for name in [*FLIP_AXES, ""]])


class Aligner:
    """Registers the 3D `volume`, whose voxel-to-world matrix is `affine`, to the head model.

    It holds the scan smoothed and normalized on an axis-aligned grid, with NaN outside the scan.
    """

    def __init__(self, volume: Volume, affine: FloatArray) -> None:
        corners = apply_affine(
            affine, np.indices((2, 2, 2)).reshape(3, -1).T * (np.array(volume.shape) - 1)
        )
        shape = np.ptp(corners, axis=0) // _VOXEL_MM + 1
        origin = corners.mean(axis=0) - _VOXEL_MM * (shape - 1) / 2
        self._affine = from_matvec(_VOXEL_MM * np.eye(3), origin)
        sigmas = _FINE_SIGMA_MM / np.linalg.norm(affine[:3, :3], axis=0)
        smoothed = ndimage.gaussian_filter(volume, sigmas, mode="nearest", truncate=2.5)
        to_voxels = np.linalg.solve(affine, self._affine)
        image = resample_volume(smoothed, to_voxels, tuple(shape.astype(int)), np.nan)
        image -= np.nanquantile(image, 0.01)
        center = _locate_head(image)
        self._head_center = apply_affine(self._affine, center)
        image /= _estimate_brain_intensity(image, center)
        extra_sigma_mm = np.sqrt(_COARSE_SIGMA_MM**2 - _FINE_SIGMA_MM**2)
        self._images = {
            _FINE_SIGMA_MM: image,
            _COARSE_SIGMA_MM: _smooth_visible_voxels(
                np.minimum(image, _MAX_COARSE_INTENSITY), extra_sigma_mm / _VOXEL_MM
            ),
        }

    def search_pose(self, orientations: Sequence[FloatArray]) -> Alignment:
        """Return the best alignment over `orientations` and several initial pitch angles."""
        candidates = []
        for orientation, pitch in product(orientations, np.radians(_PITCH_ANGLES_DEGREES)):
            pose = np.concatenate([self._head_center, [pitch, 0, 0], _POSE_MEANS[6:]])
            candidates.append(Alignment(orientation, pose))
        for level, survivor_count in _SEARCH_SCHEDULE:
            candidates = [self._optimize_pose(candidate, level) for candidate in candidates]
            candidates = sorted(candidates, key=lambda result: result.cost)[:survivor_count]
        return candidates[0]

    def refine_pose(self, start: Alignment) -> Alignment:
        """Refine `start`, from `search_pose`, with more points and a smaller tolerance."""
        return self._optimize_pose(start, _FINAL_LEVEL)

    def _optimize_pose(self, start: Alignment, level: _Level) -> Alignment:
        """Run Gauss-Newton on the pose with Huber weights, refitting the uptake at every step."""
        template = sample_template(level.smoothing_sigma_mm, level.point_count)
        image = self._images[level.smoothing_sigma_mm]
        result, pose = Alignment(start.orientation, start.pose), start.pose
        huber_weights, noise = np.ones(level.point_count), _INITIAL_NOISE_VARIANCE
        for _ in range(level.max_iterations):
            rotation = _build_rotation_matrix(pose[3:6])
            linear = start.orientation @ rotation * np.exp(pose[6:]) / _VOXEL_MM
            center = (pose[:3] - self._affine[:3, 3]) / _VOXEL_MM
            positions = linear @ template.points + center[:, None]
            values = ndimage.map_coordinates(image, positions, order=1, cval=np.nan)
            is_visible = ~np.isnan(values)
            if is_visible.mean() < _MIN_VISIBLE_FRACTION or np.ptp(values[is_visible]) < 1e-3:
                break
            values = np.where(is_visible, values, 0)
            excess = (values - _HOT_SPOT_THRESHOLD).clip(0) / _HOT_SPOT_SCALE
            weights = np.where(is_visible, template.weights, 0) / (1 + excess) ** 2
            weights /= weights.sum()
            precisions = weights * huber_weights * _EFFECTIVE_POINT_COUNT / noise
            uptake, gram = _fit_uptake(template.values, values, precisions)
            residuals = values - uptake @ template.values
            huber_weights = 1 / np.maximum(1, abs(residuals) / (_HUBER_THRESHOLD * np.sqrt(noise)))
            noise = weights @ (huber_weights * (2 - huber_weights) * residuals**2) + 1e-5
            unexplained = noise / (weights @ (values - weights @ values) ** 2)
            result = Alignment(
                start.orientation,
                pose,
                fit=1 - unexplained,
                cost=np.log(unexplained) + _compute_prior_penalty(pose, uptake),
                uptake=dict(zip(PRIORS, uptake, strict=True)),
            )
            step = _solve_pose_step(result, rotation, template, uptake, gram, precisions, residuals)
            step_mm = max(abs(step[:3]).max(), _BRAIN_RADIUS_MM * abs(step[3:]).max())
            pose = pose + step * _MAX_STEP_MM / max(step_mm, _MAX_STEP_MM)
            is_converged = step_mm < level.tolerance_mm
            if is_converged or np.degrees(abs(pose[3:6]).max()) > _MAX_ROTATION_DEGREES:
                break
        return result


def _build_rotation_matrix(rotation_vector: FloatArray) -> FloatArray:
    """Apply Rodrigues' formula. scipy's `Rotation` would take a fifth of each iteration."""
    x, y, z = rotation_vector
    angle = math.hypot(x, y, z)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) / (angle or 1)
    return np.eye(3) + math.sin(angle) * cross + (1 - math.cos(angle)) * cross @ cross


def _estimate_brain_intensity(image: Volume, center: FloatArray) -> float:
    """Return the median positive intensity around the voxel `center`, or 1 if there is none."""
    radius = _BRAIN_RADIUS_MM // _VOXEL_MM
    box = image[*(slice(int(max(0, index - radius)), int(index + radius + 1)) for index in center)]
    return float(np.median(box[box > 0])) if (box > 0).any() else 1.0


def _smooth_visible_voxels(image: Volume, sigma_voxels: float) -> Volume:
    """Smooth by normalized convolution, which ignores the NaN voxels and the space around them."""
    is_visible = ~np.isnan(image)
    sums, counts = (
        ndimage.gaussian_filter(values, sigma_voxels, mode="constant", truncate=2.5)
        for values in (np.nan_to_num(image), is_visible.astype(np.float32))
    )
    return sums / np.where(is_visible, counts, np.nan)


def _locate_head(image: Volume) -> FloatArray:
    """Return the voxel at the center of the uppermost head-sized blob, by difference of Gaussians.

    The lungs take up more tracer than the brain, so the strongest blob need not be the head.
    """
    stride = 2
    voxel_mm, tissue = stride * _VOXEL_MM, image[::stride, ::stride, ::stride]
    intensities = np.sort(tissue[tissue > 0])[-int(_TISSUE_VOLUME_MM3 / voxel_mm**3) :]
    tissue = tissue.clip(0, intensities[0] if intensities.size else 0)
    center_sigma, surround_sigma = np.divide(_BLOB_SIGMAS_MM, voxel_mm)
    center = ndimage.gaussian_filter(np.nan_to_num(tissue), center_sigma, mode="constant")
    surround = _smooth_visible_voxels(tissue, surround_sigma)
    response = np.nan_to_num(center - _SURROUND_WEIGHT * surround, nan=-np.inf)
    is_peak = response == ndimage.maximum_filter(response, round(2 * surround_sigma))
    threshold = response.max() - (1 - _MIN_PEAK_FRACTION) * abs(response.max())
    peaks = np.argwhere(is_peak & (response >= threshold))
    return stride * peaks[peaks[:, 2].argmax()].astype(float)


def _fit_uptake(
    basis: FloatArray, values: FloatArray, precisions: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return the maximum a posteriori weights of the rows of `basis`, and the Gram matrix."""
    weighted = basis * precisions
    gram = weighted @ basis.T + np.diag(_UPTAKE_DEVIATIONS**-2)
    moments = weighted @ values + _UPTAKE_MEANS / _UPTAKE_DEVIATIONS**2 - gram @ _UPTAKE_MINIMA
    factor = np.linalg.cholesky(gram)
    excess, _ = optimize.nnls(factor.T, lapack.dtrtrs(factor, moments, lower=True)[0])
    return _UPTAKE_MINIMA + excess, gram


def _compute_prior_penalty(pose: FloatArray, uptake: FloatArray) -> float:
    z_scores = np.concatenate(
        [(pose - _POSE_MEANS) / _POSE_DEVIATIONS, (uptake - _UPTAKE_MEANS) / _UPTAKE_DEVIATIONS]
    )
    return float(z_scores @ z_scores) / _EFFECTIVE_POINT_COUNT


def _solve_pose_step(
    alignment: Alignment,
    rotation: FloatArray,
    template: TemplateSample,
    uptake: FloatArray,
    gram: FloatArray,
    precisions: FloatArray,
    residuals: FloatArray,
) -> FloatArray:
    """Return the Gauss-Newton step of the pose, with the unconstrained uptakes eliminated.

    `rotation` is the matrix of the pose's rotation vector. The Jacobian uses the model's gradient,
    which unlike the scan's has no noise.
    """
    pose, scales = alignment.pose, np.exp(alignment.pose[6:])
    gradients = (uptake @ template.gradients).reshape(3, -1)
    rotated_gradients = rotation / scales @ gradients
    (x, y, z), (dx, dy, dz) = rotation * scales @ template.points, rotated_gradients
    # Of shape (9, n_points). The rows of the rotation are a cross product.
    jacobian = np.vstack(
        [
            alignment.orientation @ rotated_gradients,
            [y * dz - z * dy, z * dx - x * dz, x * dy - y * dx],
            gradients * template.points,
        ]
    )
    weighted, is_free = jacobian * precisions, uptake > _UPTAKE_MINIMA
    coupling = (weighted @ template.values.T)[:, is_free]
    hessian = weighted @ jacobian.T - coupling @ np.linalg.solve(
        gram[is_free][:, is_free], coupling.T
    )
    # The damping keeps the system regular where the model has no gradient.
    hessian += np.diag(_POSE_DEVIATIONS**-2 + 1e-3)
    gradient = weighted @ residuals + (pose - _POSE_MEANS) / _POSE_DEVIATIONS**2
    return -np.linalg.solve(hessian, gradient)

"""Independent reference implementations, and data on which to compare with them."""

from pathlib import Path

import numpy as np
import snf
from scipy.stats import zscore
from sklearn.utils import check_array


def _check_array(array, force_all_finite=True, **options):
    """snfpy 0.2.2 uses a name that scikit-learn has dropped."""
    return check_array(array, ensure_all_finite=force_all_finite, **options)


snf.compute.check_array = _check_array


def compute_snfpy_affinities(views, k, mu, metric="sqeuclidean"):
    return snf.make_affinity(list(views), K=k, mu=mu, metric=metric, normalize=False)


def compute_snfpy_network(views, k, mu, metric="sqeuclidean"):
    return snf.snf(compute_snfpy_affinities(views, k, mu, metric), K=k)


def compute_normalized_network(views, k, mu):
    """The paper's equations 3 to 5, all twenty steps, in double precision."""

    def normalize_matrix(matrix):
        off_diagonal = matrix - np.diag(np.diag(matrix))
        matrix = (
            off_diagonal / (2 * off_diagonal.sum(axis=1, keepdims=True))
            + np.eye(len(off_diagonal)) / 2
        )
        return (matrix + matrix.T) / 2

    states = [normalize_matrix(affinity) for affinity in compute_snfpy_affinities(views, k, mu)]
    local_affinities = [np.where(p >= np.sort(p)[:, [-k]], p, 0) for p in states]
    local_affinities = [s / s.sum(axis=1, keepdims=True) for s in local_affinities]
    for _ in range(20):
        other_means = [(sum(states) - p) / (len(states) - 1) for p in states]
        states = [
            normalize_matrix(s @ other @ s.T)
            for s, other in zip(local_affinities, other_means, strict=True)
        ]
    return normalize_matrix(np.mean(states, axis=0))


def load_digits():
    """snfpy's four views of 600 real handwritten digits, and their labels."""
    data_directory = Path(snf.__file__).parent / "tests/data/digits"
    names = ["fourier", "pixel", "profile", "zer"]
    views = {name: np.loadtxt(data_directory / f"{name}.csv", delimiter=",") for name in names}
    return views, np.loadtxt(data_directory / "label.csv")


def draw_planted_views(participant_count, separation, loading, seed=0, widths=(68, 16, 4, 8, 22)):
    """Return z-scored views of three clusters on two latent axes, and each participant's cluster.

    `separation` is the distance between cluster centers in within-cluster SDs, `loading` scales the
    axes' effect on the features, and `widths` are the views' feature counts.
    """
    rng = np.random.default_rng(seed)
    labels = rng.integers(3, size=participant_count)
    centers = np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]])
    axes = zscore(rng.normal(size=(participant_count, 2)) + separation * centers[labels])
    views = [
        zscore(
            loading * axes @ rng.normal(size=(2, width))
            + rng.normal(size=(participant_count, width)),
            ddof=1,
        )
        for width in widths
    ]
    return views, labels


def compute_max_relative_error(network, reference):
    return np.abs(network / reference - 1)[~np.eye(len(network), dtype=bool)].max()

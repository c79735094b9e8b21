"""Louvain modularity maximization on a dense network (Blondel et al. 2008)."""

import numpy as np
from numpy.typing import NDArray

_MIN_GAIN = 1e-10


def detect_communities(weights: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.intp]:
    """Return each node's community in the symmetric, non-negative matrix `weights`.

    `rng` draws the order in which nodes are visited.
    """
    labels = np.arange(len(weights))
    while weights.any():
        communities = _move_nodes(weights, rng)
        members = np.eye(communities.max() + 1)[communities]
        if members.shape[1] == len(weights):
            break
        labels = communities[labels]
        weights = members.T @ weights @ members
    return labels


def _move_nodes(weights: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.intp]:
    node_count = len(weights)
    strength = weights.sum(axis=1)
    strength_fraction = strength / strength.sum()
    communities, totals = np.arange(node_count), strength.copy()
    has_moved = True
    while has_moved:
        has_moved = False
        for node in rng.permutation(node_count):
            current_community = communities[node]
            totals[current_community] -= strength[node]
            gain = (
                np.bincount(communities, weights[node], node_count)
                - strength_fraction[node] * totals
            )
            gain[current_community] += _MIN_GAIN - weights[node, node]
            communities[node] = best = gain.argmax()
            totals[best] += strength[node]
            has_moved |= best != current_community
    return np.unique(communities, return_inverse=True)[1]

"""Consensus clustering (Lancichinetti and Fortunato 2012; Bassett et al. 2013)."""

import numpy as np
from numpy.typing import NDArray

from nigra.fusion.clustering.louvain import detect_communities

_LOUVAIN_RUN_COUNT = 10
_MAX_ROUNDS = 50
_CHUNK_SIZE = 1000


def compute_coassignment(
    partitions: NDArray[np.integer], weights: NDArray[np.integer] | None = None
) -> NDArray[np.float64]:
    """Return the fraction of `partitions` that put each pair of participants in one cluster.

    `partitions` has shape (n_partitions, n_participants); the result is square. `weights` has the
    number of times that each partition counts, by default once.
    """
    partition_count, participant_count = partitions.shape
    repeats = np.asarray(np.ones(partition_count) if weights is None else weights, np.float32)
    coassignment = np.zeros((participant_count, participant_count))
    for start in range(0, partition_count, _CHUNK_SIZE):
        chunk = partitions[rows := slice(start, start + _CHUNK_SIZE)]
        for label in np.unique(chunk):
            members = (chunk == label).astype(np.float32)
            coassignment += members.T * repeats[rows] @ members
    return coassignment / repeats.sum(dtype=float)


def compute_stable_coassignment(
    labels: NDArray[np.int8], stable_counts: NDArray[np.intp]
) -> NDArray[np.float64]:
    """Return the co-assignment of a grid's `labels`, with each point weighted by `stable_counts`.

    Their shapes are (n_k, n_mu, n_cluster_counts, n_participants) and (n_k, n_mu).
    """
    is_stable = stable_counts > 0
    partitions = labels[is_stable].reshape(-1, labels.shape[-1])
    return compute_coassignment(partitions, stable_counts[is_stable].repeat(labels.shape[2]))


def compute_chance_level(coassignment: NDArray[np.float64]) -> float:
    """Return the expected off-diagonal value of `coassignment` under permuted labels.

    Permutation preserves each partition's number of co-assigned pairs, so no sampling is needed.
    """
    participant_count = len(coassignment)
    return float(
        (coassignment.sum() - participant_count) / (participant_count * (participant_count - 1))
    )


def compute_consensus_labels(coassignment: NDArray[np.float64], seed: int) -> NDArray[np.intp]:
    """Return each participant's consensus label, from 1 for the largest cluster.

    The square matrix `coassignment` is thresholded at its chance level and clustered by several
    Louvain runs, drawn from `seed`. This repeats on the runs' co-assignment until they agree.
    Clusters of equal size are ordered by their first participant.
    """
    rng = np.random.default_rng(seed)
    threshold = compute_chance_level(coassignment)
    for _ in range(_MAX_ROUNDS):
        weights = np.where(coassignment >= threshold, coassignment, 0.0)
        np.fill_diagonal(weights, 0)
        runs = np.stack(
            [_relabel_by_size(detect_communities(weights, rng)) for _ in range(_LOUVAIN_RUN_COUNT)]
        )
        if (runs == runs[0]).all():
            break
        coassignment = compute_coassignment(runs)
    unique_runs, run_counts = np.unique(runs, axis=0, return_counts=True)
    return np.asarray(unique_runs[run_counts.argmax()] + 1)


def _relabel_by_size(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    _, first_indices, inverse, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.asarray(np.lexsort((first_indices, -sizes)).argsort()[inverse])

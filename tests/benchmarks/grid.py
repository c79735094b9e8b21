"""The SNF grid, beside snfpy and snf2 with scikit-learn."""

import os
import time
from itertools import product

import numpy as np
import snf2
from sklearn.cluster import spectral_clustering

from tests.benchmarks import fusion_stages
from tests.benchmarks.fusion_stages import PAPER_WIDTHS
from tests.benchmarks.timing import measure_command
from tests.helpers import oracles
from tests.helpers.project import BIOTYPE_TARGETS, Project

# (separation, loading). Clusters slow the convergence of fusion, and so delay early stopping.
COHORTS = {"noise": (0, 0), "weak clusters": (3, 0.3), "strong clusters": (5, 1)}
# A peer's cost hardly varies over the grid, so a lattice of points is timed and scaled.
PEER_STEP = int(os.environ.get("PEER_STEP", 25))
BATCH_COUNT = 8


def compute_snf2_network(views, k, mu):
    affinities = [snf2.make_affinity(view, n_neighbors=k, scale=mu) for view in views]
    return snf2.fuse(affinities, n_neighbors=k)


PEERS = {"snfpy": oracles.compute_snfpy_network, "snf2": compute_snf2_network}


def measure_peer_seconds(views, points):
    """Return each peer's mean CPU seconds at the (K, mu) `points`, with three clusterings."""
    seconds = dict.fromkeys(PEERS, 0.0)
    for (k, mu), (name, compute_network) in product(points, PEERS.items()):
        start_time = time.process_time()
        network = compute_network(views, k, mu)
        for count in (2, 3, 4):
            spectral_clustering(network, n_clusters=count, random_state=0)
        seconds[name] += (time.process_time() - start_time) / len(points)
    return seconds


def describe_peers(peer_seconds, nigra_seconds):
    return "; ".join(
        f"{name} {seconds:.0f} s, {seconds / nigra_seconds:.1f}x"
        for name, seconds in peer_seconds.items()
    )


def benchmark_full_grid(directory):
    """CPU time of 100 x 100 points through Snakemake, for 186 participants and five views."""
    sample = slice(PEER_STEP // 2, None, PEER_STEP)
    points = list(product(range(5, 105)[sample], np.geomspace(0.3, 10, 100)[sample].tolist()))
    labels = [f"results/fusion/work/labels/{batch}.npy" for batch in range(BATCH_COUNT)]
    fusion_stages.compile_kernels()
    for name, shape in COHORTS.items():
        views, _ = oracles.draw_planted_views(186, *shape, seed=27, widths=PAPER_WIDTHS)
        project = Project(directory / name, fusion={"drop_outliers": False, "batches": BATCH_COUNT})
        project.write_views({f"view{i}": view for i, view in enumerate(views)})
        preparation, grid, axes = (
            measure_command(project.build_command(*targets, cores=1)).cpu
            for targets in (["results/fusion/work/distances.npy"], labels, BIOTYPE_TARGETS)
        )
        peers = {key: 10_000 * value for key, value in measure_peer_seconds(views, points).items()}
        print(
            f"  {name}: grid {grid:.1f} s; {describe_peers(peers, grid)} (from {len(points)} "
            f"points); tables to axes {preparation + grid + axes:.1f} s",
            flush=True,
        )


def benchmark_large_cohort(directory):
    """CPU time and peak memory of each stage at 1,500 and 3,000 participants, and the peers."""
    fusion_stages.compile_kernels()
    for participant_count in (1500, 3000):
        for stage, (seconds, peak_mb) in fusion_stages.measure_stages(participant_count, directory):
            print(f"  {participant_count}, {stage}: {seconds:.2f} s, {peak_mb:.0f} MB", flush=True)
            if stage == "point" and participant_count == 1500:
                views = fusion_stages.draw_cohort(participant_count)[0]
                peers = measure_peer_seconds(views, [(55, 1.7)])
                print(f"    {describe_peers(peers, seconds)} (from 1 point)", flush=True)

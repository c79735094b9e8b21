"""Fusion's accuracy against reference implementations and planted truth."""

from unittest.mock import patch

import numpy as np
from scipy.stats import zscore
from sklearn.cluster import spectral_clustering
from sklearn.metrics import adjusted_rand_score as ari

from nigra.fusion.clustering import stability
from nigra.fusion.clustering.consensus import compute_coassignment, compute_consensus_labels
from nigra.fusion.clustering.spectral import SpectralClusterer
from nigra.fusion.snf.distances import compute_distances
from nigra.fusion.snf.parameter_grid import iterate_fused_networks, plan_grid
from tests.benchmarks.grid import COHORTS, PAPER_WIDTHS
from tests.helpers import oracles
from tests.helpers.project import BIOTYPE_TARGETS, NO_STACK, Project


def plan_paper_grid(participant_count, count):
    k, mu = {"min": 5, "max": 104, "count": count}, {"min": 0.3, "max": 10, "count": count}
    return plan_grid(participant_count, k, mu)


def iterate_networks(views, grid):
    distances = [compute_distances(view, "sqeuclidean") for view in views]
    return iterate_fused_networks(distances, grid, grid.get_batch_points(0, 1), "additive")


def compare_with_snfpy(directory):
    """Errors against snfpy at 10 x 10 points across the grid, for 186 participants."""
    grid, clusterer = plan_paper_grid(186, 10), SpectralClusterer([2, 3, 4], 0)
    for name, shape in COHORTS.items():
        views, _ = oracles.draw_planted_views(186, *shape, seed=27, widths=PAPER_WIDTHS)
        errors, agreements = [], []
        for (row, column), network in zip(
            grid.get_batch_points(0, 1), iterate_networks(views, grid), strict=True
        ):
            reference = oracles.compute_snfpy_network(
                views, grid.k_values[row], grid.mu_values[column]
            )
            errors.append(oracles.compute_max_relative_error(network, reference))
            for count, actual in zip([2, 3, 4], clusterer.cluster_network(network), strict=True):
                a, b = (
                    spectral_clustering(reference, n_clusters=count, random_state=s) for s in (0, 1)
                )
                agreements.append((ari(a, actual), ari(a, b)))
        actual, reference_score = np.mean(agreements, axis=0)
        print(
            f"  {name}: maximum relative error {max(errors):.1e}; ARI {actual:.3f}, "
            f"between scikit-learn's seeds {reference_score:.3f}"
        )


def measure_planted_recovery(directory):
    """Recovery of the demo's planted biotypes, subtypes and rates, in each layout."""
    for layout, pdbp in [("current", "dmr"), ("legacy", "amp_pd")]:
        project = Project(directory / layout, simulation={"layout": layout, "pdbp_layout": pdbp})
        fusion = {"k": {"count": 20}, "mu": {"count": 20}, "comparisons": False}
        project.settings |= {"progression": NO_STACK, "fusion": fusion}
        project.run("fusion", "progression")
        project.results /= "demo"
        score, correlations = project.measure_recovery(project.read_table("truth"))
        print(f"  {layout}: biotypes ARI {score:.2f}; axes r {np.round(correlations, 2)}")
        for name, truth in [("subtypes", "truth"), ("pdbp_subtypes", "truth_pdbp")]:
            merged = project.read_table(f"progression/{name}").merge(
                project.read_table(truth), on="participant"
            )
            print(f"    {name} ARI {ari(merged['subtype_x'], merged['subtype_y']):.2f}")
        for axis, rows in (
            project.read_table("progression/pace")
            .merge(project.read_table("truth"))
            .groupby("axis")
        ):
            print(f"    {axis} rate r {rows['rate'].corr(rows[f'{axis}_rate']):.2f}")


def compare_tie_tolerances(labels, truth):
    """Return (stable fraction of the grid, ARI) without the tie tolerance, and then with it."""
    maps, results = stability.compute_stability_maps(labels), []
    for tolerance in (0, stability._TIE_TOLERANCE):
        with patch.object(stability, "_TIE_TOLERANCE", tolerance):
            is_stable = stability.select_stable_points(maps)
        biotypes = compute_consensus_labels(
            compute_coassignment(labels[is_stable].reshape(-1, len(truth))), 0
        )
        results.append((is_stable.mean(), ari(biotypes, truth)))
    return results


def measure_tie_tolerance(directory):
    """(Stable fraction, ARI) without and with the tie tolerance; ten cohorts, 25 x 25 points."""
    grid, clusterer = plan_paper_grid(186, 25), SpectralClusterer([2, 3, 4], 0)
    for name, shape in COHORTS.items():
        results = []
        for seed in range(10):
            views, truth = oracles.draw_planted_views(186, *shape, seed=seed)
            labels = np.array(
                [clusterer.cluster_network(network) for network in iterate_networks(views, grid)]
            )
            results.append(compare_tie_tolerances(grid.assemble_batches([labels]), truth))
        print(f"  {name}: {np.mean(results, axis=0).round(3).tolist()}")


def measure_digit_recovery(directory):
    """Recovery of 600 real digits in four views, with the default search."""
    views, truth = oracles.load_digits()
    project = Project(directory, fusion={"batches": 2})
    project.write_views(views)
    project.run(*BIOTYPE_TARGETS)
    print(f"  Nigra: ARI {ari(project.read_table('fusion/biotypes')['biotype'], truth):.3f}")
    print(f"  search: {project.read_summary('fusion/consensus')['search']}")
    network = oracles.compute_snfpy_network(
        [zscore(view, ddof=1) for view in views.values()], 20, 0.5
    )
    reference_labels = spectral_clustering(network, n_clusters=3, random_state=0)
    print(f"  snfpy's defaults, with three clusters: ARI {ari(reference_labels, truth):.3f}")

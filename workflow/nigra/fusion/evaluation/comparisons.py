"""Comparison of the main biotypes with those of other views, settings and methods."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from nigra.fusion.evaluation.axis_profiles import predict_out_of_fold, predict_scores
from nigra.fusion.evaluation.baselines import apply_clinical_criteria, cluster_concatenated_features
from nigra.fusion.evaluation.biotype_profiles import (
    compute_marker_tests,
    compute_modularity,
    count_differing_features,
)
from nigra.fusion.evaluation.comparison_plan import (
    CLINICAL_VIEW,
    CONCATENATION_TITLE,
    CRITERIA_TITLE,
    FUSION_TITLE,
    HELD_OUT_SCORES,
    Comparison,
)
from nigra.fusion.inputs.views import to_wide
from nigra.fusion.snf.affinity import AffinityKernel
from nigra.fusion.snf.distances import compute_distances
from nigra.fusion.snf.parameter_grid import ParameterGrid
from nigra.stats.metrics import compute_held_out_auc
from nigra.stats.power import compute_detectable_auc_gain, compute_detectable_r2_gain

# K as a fraction of the cohort, and mu, of the single-view networks for modularity.
_NEIGHBOR_FRACTION, _KERNEL_WIDTH = 0.11, 0.5


@dataclass(frozen=True)
class GridResults:
    """The inputs and results of all grids.

    `features` has the main grid's z-scores, and `auxiliary` is that of the `PreparedCohort`.
    `biotypes` and `components` are keyed by `Comparison.directory`, and all come from one search:
    the full grid, or the same lattice. So `biotypes[""]` may differ from `main_biotypes`.
    `markers` has one column for each measure that is not fused, indexed by participant.
    """

    features: pd.DataFrame
    auxiliary: pd.DataFrame
    main_biotypes: pd.Series
    biotypes: Mapping[str, pd.Series]
    components: Mapping[str, pd.DataFrame]
    markers: pd.DataFrame


def split_lattice_results(
    batches: Iterable[pd.DataFrame],
) -> tuple[dict[str, pd.Series], dict[str, pd.DataFrame]]:
    """Return the biotypes and components in `batches` of `run_comparison_batch`, by directory."""
    biotypes, components = {}, {}
    for batch in batches:
        for directory, rows in batch.set_index("participant").groupby("directory"):
            biotypes[str(directory)] = rows["biotype"]
            components[str(directory)] = rows.filter(like="axis").dropna(axis="columns")
    return biotypes, components


def compare_biotypes(
    plan: Sequence[Comparison],
    results: GridResults,
    base_views: Mapping[str, str],
    seed: int,
    lattice: ParameterGrid | None = None,
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Return every participant's label under each comparison, and the content of comparisons.json.

    Parameters
    ----------
    plan : the comparisons.
    results : the biotypes and components of the main grid and of every grid in `plan`.
    base_views : for each alternative scale, the name of the view that it replaces.
    seed : seed of the clustering, the cross-validation and the bootstrap.
    lattice : the lattice of the comparisons, or None if they searched the full grid.
    """
    features, main_labels = results.features, results.main_biotypes
    view_names = list(features.columns.unique("view"))
    rows = [("main", FUSION_TITLE, main_labels, view_names)]
    for comparison in plan:
        labels = results.biotypes[comparison.directory]
        rows.append((comparison.kind, comparison.title, labels, comparison.spec["views"]))
    concatenated = cluster_concatenated_features(features, main_labels.max(), seed)
    rows.append(("method", CONCATENATION_TITLE, concatenated, view_names))
    if (criteria := apply_clinical_criteria(features)) is not None:
        rows.append(("method", CRITERIA_TITLE, criteria, [CLINICAL_VIEW]))
    table = pd.concat(
        labels.astype("str").rename("biotype").reset_index().assign(comparison=title)
        for _, title, labels, _ in rows
    )
    partitions = [
        {
            "kind": kind,
            "title": title,
            "views": [base_views.get(view, view) for view in views],
            "sizes": labels.value_counts().tolist(),
            **_compute_agreement(
                main_labels if kind in ("main", "method") else results.biotypes[""], labels
            ),
            "differing": count_differing_features(features, labels),
            "markers": compute_marker_tests(results.markers, labels),
        }
        for kind, title, labels, views in rows
        if kind != "controls"
    ]
    held_out = features.get(CLINICAL_VIEW, features.iloc[:, :0]).filter(HELD_OUT_SCORES)
    controls = next((comparison for comparison in plan if comparison.kind == "controls"), None)
    return table[["participant", "comparison", "biotype"]], {
        "grids": len({comparison.directory for comparison in plan} | {""}),
        "lattice": _describe_lattice(lattice, results) if lattice else None,
        "partitions": partitions,
        "balance": _measure_view_balance(plan, results, base_views, seed),
        "held_out": [
            {"title": comparison.title, **row}
            for comparison in plan
            if comparison.kind == "held_out"
            for row in predict_held_out(results.components[comparison.directory], held_out, seed)
        ],
        "controls": _summarize_control_comparison(controls, results, seed) if controls else None,
    }


def _describe_lattice(lattice: ParameterGrid, results: GridResults) -> dict[str, Any] | None:
    """Return the shape of `lattice` and its reference's agreement, or None for a full grid."""
    if lattice.spacing == (1, 1):
        return None
    return {
        "k_count": len(lattice.k_values),
        "mu_count": len(lattice.mu_values),
        **_compute_agreement(results.main_biotypes, results.biotypes[""]),
    }


def _compute_agreement(first: pd.Series, second: pd.Series) -> dict[str, float]:
    """Return the NMI and ARI over the participants who are in both `first` and `second`."""
    first, second = first.align(second, "inner")
    return {
        "nmi": normalized_mutual_info_score(first, second),
        "ari": adjusted_rand_score(first, second),
    }


def predict_held_out(axes: pd.DataFrame, scores: pd.DataFrame, seed: int) -> list[dict[str, Any]]:
    """Return the rows of `predict_scores(axes, scores, seed)`, each with its detectable R²."""
    counts = scores.reindex(axes.index).count()
    return [
        row | {"detectable_r2": compute_detectable_r2_gain(row["r2"], 0, counts[row["score"]])}
        for row in predict_scores(axes, scores, seed)
    ]


def _measure_view_balance(
    plan: Sequence[Comparison], results: GridResults, base_views: Mapping[str, str], seed: int
) -> list[dict[str, Any]]:
    """Measure each view's influence on fusion and on concatenation, at each scale."""
    single_view_labels = {
        comparison.subject: results.biotypes[comparison.directory]
        for comparison in plan
        if comparison.kind == "alone"
    }
    main_views = list(results.features.columns.unique("view"))
    if len(main_views) < 2 or not single_view_labels:
        return []
    scales = to_wide(results.auxiliary[results.auxiliary["view"].isin(list(base_views))])
    all_features = pd.concat([results.features, scales], axis="columns")
    runs = [("", main_views, "")] + [
        (comparison.subject, comparison.spec["views"], comparison.directory)
        for comparison in plan
        if comparison.kind == "scale"
    ]
    rows = []
    for scale, views, directory in runs:
        fused_labels = results.biotypes[directory]
        concatenated = cluster_concatenated_features(all_features[views], fused_labels.max(), seed)
        for view in views:
            view_features = all_features[view].dropna()
            k = max(2, round(_NEIGHBOR_FRACTION * len(view_features)))
            distances = compute_distances(view_features.to_numpy(), "sqeuclidean")
            network = AffinityKernel(distances, k).compute_affinity(_KERNEL_WIDTH)
            methods = {
                FUSION_TITLE: (fused_labels, single_view_labels[view]),
                CONCATENATION_TITLE: (
                    concatenated,
                    cluster_concatenated_features(view_features, fused_labels.max(), seed),
                ),
            }
            rows += [
                {
                    "method": method,
                    "scale": scale,
                    "total_features": all_features[views].shape[1],
                    "view": base_views.get(view, view),
                    "nmi": _compute_agreement(labels, view_labels)["nmi"],
                    "modularity": compute_modularity(
                        network, labels[view_features.index].to_numpy()
                    ),
                }
                for method, (labels, view_labels) in methods.items()
            ]
    return rows


def _summarize_control_comparison(
    comparison: Comparison, results: GridResults, seed: int
) -> dict[str, Any]:
    labels, axes = results.biotypes[comparison.directory], results.components[comparison.directory]
    is_patient = labels.index.isin(results.features.index)
    classes = is_patient.astype(int)
    predictions, fold_ids = predict_out_of_fold(axes.to_numpy(), classes.astype(float), seed)
    auc = compute_held_out_auc(classes, np.stack([-predictions, predictions], axis=-1), fold_ids)
    chance_probabilities = np.full((*fold_ids.shape, 2), 0.5)
    return {
        "views": comparison.spec["views"],
        "groups": [
            {
                "patients": int(is_patient[labels == label].sum()),
                "controls": int((~is_patient)[labels == label].sum()),
            }
            for label in np.unique(labels)
        ],
        "auc": auc.estimate_macro(),
        "detectable_gain": compute_detectable_auc_gain(
            classes, chance_probabilities, chance_probabilities, fold_ids, seed
        ),
        "points": [
            axes.iloc[group, :2].round(4).sort_values("axis1").T.values.tolist()
            for group in (is_patient, ~is_patient)
        ],
    }

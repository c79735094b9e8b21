"""The stage of the rule fusion_profiles: characterizing the biotypes and the axes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray
from nigra.fusion.evaluation.axis_profiles import compare_with_pca, compute_axis_loadings
from nigra.fusion.evaluation.biotype_profiles import (
    compute_confound_tests,
    compute_feature_profiles,
    compute_modularity_test,
)
from nigra.fusion.inputs.markers import read_markers
from nigra.tables.columns.unused import tabulate_unused_columns
from nigra.tables.parsing.field_strength import parse_field_strength
from nigra.tables.table import Table


@dataclass(frozen=True)
class ProfileResult:
    """The outputs of the rule fusion_profiles.

    Attributes
    ----------
    profiles, contrasts, loadings : the ANOVA, Tukey's test and axis correlations of each feature
        and marker.
    markers : the markers' values, indexed by participant.
    unused_columns : the columns of fusion.markers that were not used.
    summary : the content of profiles.json.
    """

    profiles: pd.DataFrame
    contrasts: pd.DataFrame
    loadings: pd.DataFrame
    markers: pd.DataFrame
    unused_columns: pd.DataFrame
    summary: dict[str, Any]


def profile_biotypes(
    features: pd.DataFrame,
    biotypes: pd.Series,
    components: pd.DataFrame,
    *,
    coassignment: FloatArray,
    marker_table: Table | None,
    scan_markers: pd.DataFrame,
    cohort_tables: Mapping[str, pd.DataFrame],
    seed: int,
    view_table: pd.DataFrame | None = None,
) -> ProfileResult:
    """Test the features, markers and confounders against the biotypes and the axes.

    Parameters
    ----------
    features : z-scores under (view, feature) columns.
    biotypes, components : the results for the rows of `features`, indexed by participant.
    coassignment : array of shape (n_participants, n_participants).
    marker_table, scan_markers : fusion.markers and the markers from T1 scans.
    cohort_tables : those of the feature tables participants and freesurfer that exist.
    seed : seed of the permutation tests.
    view_table : views.parquet, which has the scanner and field strength of each fused T1 scan.
    """
    markers, unused_columns = read_markers(marker_table, features.index, scan_markers)
    datasets = [(features, True), (markers, False)] if markers.shape[1] else [(features, True)]
    profiles, contrasts, loadings = [], [], []
    for values, is_clustered in datasets:
        tests, pairwise_tests = compute_feature_profiles(values, biotypes, is_clustered)
        profiles.append(tests)
        contrasts.append(pairwise_tests)
        loadings.append(compute_axis_loadings(components, values, is_clustered))
    confounders = _build_confounders(cohort_tables, features, view_table)
    return ProfileResult(
        pd.concat(profiles),
        pd.concat(contrasts),
        pd.concat(loadings),
        markers.droplevel("view", axis="columns"),
        tabulate_unused_columns(unused_columns),
        {
            "confounds": compute_confound_tests(confounders, biotypes, seed),
            "modularity": compute_modularity_test(coassignment, biotypes.to_numpy(), seed),
            "pca": compare_with_pca(components, features),
            "unused_columns": unused_columns,
        },
    )


def _build_confounders(
    tables: Mapping[str, pd.DataFrame], features: pd.DataFrame, view_table: pd.DataFrame | None
) -> pd.DataFrame:
    """Return the participants' covariates, and in the column views their missing-view pattern."""
    confounders = pd.DataFrame(index=features.index)
    if "participants" in tables:
        confounders = confounders.join(tables["participants"].set_index("participant"))
    if "freesurfer" in tables:
        scans = tables["freesurfer"].query("measure == 'field_strength'").sort_values("month")
        field_strengths = scans.groupby("participant")["value"].first()
        confounders["field_strength"] = confounders["field_strength"].fillna(field_strengths)
    listed = confounders.reindex(columns=["field_strength"])["field_strength"]
    confounders["field_strength"] = listed.map(parse_field_strength).astype(float)
    if view_table is not None:
        scanners = view_table.groupby("participant")[["scanner", "field_strength"]].first()
        confounders["scanner"] = scanners["scanner"]
        confounders.update(scanners["field_strength"])
    presence = features.notna().T.groupby("view").any().T
    return confounders.assign(views=np.unique(presence, axis=0, return_inverse=True)[1])

"""The feature sets of the regressions: latent means, PCA scores, binding ratios, age and sex."""

import numpy as np
import pandas as pd

from nigra.array_types import FloatArray

NUCLEI = ["caudate", "anterior_putamen", "posterior_putamen"]


def build_component_table(values: FloatArray, family: str) -> pd.DataFrame:
    """Return `values` (n_scans, n) with the columns `{family}{n}_1` to `{family}{n}_{n}`."""
    count = values.shape[1]
    return pd.DataFrame(values, columns=[f"{family}{count}_{index + 1}" for index in range(count)])


def extract_component_sets(table: pd.DataFrame) -> dict[str, FloatArray]:
    """Return the columns of `table` that `build_component_table` named, by set (latents8, pca8)."""
    set_names = table.columns.str.extract(r"^((?:latents|pca)\d+)_\d+$")[0]
    return {
        name: table.loc[:, (set_names == name).to_numpy()].to_numpy(float)
        for name in set_names.dropna().unique()
    }


def build_feature_sets(
    latents: pd.DataFrame, binding_ratios: pd.DataFrame | None, clinical: pd.DataFrame
) -> dict[str, FloatArray]:
    """Return arrays of shape (n_scans, n_features) by name. All tables have one row for each scan.

    Parameters
    ----------
    latents : the latent means and PCA scores, from `encode_scans`.
    binding_ratios : the left and right ratio of each of `NUCLEI`, or None to omit those sets.
    clinical : has the columns age and male. If both are all missing, their sets are omitted.
    """
    feature_sets = extract_component_sets(latents)
    if binding_ratios is not None:
        feature_sets["binding_ratios"] = _expand_binding_ratios(binding_ratios)
    demographics = clinical[["age", "male"]].to_numpy(float)
    if not np.isnan(demographics).all():
        feature_sets["age_sex"] = demographics
        if binding_ratios is not None:
            feature_sets["ratios_age_sex"] = np.hstack(
                [feature_sets["binding_ratios"], demographics]
            )
    return feature_sets


def _expand_binding_ratios(table: pd.DataFrame) -> FloatArray:
    """Return each nucleus's left, right, lower and higher ratio, and their logarithms."""
    pairs = [table[[f"{name}_left", f"{name}_right"]].to_numpy(float) for name in NUCLEI]
    sides = np.stack(pairs, axis=1)
    ratios = np.hstack([sides, np.sort(sides, axis=2)]).reshape(len(table), -1)
    # The autoencoder's input is compressed nonlinearly, so the baseline gets a nonlinear form too.
    return np.hstack([ratios, np.log(ratios.clip(0) + 0.1)])

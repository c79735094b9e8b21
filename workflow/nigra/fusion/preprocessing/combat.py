"""ComBat harmonization: removal of site and scanner effects from an MRI view."""

import contextlib
import io
import warnings
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from neuroCombat import neuroCombat

from nigra.array_types import FloatArray
from nigra.exceptions import InputError
from nigra.fusion.preprocessing.batches import add_shared_keys, assign_batches, build_batch_keys
from nigra.fusion.preprocessing.filters import impute_columns
from nigra.stats.design_matrix import drop_collinear_columns
from nigra.stats.disclosure import MIN_GROUP_SIZE

PRESERVED_COVARIATES = ["group", "family_history", "sex", "race", "handedness", "education"]
_MIN_FEATURES_FOR_PRIORS = 3
_MISSING_SITE = ""


class BatchKind(NamedTuple):
    """The words for a batch in notes and exclusion reasons."""

    singular: str
    plural: str
    membership: str


_SITE = BatchKind("site", "sites", "at their site")
_SCANNER = BatchKind("scanner", "scanners", "at their field strength")
_SITE_AND_SCANNER = BatchKind("batch", "batches of site and scanner", "in their batch")


@dataclass(frozen=True)
class SiteCorrection:
    """ComBat as a linear map for each site and feature, exact for the site's mean patient.

    `slopes` and `offsets` have shape (n_sites, n_features), with sites in the order of `names`.
    A site here is any key of `build_batch_keys`.
    """

    names: list[str]
    slopes: FloatArray
    offsets: FloatArray

    def transform(self, values: pd.DataFrame, sites: pd.Series) -> pd.DataFrame:
        """Correct each row of `values` for its entry of `sites`. Other sites are unchanged."""
        site_indices, corrected = (
            pd.Index(self.names).get_indexer(sites),
            values.to_numpy(float, copy=True),
        )
        if (is_fitted_site := site_indices >= 0).any():
            corrected[is_fitted_site] = (
                corrected[is_fitted_site] * self.slopes[site_indices[is_fitted_site]]
                + self.offsets[site_indices[is_fitted_site]]
            )
        return pd.DataFrame(corrected, values.index, values.columns)


@dataclass(frozen=True)
class HarmonizedView:
    """A view after ComBat, without single-participant sites. `note` describes the correction.

    `slopes` and `offsets` are sites by features, for sites with at least `MIN_GROUP_SIZE` rows.
    """

    values: pd.DataFrame
    note: str
    slopes: pd.DataFrame = field(default_factory=pd.DataFrame)
    offsets: pd.DataFrame = field(default_factory=pd.DataFrame)
    is_combat_applied: bool = False
    batch_kind: BatchKind = _SITE

    def get_site_correction(self, features: pd.Index) -> SiteCorrection:
        """Return the correction of `features` that inference applies to new participants."""
        return SiteCorrection(
            self.slopes.index.tolist(),
            self.slopes.reindex(columns=features).fillna(1).to_numpy(float),
            self.offsets.reindex(columns=features).fillna(0).to_numpy(float),
        )


def harmonize_sites(values: pd.DataFrame, participants: pd.DataFrame) -> HarmonizedView:
    """Apply ComBat to `values`, for patients and controls together. NaN stays NaN.

    Both arguments are indexed by participant. `participants` has `PRESERVED_COVARIATES` and the
    columns that `build_batch_keys` reads. Each batch of `assign_batches` is a site to ComBat.
    """
    keys = build_batch_keys(participants.loc[values.index])
    sites, kind = assign_batches(keys).fillna(_MISSING_SITE), _SITE
    if keys.drop(columns="site").notna().any(axis=None):
        kind = _SITE_AND_SCANNER if keys["site"].notna().any() else _SCANNER
    lacks_site, is_singleton = sites == _MISSING_SITE, ~sites.duplicated(keep=False)
    if lacks_site.all():
        return HarmonizedView(values, "no site is given, and no scanner, so ComBat was skipped.")
    site_count = sites[~is_singleton & ~lacks_site].nunique()
    # Scans without a sidecar may be another scanner's, so they can be the second batch.
    site_count += kind == _SCANNER and lacks_site.sum() >= MIN_GROUP_SIZE
    if site_count < 2:
        return HarmonizedView(
            values,
            f"fewer than two {kind.plural} have several participants, so ComBat was skipped.",
        )
    corrected = values[~is_singleton | lacks_site].copy()
    pooled = values[~is_singleton]
    # Imputed by site medians, or the imputed values would inflate the within-site variance.
    imputed = pooled.fillna(pooled.groupby(sites).transform("median"))
    imputed = impute_columns(imputed, pooled.median())
    # A feature that is constant within every site has no variance for ComBat to work with.
    imputed = imputed.loc[:, imputed.groupby(sites[~is_singleton]).std().max() > 0]
    slopes = offsets = pd.DataFrame()
    note = f"ComBat removed differences between {site_count} {kind.plural}."
    if not imputed.empty:
        sites, groups = sites[~is_singleton], participants.loc[imputed.index, "group"]
        adjusted, slopes, confounded_groups = _fit_combat(imputed, sites, participants)
        if not confounded_groups.empty:
            adjusted = _restore_groups(imputed, adjusted, confounded_groups)
            note += (
                f" {kind.singular.capitalize()} and group ({', '.join(confounded_groups)}) are "
                "confounded, so the difference between groups was preserved, including any "
                f"{kind.singular} effect in it."
            )
        corrected.loc[imputed.index, imputed.columns] = adjusted
        is_stored = (sites.value_counts() >= MIN_GROUP_SIZE).drop(_MISSING_SITE, errors="ignore")
        shifts = adjusted - imputed * slopes.loc[sites].to_numpy()
        patient_shifts = shifts[groups != "control"].groupby(sites)
        offsets = patient_shifts.mean()[patient_shifts.size() >= MIN_GROUP_SIZE]
        slopes = slopes.loc[is_stored.index[is_stored].sort_values()]
        offsets = offsets.reindex(slopes.index).fillna(shifts.groupby(sites).mean())
        slopes, offsets = (add_shared_keys(rows, sites, keys) for rows in (slopes, offsets))
    if singleton_count := (is_singleton & ~lacks_site).sum():
        note += (
            f" {kind.plural.capitalize()} with a single participant were excluded "
            f"(n = {singleton_count})."
        )
    if lacks_site.sum() > 1:
        note += (
            f" The {lacks_site.sum()} participants without a {kind.singular} were treated as one "
            f"{kind.singular}."
        )
    elif lacks_site.any():
        note += f" One participant without a {kind.singular} was not corrected."
    return HarmonizedView(
        corrected.where(values.notna()), note, slopes, offsets, not imputed.empty, kind
    )


def _restore_groups(
    original: pd.DataFrame, adjusted: FloatArray, indicators: pd.DataFrame
) -> FloatArray:
    """Add back the part of the correction that the group `indicators` explain."""
    design = (indicators - indicators.mean()).to_numpy()
    return adjusted + design @ np.linalg.lstsq(design, original.to_numpy(float) - adjusted)[0]


def _fit_combat(
    values: pd.DataFrame, sites: pd.Series, participants: pd.DataFrame
) -> tuple[FloatArray, pd.DataFrame, pd.DataFrame]:
    """Return the corrected `values`, each site's slopes, and indicators of confounded groups."""
    preserved = participants.loc[values.index, PRESERVED_COVARIATES].dropna(
        axis="columns", how="all"
    )
    numeric = preserved.select_dtypes("number")
    preserved = pd.get_dummies(preserved.fillna(numeric.median()), dtype=float)
    # ComBat inverts its design: drop covariates that the sites or each other already explain.
    batches = pd.get_dummies(sites, prefix="site", dtype=float)
    design = drop_collinear_columns(pd.concat([batches, preserved], axis="columns"))
    covariates = design.drop(columns=batches.columns)
    if design.shape[1] >= len(design) - 1:
        covariates = covariates.iloc[:, :0]
    groups = pd.get_dummies(participants.loc[values.index, "group"], dtype=float)
    is_confounded = [
        indicator.nunique() > 1
        and (covariates.empty or indicator.groupby(sites).nunique().max() == 1)
        for _, indicator in groups.items()
    ]
    # neuroCombat prints its steps, and warns about priors that it then does not use.
    with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        # The priors need variance across features, which copies of one feature lack.
        for uses_priors in (
            [True, False] if values.shape[1] >= _MIN_FEATURES_FOR_PRIORS else [False]
        ):
            fit = neuroCombat(
                values.to_numpy(float).T,
                covariates.assign(site=pd.factorize(sites, sort=True)[0]),
                "site",
                continuous_cols=list(covariates.columns),
                eb=uses_priors,
            )
            if np.isfinite(fit["data"]).all():
                scales = fit["estimates"]["delta.star"] ** -0.5
                slopes = pd.DataFrame(scales, sorted(set(sites)), values.columns)
                return fit["data"].T, slopes, groups.loc[:, is_confounded]
    raise InputError(
        f"ComBat returned non-finite values for the MRI view with the feature {values.columns[0]}. "
        "Check it for duplicate rows, or remove it from fusion.mri_views or fusion.cohort_views."
    )

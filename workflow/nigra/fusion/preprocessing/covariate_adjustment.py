"""Covariate adjustment: effects of age, sex and intracranial volume, fitted in controls."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
from cattrs import override

from nigra.array_types import FloatArray
from nigra.fusion.preprocessing.filters import find_sparse_features, impute_columns
from nigra.stats.design_matrix import drop_collinear_columns

_MIN_CONTROLS = 10
_MIN_CONTROLS_PER_TERM = 3
_MIN_CONTROLS_PER_SEX = 5
# The variance that estimation error adds for a patient, as a fraction of the residual variance.
_MAX_LEVERAGE = 0.5


@dataclass(frozen=True)
class CovariateAdjustment:
    """A linear model fitted in controls. With no `terms`, nothing is adjusted.

    `slopes` has shape (n_terms, n_features). `center` and `scale` standardize the `covariates`.
    """

    covariates: list[str]
    center: Annotated[FloatArray, override(rename="centre")]
    scale: FloatArray
    terms: list[str]
    slopes: FloatArray

    def build_design(self, covariates: pd.DataFrame) -> pd.DataFrame:
        """Return every term for `covariates`. A missing value is imputed by the patients' mean."""
        values = _encode_covariates(covariates)[self.covariates]
        design = ((values - self.center) / self.scale).fillna(0)
        if {"age", "sex"} <= set(design):
            design["age x sex"] = design["age"] * design["sex"]
        design.insert(0, "intercept", 1.0)
        return design

    def predict(self, covariates: pd.DataFrame) -> FloatArray | float:
        """Return the (n_participants, n_features) effect of `covariates`, or 0 without terms."""
        return (
            self.build_design(covariates)[self.terms].to_numpy() @ self.slopes if self.terms else 0
        )

    def lacks_covariate(self, covariates: pd.DataFrame) -> pd.Series:
        """Return whether each row of `covariates` lacks a covariate that the model uses."""
        used = [name for name in self.covariates if name in self.terms]
        return _encode_covariates(covariates)[used].isna().any(axis="columns")

    def select_features(self, feature_mask: np.ndarray) -> CovariateAdjustment:
        """Return the adjustment of the features that `feature_mask` selects."""
        return replace(self, slopes=self.slopes[:, feature_mask]) if self.terms else self


_NO_ADJUSTMENT = CovariateAdjustment([], np.empty(0), np.empty(0), [], np.empty(0))


def fit_adjustment(
    patient_ids: pd.Index, controls: pd.DataFrame, covariates: pd.DataFrame
) -> tuple[CovariateAdjustment, str]:
    """Fit the covariates' effects in controls, and return the model and a note that describes it.

    Parameters
    ----------
    patient_ids : the patients to whom the model will be applied.
    controls : the controls' features, indexed by participant.
    covariates : age, sex and intracranial_volume of both groups, indexed by participant.
    """
    terms = _encode_covariates(covariates)
    if controls.empty:
        return _NO_ADJUSTMENT, "not adjusted, because no control has this view."
    terms = terms.loc[:, terms.loc[patient_ids].notna().any()]
    terms = terms.loc[:, ~terms.columns.isin(find_sparse_features(terms.loc[controls.index]))]
    if terms.empty:
        return _NO_ADJUSTMENT, "not adjusted, because patients or controls lack age and sex."
    controls = controls[terms.loc[controls.index].notna().all(axis="columns")]
    center = terms.loc[patient_ids].mean()
    scale = (terms - center).fillna(0).std().replace(0, 1)
    adjustment = CovariateAdjustment(
        list(terms), center.to_numpy(), scale.to_numpy(), [], np.empty(0)
    )
    design = adjustment.build_design(covariates)
    required_count = max(_MIN_CONTROLS, _MIN_CONTROLS_PER_TERM * design.shape[1])
    if len(controls) < required_count:
        return (
            _NO_ADJUSTMENT,
            f"not adjusted: the fit needs {required_count} controls and has {len(controls)}.",
        )

    control_design = _select_estimable_terms(design, patient_ids, controls.index)
    if control_design.shape[1] == 1:
        return (
            _NO_ADJUSTMENT,
            "not adjusted, because the controls do not cover the patients' ages or sexes.",
        )
    unadjusted_features = find_sparse_features(controls)
    imputed = impute_columns(controls, controls.median())
    imputed.loc[:, unadjusted_features] = 0.0
    slopes = np.linalg.lstsq(control_design.to_numpy(), imputed.to_numpy())[0]
    adjustment = replace(adjustment, terms=list(control_design), slopes=slopes)
    term_names = ", ".join(control_design.columns[1:])
    note = f"adjusted for {term_names}, as fitted in {len(controls)} controls."
    if unsupported := [term for term in design if term not in control_design]:
        note += f" Not estimable from the controls: {', '.join(unsupported)}."
    if unadjusted_count := len(unadjusted_features):
        note += f" Not adjusted: features that over 20% of controls lack (n = {unadjusted_count})."
    if imputed_count := adjustment.lacks_covariate(covariates.loc[patient_ids]).sum():
        note += f" Missing covariates were imputed by the patients' mean (n = {imputed_count})."
    return adjustment, note


def _select_estimable_terms(
    design: pd.DataFrame, patient_ids: pd.Index, control_ids: pd.Index
) -> pd.DataFrame:
    """Return the controls' rows of `design`, with the terms that are estimable for 90% of patients.

    A slope fitted to two women of one age would be extrapolated to every female patient, and make
    sex itself a biotype.
    """
    control_design = design.loc[control_ids]
    if (
        "sex" in control_design
        and control_design["sex"].value_counts().min() < _MIN_CONTROLS_PER_SEX
    ):
        control_design = control_design.drop(columns=["sex", "age x sex"], errors="ignore")
    selected_terms: list[str] = []
    for term in drop_collinear_columns(control_design):
        terms = [*selected_terms, term]
        pseudoinverse = np.linalg.pinv(control_design[terms].to_numpy())
        weights = design.loc[patient_ids, terms].to_numpy() @ pseudoinverse
        if np.percentile((weights**2).sum(axis=1), 90) <= _MAX_LEVERAGE:
            selected_terms = terms
    return control_design[selected_terms]


def _encode_covariates(covariates: pd.DataFrame) -> pd.DataFrame:
    sex = covariates["sex"].map({"female": 0.0, "male": 1.0})
    volume = covariates["intracranial_volume"]
    return pd.DataFrame(
        {"age": covariates["age"], "sex": sex, "intracranial volume": volume}, dtype=float
    )

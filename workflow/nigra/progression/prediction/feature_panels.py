"""The paper's five panels of baseline measurements, as features for subtype prediction."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nigra.array_types import BoolArray, FloatArray, IntArray
from nigra.core.categories import SUBTYPES
from nigra.progression.prediction.classification_metrics import compute_roc_curves, summarize_auc
from nigra.progression.prediction.cross_validation import Fold
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.stats.metrics import compute_held_out_auc

_PANELS = {
    "Everything": ["updrs", "demographics", "vitals", "assays", "genetics"],
    "MDS-UPDRS": ["updrs"],
    "Demographics, vitals, assays and genetics": ["demographics", "vitals", "assays", "genetics"],
    "Genetics": ["genetics"],
    "Demographics, vitals and assays": ["demographics", "vitals", "assays"],
}
_DEMOGRAPHICS = ["age", "sex", "education", "race", "family_history"]
_MAX_MISSING_FRACTION = 0.35
# With fewer distinct values a measurement is categorical, and is imputed with its mode.
_MIN_CONTINUOUS_LEVELS = 7
ANCESTRY_PATTERN = r"(?i).*PC_?(\d+)"


def build_baseline_measurements(
    dataset: LongitudinalDataset,
    participants: pd.DataFrame,
    measures: pd.DataFrame,
    genetics: pd.DataFrame,
) -> pd.DataFrame:
    """Return the numeric baseline measurements of the patients of `dataset`.

    `participants`, `measures` and `genetics` are as in `CovariateTables`. The result has one row
    per patient, and columns indexed by (kind, measurement).
    """
    patient_ids = pd.Index(dataset.participant_ids[dataset.is_patient])
    items = pd.DataFrame(dataset.values[dataset.is_patient, 0], patient_ids, dataset.items)
    baseline_measures = measures[measures["month"] == 0]
    tables_by_kind = {
        "updrs": items.filter(regex=r"(?i)^(NP[123]|PN3|NHY$)"),
        "demographics": participants.filter(_DEMOGRAPHICS),
        "genetics": genetics[
            [name for name in genetics if not re.fullmatch(ANCESTRY_PATTERN, name)]
        ],
    }
    for kind, rows in baseline_measures.groupby("kind"):
        tables_by_kind[kind] = rows.pivot(index="participant", columns="measure", values="value")
    return pd.concat(
        {
            kind_name: _encode_columns(table.reindex(patient_ids))
            for kind_name, table in tables_by_kind.items()
        },
        axis=1,
    )


def select_panels(measurements: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split `measurements`, from `build_baseline_measurements`, into panels by name.

    A panel that is empty, or that has the same columns as a smaller one, is omitted.
    """
    kinds, tables, used_combinations = measurements.columns.get_level_values(0), {}, set()
    for name, requested_kinds in sorted(_PANELS.items(), key=lambda panel: len(panel[1])):
        available_kinds = tuple(kind for kind in requested_kinds if kind in kinds)
        if available_kinds and available_kinds not in used_combinations:
            used_combinations.add(available_kinds)
            tables[name] = measurements.loc[:, kinds.isin(available_kinds)]
    return {name: tables[name] for name in _PANELS if name in tables}


def preprocess_panel(panel: pd.DataFrame, is_held_out: BoolArray) -> tuple[FloatArray, FloatArray]:
    """Return the training rows of `panel` and those in `is_held_out`, imputed and standardized.

    All statistics come from the training rows, to prevent leakage.
    """
    values = panel.to_numpy(float, copy=True)
    for column in values.T:
        observed = column[~is_held_out & np.isfinite(column)]
        levels, counts = np.unique(observed if len(observed) else [0.0], return_counts=True)
        fill_value = (
            levels[counts.argmax()] if len(levels) < _MIN_CONTINUOUS_LEVELS else observed.mean()
        )
        column[np.isnan(column)] = fill_value
    standard_deviation = values[~is_held_out].std(axis=0)
    values = (values - values[~is_held_out].mean(axis=0)) / np.where(
        standard_deviation > 1e-12, standard_deviation, np.inf
    )
    return values[~is_held_out], values[is_held_out]


def validate_panels(
    panels: Mapping[str, pd.DataFrame],
    labels: IntArray,
    fold_ids: IntArray,
    fitted_folds: Iterable[tuple[int, BoolArray, Fold]],
) -> list[dict[str, Any]]:
    """Cross-validate ridge regression on each panel.

    Parameters
    ----------
    panels : the result of `select_panels`.
    labels : the patients' subtype indices, of shape (n_patients,).
    fold_ids : the patients' fold indices, of shape (n_repeats, n_patients).
    fitted_folds : the result of `iterate_fitted_folds` for the same assignment.

    Returns
    -------
    One record per panel, with its AUCs and ROC curves.
    """
    probabilities = {name: np.zeros((*fold_ids.shape, len(SUBTYPES))) for name in panels}
    for repeat, is_held_out, fold in fitted_folds if panels else []:
        for name, panel in panels.items():
            probabilities[name][repeat, is_held_out] = fold.predict_proba_from_features(
                *preprocess_panel(panel, is_held_out)
            )
    return [
        {
            "panel": name,
            "kinds": panel.columns.get_level_values(0).unique().tolist(),
            "measurements": panel.shape[1],
            **summarize_auc(compute_held_out_auc(labels, probabilities[name], fold_ids)),
            "roc": compute_roc_curves(labels, probabilities[name].mean(axis=0)),
        }
        for name, panel in panels.items()
    ]


def _encode_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Drop mostly missing and constant columns, and dummy-code the categorical ones."""
    columns = {}
    for name, values in table.items():
        if values.isna().mean() > _MAX_MISSING_FRACTION or values.nunique() < 2:
            continue
        if pd.api.types.is_numeric_dtype(values):
            columns[name] = values.astype(float)
            continue
        counts = values.value_counts().sort_index().sort_values(ascending=False, kind="stable")
        for label in counts.index[1:][counts.iloc[1:] >= 5]:
            columns[f"{name}: {label}"] = (values == label).astype(float).where(values.notna())
    return pd.DataFrame(columns, table.index)

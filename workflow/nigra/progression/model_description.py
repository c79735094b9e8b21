"""Result tables and summary statistics of a fitted model on its training cohort."""

from typing import Any

import numpy as np
import pandas as pd

from nigra.core.categories import SUBTYPES
from nigra.progression.model import ProgressionModel
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.subtyping.subtype_model import SubtypeModel

_TOP_ITEM_COUNT = 5


def build_subtype_table(dataset: LongitudinalDataset, subtype_model: SubtypeModel) -> pd.DataFrame:
    """Return one row per patient of `dataset`: subtype, probabilities and rank-2 coordinates.

    `subtype_model` may have been fitted on another dataset with the same months and items.
    """
    points = subtype_model.transform(dataset.interpolated[dataset.is_patient])
    return pd.DataFrame(
        {
            "participant": dataset.participant_ids[dataset.is_patient],
            "subtype": np.array(SUBTYPES)[subtype_model.mixture.predict(points)],
            **build_probability_columns(subtype_model.mixture.predict_proba(points)),
            "plane1": points[:, 0],
            "plane2": points[:, 1],
        }
    )


def build_probability_columns(probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Split `probabilities`, of shape (n_rows, n_subtypes), into columns named `p_<subtype>`."""
    return {f"p_{name}": column for name, column in zip(SUBTYPES, probabilities.T, strict=True)}


def describe_model(
    dataset: LongitudinalDataset, model: ProgressionModel
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """Describe `model` on `dataset`, its training data.

    Returns the tables `subtypes`, `coordinates`, `trajectories` and `items_used`, and the content
    of space.json.
    """
    scaler, embedding = model.subtype_model.scaler, model.embedding
    imputed = scaler.transform_and_impute(dataset.interpolated)
    subtypes = build_subtype_table(dataset, model.subtype_model)
    participants = pd.DataFrame({"participant": dataset.participant_ids, "subtype": "control"})
    participants.loc[dataset.is_patient, "subtype"] = subtypes["subtype"].to_numpy()
    scores = embedding.compute_scores(imputed)
    coordinates = pd.DataFrame(scores @ embedding.axis_weights, columns=model.axes)
    positions = pd.DataFrame((imputed @ embedding.visit_weights).reshape(-1, 3), columns=model.axes)
    items = pd.DataFrame(
        {
            "item": dataset.items[scaler.item_indices],
            "axis": np.array(model.axes)[embedding.item_axis],
            "low": scaler.low,
            "high": scaler.high,
            "flipped": scaler.is_reversed,
            **dict(
                zip(
                    [f"weight_{axis_name}" for axis_name in model.axes],
                    embedding.visit_weights.T,
                    strict=True,
                )
            ),
        }
    )
    tables = {
        "subtypes": subtypes,
        "coordinates": participants.join(coordinates),
        "trajectories": participants.merge(pd.Series(dataset.months, name="month"), "cross").join(
            positions
        ),
        "items_used": items,
    }

    def compute_variance_fractions(rows: pd.DataFrame) -> list[float]:
        return (rows.var() / max(rows.var().sum(), 1e-300)).tolist()

    residual = imputed - np.tensordot(scores, embedding.loadings, 1)
    items_by_axis = [items[items["axis"] == axis] for axis in model.axes]
    severity = imputed[dataset.is_patient].mean(axis=2)
    subtype_indices = subtypes["subtype"].map(SUBTYPES.index)
    severity_measures = {
        "severity": severity.mean(axis=1),
        "baseline": severity[:, 0],
        "slope": np.polyfit(dataset.months, severity.T, 1)[0],
    }
    return tables, {
        "axes": model.axes,
        "sizes": [int((subtypes["subtype"] == name).sum()) for name in SUBTYPES],
        "shares": compute_variance_fractions(coordinates),
        "shares_in_patients": compute_variance_fractions(coordinates[dataset.is_patient]),
        "variance_explained": 1 - (residual**2).sum() / (imputed.var(axis=0).sum() * len(imputed)),
        "items": [len(rows) for rows in items_by_axis],
        "strongest": [
            rows.nlargest(_TOP_ITEM_COUNT, f"weight_{axis}")["item"].tolist()
            for axis, rows in zip(model.axes, items_by_axis, strict=True)
        ],
        "flipped": items.loc[items["flipped"], "item"].tolist(),
        "correlations": {
            name: subtype_indices.corr(pd.Series(values), "spearman")
            for name, values in severity_measures.items()
        },
    }

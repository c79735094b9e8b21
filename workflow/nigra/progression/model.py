"""The fitted model and its stored format. `disclosure_audit` reduces it to a shareable form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from cattrs import override

from nigra.array_types import FloatArray
from nigra.core.modeling.saved_model import SavedModel
from nigra.progression.prediction.ridge_predictor import RidgePredictor, fit_predictor
from nigra.progression.preprocessing.dataset import LongitudinalDataset
from nigra.progression.preprocessing.scaling import compute_plausible_limits, is_scaled
from nigra.progression.subtyping.factorization import NMFEmbedding, fit_embedding
from nigra.progression.subtyping.subtype_model import (
    SubtypeModel,
    find_anchor_indices,
    fit_subtype_model,
)

_AXIS_NAMES = ["motor", "cognitive", "sleep"]


@dataclass(frozen=True)
class ProgressionModel(SavedModel):
    """The subtypes, the NMF axes and their predictor.

    Attributes
    ----------
    has_custom_items : whether the training items came from a custom table.
    is_prescaled : whether all training values already lay in [0, 1].
    months, items : those of the training dataset.
    plausible_limits : each item's lower and upper limit for new data, of shape (2, n_items).
    axes : the names of the three axes of `embedding`.
    subtype_model : the scaler, the rank-2 NMF and the Gaussian mixture.
    embedding : the rank-3 NMF.
    predictor : the ridge regressions of `compute_targets` on the first visits.
    """

    ANALYSIS = "progression"

    has_custom_items: Annotated[bool, override(rename="own_items")]
    is_prescaled: Annotated[bool, override(rename="came_scaled")]
    months: list[float]
    items: list[str]
    plausible_limits: Annotated[FloatArray, override(rename="plausible")]
    axes: list[str]
    subtype_model: Annotated[SubtypeModel, override(rename="subtyping")]
    embedding: Annotated[NMFEmbedding, override(rename="space")]
    predictor: RidgePredictor


def fit_model(
    dataset: LongitudinalDataset, anchors: Mapping[str, str], is_simulated: bool
) -> ProgressionModel:
    """Fit the full model, which must not be shared, to `dataset`.

    `anchors` has the items that name the axes, under the keys motor and cognitive. `is_simulated`
    is the origin of `dataset`.
    """
    anchor_items = [anchors["motor"], anchors["cognitive"]]
    subtype_model = fit_subtype_model(dataset, anchor_items)
    scaler = subtype_model.scaler
    anchor_indices = find_anchor_indices(dataset, scaler, anchor_items)
    imputed = scaler.transform_and_impute(dataset.interpolated)
    embedding = fit_embedding(imputed, len(_AXIS_NAMES), anchor_indices)
    has_anchor = [index is not None for index in anchor_indices]
    is_named = [*has_anchor, all(has_anchor)]
    targets = compute_targets(imputed[dataset.is_patient], subtype_model, embedding)
    patients = dataset.select_participants(dataset.is_patient)
    return ProgressionModel(
        simulated=is_simulated,
        has_custom_items=dataset.has_custom_items,
        is_prescaled=is_scaled(dataset.values),
        months=dataset.months.tolist(),
        items=dataset.items.tolist(),
        plausible_limits=compute_plausible_limits(dataset.values),
        axes=[name if is_named[i] else f"axis{i + 1}" for i, name in enumerate(_AXIS_NAMES)],
        subtype_model=subtype_model,
        embedding=embedding,
        predictor=fit_predictor(patients, scaler, targets, len(dataset.months)),
    )


def compute_targets(
    imputed: FloatArray, subtype_model: SubtypeModel, embedding: NMFEmbedding
) -> FloatArray:
    """Return the predictor's targets, of shape (n_patients, 2 + 3 * n_months).

    They are the two coordinates in the plane of `subtype_model`, then each month's three in
    `embedding`. `imputed` has scaled values of shape (n_patients, n_months, n_scaled_items).
    """
    positions = (imputed @ embedding.visit_weights).reshape(len(imputed), -1)
    return np.hstack([subtype_model.plane.transform(imputed), positions])
